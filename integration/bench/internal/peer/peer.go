// Package peer runs a workload on Apache YuniKorn's core, in this process and set
// up for speed. The peer has global state and is never stopped, so a process has one run.
package peer

import (
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/apache/yunikorn-core/pkg/common"
	"github.com/apache/yunikorn-core/pkg/common/configs"
	"github.com/apache/yunikorn-core/pkg/entrypoint"
	"github.com/apache/yunikorn-core/pkg/log"
	"github.com/apache/yunikorn-core/pkg/plugins"
	"github.com/apache/yunikorn-core/pkg/scheduler"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// gcPercent trades memory for speed. It does not change the live heap.
const gcPercent = 400

var errCapped = errors.New("the time is up")

// Run times a workload, until the peer has reported the last allocation or the cap has passed.
func Run(ctx context.Context, w *trial.Workload, o trial.Options) (result trial.Result, err error) {
	debug.SetGCPercent(gcPercent)
	baseline := trial.LiveHeap()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	m := &manager{fail: fail, nodes: newCounter(), apps: newCounter(), started: newCounter()}
	partition, err := m.start(ctx, w)
	if err != nil {
		return result, err
	}
	before, timed := m.started.count(), submissionsOf(w.Timed...)
	all := before + trial.Containers(w.Timed...)
	runtime.GC() // the set-up's garbage is not the workload's

	capped, stop := context.WithTimeoutCause(ctx, o.Cap, errCapped)
	defer stop()
	began := time.Now()
	if err := m.submit(timed); err != nil {
		return result, err
	}
	err = m.started.await(capped, all)
	result = trial.Result{Started: m.started.count() - before, Elapsed: time.Since(began), Capped: errors.Is(err, errCapped)}
	switch {
	case result.Started == 0:
		return result, errors.Join(errors.New("the peer started nothing"), err)
	case result.Capped && o.Asks == 0:
		return result, w.VerifyRoom(running(partition))
	case result.Capped:
		// The heap and the asks are measured on the whole workload, so the rest runs untimed.
		err = m.started.await(ctx, all)
	}
	if err != nil {
		return result, err
	}
	result.Memory = trial.LiveHeap() - baseline

	if err := w.Verify(running(partition)); err != nil {
		return result, err
	}
	if o.Asks > 0 {
		result.Ask, err = m.timeAsks(ctx, w.Asker(), o.Asks)
	}
	return result, err
}

// start returns once the nodes have joined and the applications that come first are running.
func (m *manager) start(ctx context.Context, w *trial.Workload) (*scheduler.PartitionContext, error) {
	config, err := configOf(w)
	if err != nil {
		return nil, err
	}
	log.UpdateLoggingConfig(settings)
	configs.SetConfigMap(settings)
	services := entrypoint.StartAllServicesWithParams(false, false)
	m.scheduler = services.RMProxy
	registration := &si.RegisterResourceManagerRequest{RmID: managerID, PolicyGroup: "queues", Config: config, ExtraConfig: settings}
	if _, err := m.scheduler.RegisterResourceManager(registration, m); err != nil {
		return nil, err
	}
	plugins.UnregisterSchedulerPlugins() // no predicates
	if err := m.scheduler.UpdateNode(nodesOf(w.Nodes)); err != nil {
		return nil, err
	}
	if err := m.nodes.await(ctx, len(w.Nodes)); err != nil {
		return nil, err
	}
	if err := m.submit(submissionsOf(w.Before...)); err != nil {
		return nil, err
	}
	partition := services.Scheduler.GetClusterContext().GetPartition(common.GetNormalizedPartitionName(configs.DefaultPartition, managerID))
	return partition, m.started.await(ctx, trial.Containers(w.Before...))
}

func running(partition *scheduler.PartitionContext) (placements []trial.Placement) {
	for _, node := range partition.GetNodes() {
		for _, allocation := range node.GetYunikornAllocations() {
			placements = append(placements, trial.Placement{App: allocation.GetApplicationID(), Node: node.NodeID})
		}
	}
	return placements
}

func (m *manager) timeAsks(ctx context.Context, asker model.AppSpec, count int) (time.Duration, error) {
	apps, started := m.apps.count(), m.started.count()
	if err := m.submit(submissionsOf(asker)); err != nil {
		return 0, err
	}
	if err := m.apps.await(ctx, apps+1); err != nil {
		return 0, err
	}
	runtime.GC()
	times, err := trial.Time(count, func(i int) error {
		if err := m.scheduler.UpdateAllocation(asksOf(asker, i, i+1)); err != nil {
			return err
		}
		return m.started.await(ctx, started+i+1)
	})
	return trial.Percentile(times, 99), err
}
