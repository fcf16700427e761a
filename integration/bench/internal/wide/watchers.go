package wide

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/sleep"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// watchersPerConnection stands for a process that follows a few applications.
const watchersPerConnection = 10

// batch is a message of either kind of watch.
type batch interface {
	GetEvents() []*heddlev1.Event
	GetSnapshot() bool
}

// watch follows something to do with an application, and passes each message to heard.
type watch func(ctx context.Context, c *client.Client, app model.AppSpec, heard func(batch)) error

// watchers gives each churning application a watcher, of one kind at a time.
func (l Lab) watchers(ctx context.Context) (Table, error) {
	b, err := l.busy(ctx)
	if err != nil {
		return nil, err
	}
	defer b.Stop()
	table := Table{slices.Concat([]string{count(len(b.churn)) + " WATCHERS", "EVENTS/S", "LAG P50", "P99", "RESYNCS"}, writerHeader)}
	for _, kind := range []struct {
		name  string
		watch watch
	}{
		{"each of one application", func(ctx context.Context, c *client.Client, app model.AppSpec, heard func(batch)) error {
			return drain(c.App(app.Name).Watch(ctx), heard)
		}},
		{"each of one leaf", func(ctx context.Context, c *client.Client, app model.AppSpec, heard func(batch)) error {
			return drain(c.WatchEvents(ctx, &heddlev1.WatchEventsRequest{Filter: &heddlev1.EventFilter{Queue: app.Queue}}), heard)
		}},
		{"each of the whole cluster", func(ctx context.Context, c *client.Client, _ model.AppSpec, heard func(batch)) error {
			return drain(c.WatchEvents(ctx, nil), heard)
		}},
	} {
		cells, err := b.watched(ctx, kind.watch, l.Window)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", kind.name, err)
		}
		table = append(table, append([]string{kind.name}, cells...))
	}
	return table, nil
}

func drain[B batch](messages iter.Seq2[B, error], heard func(batch)) error {
	for message, err := range messages {
		if err != nil {
			return err
		}
		heard(message)
	}
	return errors.New("the watch ended")
}

// audience counts what the watchers hear while it is open.
type audience struct {
	mu              sync.Mutex
	open            atomic.Bool
	events, resyncs int
	// lags has the age of each message's oldest event when it arrived.
	lags []time.Duration
}

func (a *audience) hear(message batch) {
	if !a.open.Load() {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	switch events := message.GetEvents(); {
	case message.GetSnapshot():
		a.resyncs++
	case len(events) > 0:
		a.events += len(events)
		a.lags = append(a.lags, time.Since(events[0].GetTime().AsTime()))
	}
}

func (b *busyCluster) watched(ctx context.Context, follow watch, window time.Duration) ([]string, error) {
	var (
		heard  audience
		joined sync.WaitGroup
		group  errgroup.Group
	)
	watching, stop := context.WithCancel(ctx)
	defer stop()
	for apps := range slices.Chunk(b.churn, watchersPerConnection) {
		c, err := client.New(client.Options{Addresses: []string{b.GRPC}})
		if err != nil {
			return nil, err
		}
		defer func() { _ = c.Close() }()
		for _, app := range apps {
			joined.Add(1)
			join := sync.OnceFunc(joined.Done)
			group.Go(func() error {
				defer join()
				err := follow(watching, c, app, func(message batch) {
					heard.hear(message)
					join()
				})
				if watching.Err() != nil {
					return nil
				}
				return err
			})
		}
	}
	joined.Wait()
	heard.open.Store(true)
	began := time.Now()
	writer, err := b.observe(ctx, func() error { return sleep.For(ctx, window) })
	heard.open.Store(false)
	elapsed := time.Since(began)
	stop()
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	rate := count(int(float64(heard.events) / elapsed.Seconds()))
	return append([]string{rate, millis(heard.lags, 50), millis(heard.lags, 99), count(heard.resyncs)}, writer...), nil
}
