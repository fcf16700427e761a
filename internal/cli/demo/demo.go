// Package demo starts a small cluster as separate processes, makes tenants
// compete for it through the SDK, and narrates the scheduler's events. The
// script decides only what is submitted; every outcome is the scheduler's.
package demo

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/oklog/run"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/child"
)

// TemporaryDataFlag tells a scheduler to make its data directory, and to remove it as it stops.
const TemporaryDataFlag = "temporary-data"

// Options say how to run the demo.
type Options struct {
	// Binary is the heddle executable.
	Binary string
	// Keep leaves the cluster up, with work arriving, until the context ends.
	Keep bool
	Out  io.Writer
}

// Run tells the story, and then stops its processes. It leaves no file even if it is
// killed: the log has no name, and the scheduler removes its own journal as it stops.
func Run(ctx context.Context, o Options) (err error) {
	log, err := os.CreateTemp("", "heddle-demo-log-")
	if err != nil {
		return err
	}
	_ = os.Remove(log.Name()) // where an open file cannot go, it goes at the end
	c := &cluster{Options: o, dataDir: filepath.Join(os.TempDir(), "heddle-demo-"+rand.Text()), log: log}
	// The journal is still there if it was the scheduler that was killed.
	defer func() { err = errors.Join(err, log.Close(), os.RemoveAll(log.Name()), os.RemoveAll(c.dataDir)) }()

	if err := c.run(ctx); err != nil {
		logged, readErr := io.ReadAll(io.NewSectionReader(log, 0, math.MaxInt64))
		return errors.Join(fmt.Errorf("%w\n%s", err, logged), readErr)
	}
	return nil
}

// cluster is the demo's processes: the scheduler, and then the agents.
type cluster struct {
	Options
	dataDir   string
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
	scheduler, err := c.spawn("serve", "--data-dir", c.dataDir, "--"+TemporaryDataFlag, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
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
