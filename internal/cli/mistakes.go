package cli

import (
	"errors"
	"fmt"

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
