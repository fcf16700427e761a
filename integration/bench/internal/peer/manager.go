package peer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/apache/yunikorn-scheduler-interface/lib/go/api"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
)

const managerID = "bench"

// manager plays the resource manager that the peer schedules for. It only
// counts, and confirms each preemption at once.
type manager struct {
	// The plugin methods are left nil, since the plugins are unregistered.
	api.ResourceManagerCallback
	scheduler api.SchedulerAPI
	// fail ends the run.
	fail                 context.CancelCauseFunc
	nodes, apps, started counter
}

func (m *manager) UpdateNode(response *si.NodeResponse) error {
	for _, node := range response.GetRejected() {
		m.fail(fmt.Errorf("the peer refused %s: %s", node.GetNodeID(), node.GetReason()))
	}
	m.nodes.add(len(response.GetAccepted()))
	return nil
}

func (m *manager) UpdateApplication(response *si.ApplicationResponse) error {
	for _, app := range response.GetRejected() {
		m.fail(fmt.Errorf("the peer refused %s: %s", app.GetApplicationID(), app.GetReason()))
	}
	m.apps.add(len(response.GetAccepted()))
	return nil
}

func (m *manager) UpdateAllocation(response *si.AllocationResponse) error {
	for _, ask := range response.GetRejectedAllocations() {
		m.fail(fmt.Errorf("the peer refused %s: %s", ask.GetAllocationKey(), ask.GetReason()))
	}
	m.started.add(len(response.GetNew()))
	if len(response.GetReleased()) == 0 {
		return nil
	}
	return m.scheduler.UpdateAllocation(&si.AllocationRequest{
		RmID: managerID, Releases: &si.AllocationReleasesRequest{AllocationsToRelease: response.GetReleased()},
	})
}

func (m *manager) submit(submissions []submission) error {
	for _, s := range submissions {
		if err := errors.Join(m.scheduler.UpdateApplication(s.app), m.scheduler.UpdateAllocation(s.asks)); err != nil {
			return err
		}
	}
	return nil
}

// counter wakes its one waiter only at the target, so that waiting costs the peer nothing.
type counter struct {
	value, target atomic.Int64
	reached       chan struct{}
}

func newCounter() counter { return counter{reached: make(chan struct{}, 1)} }

func (c *counter) add(n int) {
	if c.value.Add(int64(n)) >= c.target.Load() {
		select {
		case c.reached <- struct{}{}:
		default:
		}
	}
}

func (c *counter) count() int { return int(c.value.Load()) }

func (c *counter) await(ctx context.Context, target int) error {
	for c.target.Store(int64(target)); c.count() < target; {
		select {
		case <-c.reached:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}
