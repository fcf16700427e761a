package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/suggest"
)

// suggestCorrections does for flags, subcommands and help topics what cobra does for commands alone.
func suggestCorrections(root *cobra.Command) {
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		unknown, ok := errors.AsType[*pflag.NotExistError](err)
		if !ok {
			return err
		}
		var known []string
		cmd.Flags().VisitAll(func(flag *pflag.Flag) { known = append(known, "--"+flag.Name) })
		return fmt.Errorf("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), known))
	})
	for _, parent := range root.Commands() {
		if parent.HasSubCommands() {
			parent.Args = noUnknownCommand
		}
	}
	root.InitDefaultHelpCmd()
	help, _, err := root.Find([]string{"help"})
	cobra.CheckErr(err)
	help.Args = func(_ *cobra.Command, args []string) error {
		topic, rest, _ := root.Find(args) // an unknown command is left in rest
		return noUnknownCommand(topic, rest)
	}
}

func noUnknownCommand(parent *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	known := report.All(parent.Commands(), (*cobra.Command).Name)
	return fmt.Errorf("%s has no command %q%s", parent.CommandPath(), args[0], suggest.Hint(args[0], known))
}

// mayBeEmpty has the flags for which no text has a meaning.
var mayBeEmpty = []string{"http", "message", "search"}

// refuseEmptyFlags catches an unset shell variable, which would otherwise
// choose the default scheduler, a local journal or every application.
func refuseEmptyFlags(cmd *cobra.Command, _ []string) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		empty := flag.Value.Type() == "string" && flag.Value.String() == ""
		if list, ok := flag.Value.(pflag.SliceValue); ok {
			empty = strings.Join(list.GetSlice(), "") == ""
		}
		if empty && !slices.Contains(mayBeEmpty, flag.Name) {
			err = fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		}
	})
	return err
}
