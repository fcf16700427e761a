package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

func newSimulateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "simulate [SCENARIO]",
		Short:   "Run a scenario or a trace in virtual time",
		Example: `  heddle simulate examples/scenarios/borrow-and-reclaim.yaml`,
		Args:    cobra.ExactArgs(1),
	}
	out := addOutputFlag(cmd)
	events := cmd.Flags().String("events", "", "write every event to this `file`, as JSON Lines")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		s, err := scenario.Load(args[0])
		if err != nil {
			return badInput(err)
		}
		if err := s.Validate(); err != nil {
			return badInput(err)
		}
		var r *results.Report
		if *events == "" {
			r, err = results.Run(cmd.Context(), s, results.Options{})
		} else {
			err = writeResultFile(*events, func(w io.Writer) (err error) {
				r, err = results.Run(cmd.Context(), s, results.Options{}, results.EventLog(w))
				return err
			})
		}
		if err != nil {
			return err
		}
		if !out.isJSON() {
			r.Print(cmd.OutOrStdout())
		} else if err := printJSON(cmd.OutOrStdout(), r); err != nil {
			return err
		}
		if len(r.Unmet) > 0 {
			return fmt.Errorf("not as expected:\n  %s", strings.Join(r.Unmet, "\n  "))
		}
		return nil
	}
	return cmd
}

func writeResultFile(path string, write func(io.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return badInput(err)
	}
	buffer := bufio.NewWriter(file)
	return errors.Join(write(buffer), buffer.Flush(), file.Close())
}
