package cli

import (
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/internal/duration"
	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// parsed is a flag that sets its target through a function, and has no default to show.
type parsed struct {
	kind string
	set  func(string) error
}

func (p parsed) String() string        { return "" }
func (p parsed) Type() string          { return p.kind }
func (p parsed) Set(text string) error { return p.set(text) }

// resourcesFlag reads "cpu=2,memory=4Gi".
func resourcesFlag(target *resource.List) parsed {
	return parsed{"resources", func(text string) (err error) {
		if *target, err = resource.ParseList(text); err == nil && len(*target) == 0 {
			return errors.New("at least one quantity must be above zero")
		}
		return err
	}}
}

// durationFlag leaves its target nil unless it is given.
func durationFlag(target **durationpb.Duration) parsed {
	return parsed{"duration", func(text string) error {
		d, err := duration.Parse(text)
		if err != nil {
			return err
		}
		*target = durationpb.New(d)
		return nil
	}}
}

// withDays is one of pflag's durations, which know no unit above hours.
type withDays struct{ pflag.Value }

func (w withDays) Set(text string) error {
	d, err := duration.Parse(text)
	if err != nil {
		return err
	}
	return w.Value.Set(d.String())
}

// acceptDays makes every duration flag of a command, and of those below it, read what a file may hold.
func acceptDays(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if flag.Value.Type() == "duration" {
			flag.Value = withDays{flag.Value}
			if flag.DefValue == "0s" {
				flag.DefValue = "" // or the help would show it
			}
		}
	})
	for _, below := range cmd.Commands() {
		acceptDays(below)
	}
}

// labelsFlag reads "zone=a,disk=ssd", and may be repeated.
func labelsFlag(add func(key, value string)) parsed {
	return parsed{"key=value", func(text string) error {
		for pair := range strings.SplitSeq(text, ",") {
			key, value, ok := strings.Cut(pair, "=")
			if !ok {
				return errors.New("write key=value, such as zone=a")
			}
			add(strings.TrimSpace(key), strings.TrimSpace(value))
		}
		return nil
	}}
}

// mapFlag is labelsFlag for keys that have one value each.
func mapFlag(target map[string]string) parsed {
	return labelsFlag(func(key, value string) { target[key] = value })
}

// priorityFlag leaves its target nil unless it is given.
func priorityFlag(target **wrapperspb.Int32Value) parsed {
	return parsed{"int", func(text string) error {
		priority, err := strconv.ParseInt(text, 10, 32)
		*target = wrapperspb.Int32(int32(priority))
		return err
	}}
}

// addWordsFlag adds a flag that takes some of an enum's words.
func addWordsFlag[E heddlev1.Enum](cmd *cobra.Command, target *[]E, name, usage string) {
	words := heddlev1.Words[E]()
	cmd.Flags().Var(parsed{"words", func(text string) error {
		for word := range strings.SplitSeq(text, ",") {
			value, err := heddlev1.ParseWord[E](strings.TrimSpace(word))
			if err != nil {
				return err
			}
			*target = append(*target, value)
		}
		return nil
	}}, name, usage+": "+strings.Join(words, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)))
}

// takes accepts between least and most arguments, and otherwise shows the command's usage line.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) < least || len(args) > most {
			return errors.New("usage: " + cmd.UseLine())
		}
		return nil
	}
}
