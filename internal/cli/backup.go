package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/moby/sys/atomicwriter"
	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/term/election"
)

func newBackupCommand() *cobra.Command {
	var source election.Options
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the journal to a new file, while schedulers run or not",
		Example: `  heddle backup monday.backup
  heddle backup monday.backup --etcd http://127.0.0.1:2379`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := os.Lstat(args[0]); err == nil {
				return badInputf("%s exists: name a new file", args[0])
			}
			// The backup's own folder is the only one that is sure to be writable.
			file, state, err := election.Backup(cmd.Context(), source, filepath.Dir(args[0]))
			if errors.Is(err, fs.ErrNotExist) {
				return badInput(err)
			}
			if err != nil {
				return err
			}
			if err := atomicwriter.WriteFile(args[0], file, 0o600); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Backed up", describeJournal(state))
			return nil
		},
	}
	source.AddJournalFlags(cmd.Flags())
	return cmd
}

func newRestoreCommand() *cobra.Command {
	var target election.Options
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a new journal from a backup",
		Long: `Restore makes a new journal from a backup, in a data directory or under an etcd
prefix that has none. A backup of either kind of journal restores to both.`,
		Example: `  heddle restore monday.backup --data-dir restored
  heddle restore monday.backup --etcd http://127.0.0.1:2379 --etcd-prefix /restored`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := os.ReadFile(args[0])
			if err != nil {
				return badInput(err)
			}
			records, state, err := journal.ReadBackup(file, time.Now())
			if err != nil {
				return badInputf("%s: %w", args[0], err)
			}
			if err := election.Restore(cmd.Context(), target, records); err != nil {
				return err
			}
			fmt.Fprintln(cmd.OutOrStdout(), "Restored", describeJournal(state))
			return nil
		},
	}
	target.AddJournalFlags(cmd.Flags())
	return cmd
}

func describeJournal(state journal.State) string {
	return fmt.Sprintf("%s and %s, at epoch %d.", plural.Of(len(state.Apps), "application"), plural.Of(len(state.Nodes), "node"), state.Epoch)
}
