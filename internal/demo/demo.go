// Package demo starts a small cluster as separate processes, makes tenants
// compete for it through the SDK, and narrates the scheduler's events. The
// script decides only what is submitted; every outcome is the scheduler's.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/oklog/run"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/child"
)

// Options say how to run the demo.
type Options struct {
	// Binary is the heddle executable.
	Binary string
	// Keep leaves the cluster up, with work arriving, until the context ends.
	Keep bool
	Out  io.Writer
}

// Run tells the story, and then stops its processes and removes their files.
func Run(ctx context.Context, o Options) (err error) {
	dir, err := os.MkdirTemp("", "heddle-demo-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	log, err := os.Create(filepath.Join(dir, "log"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, log.Close()) }()

	c := &cluster{Options: o, dir: dir, log: log}
	if err := c.run(ctx); err != nil {
		logged, readErr := os.ReadFile(log.Name())
		return errors.Join(fmt.Errorf("%w\n%s", err, logged), readErr)
	}
	return nil
}

// cluster is the demo's processes: the scheduler, and then the agents.
type cluster struct {
	Options
	dir       string
	log       io.Writer
	addresses child.Addresses
	processes []*child.Process
}

func (c *cluster) run(ctx context.Context) error {
	if err := c.start(ctx); err != nil {
		for _, p := range c.processes {
			p.Kill()
		}
		return err
	}
	var group run.Group
	ctx, cancel := context.WithCancel(ctx)
	group.Add(func() error { return c.perform(ctx) }, func(error) { cancel() })
	// Actors are stopped in this order, so the agents can take their leave of the scheduler.
	for _, p := range slices.Backward(c.processes) {
		group.Add(
			func() error { return errors.Join(fmt.Errorf("process %d has ended", p.PID()), p.Wait()) },
			func(error) { _ = p.Stop() },
		)
	}
	return group.Run()
}

func (c *cluster) start(ctx context.Context) error {
	file := filepath.Join(c.dir, "queues.yaml")
	if err := os.WriteFile(file, []byte(queues), 0o600); err != nil {
		return err
	}
	scheduler, err := c.spawn("serve", "--config", file, "--data-dir", filepath.Join(c.dir, "data"),
		"--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, storyTimeout)
	defer cancel()
	if c.addresses, err = scheduler.Addresses(ctx); err != nil {
		return err
	}
	for _, name := range agents {
		if _, err := c.spawn("agent", "--scheduler", c.addresses.GRPC, "--name", name, "--resources", nodeResources); err != nil {
			return err
		}
	}
	return nil
}

func (c *cluster) spawn(args ...string) (*child.Process, error) {
	p, err := child.Start(c.Binary, c.log, append(args, "--log-level", "warn")...)
	if err == nil {
		c.processes = append(c.processes, p)
	}
	return p, err
}

func (c *cluster) perform(ctx context.Context) (err error) {
	sdk, err := client.New(client.Options{Addresses: []string{c.addresses.GRPC}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, sdk.Close()) }()

	fmt.Fprintf(c.Out, "The scheduler is process %d, at %s.\n", c.processes[0].PID(), c.addresses.GRPC)
	for i, name := range agents {
		fmt.Fprintf(c.Out, "The agent of %s is process %d.\n", name, c.processes[i+1].PID())
	}
	if err := tell(ctx, sdk, c.Out); err != nil {
		return err
	}
	if !c.Keep {
		fmt.Fprintln(c.Out, "\nTo look around a live cluster, and its web pages, run the demo with --keep.")
		return nil
	}
	fmt.Fprintf(c.Out, `
Open %s, or in another terminal:

  export HEDDLE_SCHEDULER=%s
  heddle queues --watch
  heddle events --follow

Work keeps arriving. Ctrl-C stops the cluster.
`, c.addresses.URL, c.addresses.GRPC)
	return keepBusy(ctx, sdk)
}
