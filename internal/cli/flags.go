package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	"github.com/spf13/cobra"
)

// choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return "word" }

func (c *choice) Set(value string) error {
	if !slices.Contains(c.allowed, value) {
		return fmt.Errorf("use one of %s", strings.Join(c.allowed, ", "))
	}
	c.value = value
	return nil
}

func addChoiceFlag(cmd *cobra.Command, name, shorthand, initial, usage string, allowed ...string) *choice {
	flag := &choice{initial, allowed}
	cmd.Flags().VarP(flag, name, shorthand, usage+": "+strings.Join(allowed, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(allowed, cobra.ShellCompDirectiveNoFileComp)))
	return flag
}

// output is the --output flag.
type output struct{ *choice }

func addOutputFlag(cmd *cobra.Command) output {
	return output{addChoiceFlag(cmd, "output", "o", "table", "format of the result", "table", "json")}
}

func (o output) isJSON() bool { return o.value == "json" }

// printJSON writes as it goes, since a simulation's result may be hundreds of megabytes.
func printJSON(w io.Writer, value any) error {
	return json.MarshalEncode(jsontext.NewEncoder(w, jsonv1.DefaultOptionsV1(), jsontext.WithIndent("  ")), value)
}
