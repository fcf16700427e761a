// Framework keeps three workers running until it is interrupted. A worker that is
// warned saves its work and leaves at once, and Heddle replaces it when there is room.
// It finds the scheduler through HEDDLE_SCHEDULER, or else on this machine.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"syscall"

	"github.com/heddle-sched/heddle/client"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Stdout)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	c, err := client.New(client.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()

	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{Name: "trainer", Open: true})
	if err != nil {
		return err
	}
	// An open application holds its containers until it is finished, however its framework ends.
	failure := ""
	if err := manage(ctx, app, out); err != nil && !errors.Is(err, context.Canceled) {
		failure = err.Error()
	}
	final, err := app.Finish(context.WithoutCancel(ctx), failure)
	if err != nil {
		return err
	}
	return client.Result(final)
}

func manage(ctx context.Context, app client.App, out io.Writer) error {
	f, err := app.Framework(ctx)
	if err != nil {
		return err
	}
	workers := &heddlev1.Request{Name: "workers", Count: 3, Resources: map[string]string{"cpu": "1"}}
	if err := f.Ask(ctx, workers); err != nil {
		return err
	}
	for update, err := range f.Updates(ctx) {
		if err != nil {
			return err
		}
		for _, c := range update.Granted {
			fmt.Fprintf(out, "%s started on %s\n", c.GetId(), c.GetNode())
		}
		for _, c := range update.Warned {
			fmt.Fprintf(out, "%s must yield (%s): saving its work\n", c.GetId(), heddlev1.Word(c.GetWarning().GetReason()))
			if err := f.Release(ctx, c); err != nil {
				return err
			}
		}
		for _, c := range update.Exited {
			fmt.Fprintf(out, "%s left\n", c.GetId())
		}
	}
	return nil
}
