package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"reflect"
	"time"

	"github.com/spf13/cobra"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/sleep"
	"github.com/heddle-sched/heddle/internal/terminal"
)

const (
	watchInterval = time.Second
	clearScreen   = "\x1b[H\x1b[2J"
)

// view is a command that reads something and prints it, as JSON under a key or for people.
type view[T any] struct {
	key   string
	fetch func(ctx context.Context, c *client.Client, args []string) (T, error)
	print func(io.Writer, T)
}

// command adds the view to cmd, with --output and --watch.
func (v view[T]) command(cmd *cobra.Command) *cobra.Command {
	out := addOutputFlag(cmd)
	watch := cmd.Flags().BoolP("watch", "w", false, "print again whenever it changes")
	return withClient(cmd, func(cmd *cobra.Command, c *client.Client, args []string) error {
		w := cmd.OutOrStdout()
		shown, err := v.fetch(cmd.Context(), c, args)
		if err != nil {
			return err
		}
		if !*watch {
			return show(w, out, v.key, shown, v.print)
		}
		ctx, stop := untilSignal(cmd.Context())
		defer stop()
		for {
			if terminal.Is(w) {
				fmt.Fprint(w, clearScreen)
			}
			if err := show(w, out, v.key, shown, v.print); err != nil {
				return err
			}
			fmt.Fprintln(w)
			if shown, err = v.nextChange(ctx, c, args, shown, cmd.ErrOrStderr()); err != nil {
				return unlessStopped(ctx, err)
			}
		}
	})
}

// nextChange polls until the value differs from the one shown. It outlasts an outage.
func (v view[T]) nextChange(ctx context.Context, c *client.Client, args []string, shown T, log io.Writer) (T, error) {
	for {
		if err := sleep.For(ctx, watchInterval); err != nil {
			return shown, err
		}
		value, err := v.fetch(ctx, c, args)
		if errors.Is(err, client.ErrUnavailable) {
			fmt.Fprintln(log, "Out of date, still trying:", terminal.Line(err.Error()))
		} else if err != nil || !reflect.DeepEqual(value, shown) {
			return value, err
		}
	}
}

// show prints a result in the form that --output asks for.
func show[T any](w io.Writer, out output, key string, value T, table func(io.Writer, T)) error {
	if out.isJSON() {
		return printJSON(w, map[string]T{key: value})
	}
	table(w, value)
	return nil
}

// gather converts everything that an iterator of the SDK yields.
func gather[M, R any](messages iter.Seq2[M, error], convert func(M) R) ([]R, error) {
	all, err := client.Collect(messages)
	return report.All(all, convert), err
}
