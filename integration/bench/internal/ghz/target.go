package ghz

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/workload"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// user is whom the configurations submit as.
const user = "ghz"

// Target is a cluster that has the applications which the configurations call on.
type Target struct {
	*client.Client
	address string
	apps    []workload.App
}

// Prepare submits examples/ghz/apps.yaml. It keeps any of them that an interrupted run has left.
func Prepare(ctx context.Context, address string) (*Target, error) {
	apps, err := workload.Load(filepath.Join(examples, "apps.yaml"))
	if err != nil {
		return nil, err
	}
	c, err := client.New(client.Options{Addresses: []string{address}})
	if err != nil {
		return nil, err
	}
	cluster, err := c.Cluster(ctx)
	if err == nil && cluster.GetNodes() == 0 {
		err = fmt.Errorf("the cluster at %s has no nodes: start an agent", address)
	}
	t := &Target{c, address, apps}
	if err == nil {
		err = t.forEachApp(func(app workload.App) error {
			if _, err := c.Submit(ctx, app.Spec()); !errors.Is(err, client.ErrExists) {
				return err
			}
			return nil
		})
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return t, nil
}

// Release kills the applications that Prepare submitted.
func (t *Target) Release(ctx context.Context) error {
	err := t.forEachApp(func(app workload.App) error {
		_, err := t.App(app.Name).Kill(ctx, "the load test is over")
		return err
	})
	return errors.Join(err, t.Close())
}

func (t *Target) forEachApp(do func(workload.App) error) error {
	var group errgroup.Group
	for _, app := range t.apps {
		group.Go(func() error { return do(app) })
	}
	return group.Wait()
}

// awaitQuiet waits until the tasks that a load asked for have all run, so that they take no time from the next.
func (t *Target) awaitQuiet(ctx context.Context) error {
	request := &heddlev1.ListApplicationsRequest{User: user, States: []heddlev1.ApplicationState{
		heddlev1.ApplicationState_APPLICATION_STATE_WAITING, heddlev1.ApplicationState_APPLICATION_STATE_RUNNING,
	}}
	for busy := true; busy; time.Sleep(200 * time.Millisecond) {
		busy = false
		for app, err := range t.Applications(ctx, request) {
			if err != nil {
				return fmt.Errorf("waiting for the load's tasks to run: %w", err)
			}
			if busy = app.GetRunning()+app.GetPending() > 0 && app.GetWaitingFor() != heddlev1.WaitCause_WAIT_CAUSE_NO_MATCHING_NODE; busy {
				break
			}
		}
	}
	return nil
}
