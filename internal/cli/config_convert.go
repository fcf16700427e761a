package cli

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/configfile"
	"github.com/heddle-sched/heddle/services/scheduler/yarn"
)

func newConfigConvertCommand() *cobra.Command {
	return withConfigFile(&cobra.Command{
		Use:   "convert FILE",
		Short: "Print a configuration as Heddle's YAML",
		Long: `Print FILE as YAML that Heddle schedules by exactly as it does by FILE. Settings
at their defaults are left out. YARN settings that are not applied as written
are listed on standard error.`,
		Example: "  heddle config convert capacity-scheduler.xml --yarn-site yarn-site.xml > queues.yaml",
	}, func(cmd *cobra.Command, file *configfile.File) error {
		if _, err := cmd.OutOrStdout().Write(config.Marshal(file.Config)); err != nil {
			return err
		}
		printNotes(cmd.ErrOrStderr(), file.Notes)
		return nil
	})
}

// withConfigFile makes a command that works on the configuration file that it is given.
func withConfigFile(cmd *cobra.Command, run func(*cobra.Command, *configfile.File) error) *cobra.Command {
	yarnSite := cmd.Flags().String("yarn-site", "", "YARN's yarn-site.xml `file`, for an XML configuration")
	cmd.Args = takes(1, 1)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		file, err := configfile.Load(args[0], *yarnSite)
		if err != nil {
			return badInput(err)
		}
		return run(cmd, file)
	}
	return cmd
}

var fateHeadings = map[yarn.Fate]string{
	yarn.RefusedByYARN:  "YARN would refuse these:",
	yarn.NoEffectInYARN: "No effect, in YARN either:",
	yarn.NoEffectHere:   "No effect here:",
	yarn.Approximated:   "Applied, with a difference:",
	yarn.Assumed:        "Assumed:",
}

// printNotes lists every note under its fate, giving each reason once.
func printNotes(w io.Writer, notes []yarn.Note) {
	type group struct {
		fate   yarn.Fate
		reason string
	}
	var order []group
	members := map[group][]yarn.Note{}
	for _, note := range notes {
		g := group{note.Fate, note.Reason}
		if members[g] == nil {
			order = append(order, g)
		}
		members[g] = append(members[g], note)
	}
	for i, g := range order {
		if i == 0 || g.fate != order[i-1].fate {
			fmt.Fprintf(w, "\n%s\n", fateHeadings[g.fate])
		}
		for _, note := range members[g] {
			terminal.Say(w, "  %s: %s", fmt.Sprint(note.Position), note.Setting)
		}
		terminal.Say(w, "      %s", g.reason)
	}
}
