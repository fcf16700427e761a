package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// untilSignal is for commands that must tidy up: the first signal cancels the
// context, and a second ends the process. Other commands just end at the first.
func untilSignal(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// unlessStopped is for commands that run until they are stopped, which is then no failure.
func unlessStopped(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
