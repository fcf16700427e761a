package cli

import (
	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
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
