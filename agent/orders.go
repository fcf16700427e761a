package agent

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func (a *agent) obey(orders *heddlev1.Orders) error {
	for _, launch := range orders.GetLaunches() {
		if err := a.launch(launch); err != nil {
			return refusal(fmt.Sprintf("its launch for %q is malformed: %v", launch.GetApplicationName(), err))
		}
	}
	for _, signal := range orders.GetSignals() {
		if preempt := signal.GetPreempt(); preempt != nil {
			a.warn(preempt)
		}
		for _, id := range signal.GetReprieve().GetIds() {
			a.host.Reprieve(id)
		}
		for _, id := range signal.GetStop().GetIds() {
			a.host.Stop(id)
		}
	}
	for _, id := range orders.GetAcknowledged() {
		a.host.Acknowledge(id)
	}
	return nil
}

func (a *agent) launch(launch *heddlev1.Launch) error {
	c := launch.GetContainers()
	ids, nodes, tasks := c.GetIds(), c.GetNodes(), c.GetTasks()
	if len(nodes) != len(ids) || len(tasks) != len(ids) {
		return fmt.Errorf("it has %d ids, %d nodes and %d tasks", len(ids), len(nodes), len(tasks))
	}
	if len(nodes) > 0 && int(slices.Max(nodes)) >= len(a.Nodes) {
		return fmt.Errorf("there is no node number %d", slices.Max(nodes))
	}
	if launch.GetProgram() != nil && a.Runtime == nil {
		return errors.New("it has a program, and this agent runs none")
	}
	devices, err := c.DevicesByIndex()
	if err != nil {
		return err
	}
	spec := &runtime.Spec{
		App: c.GetOrigin().GetApplication(), Request: c.GetOrigin().GetRequest(), Resources: resource.Of(c.GetOrigin().GetResources()),
		TimeLimit: launch.GetTimeLimit().AsDuration(), Fake: &heddlev1.FakeContainer{},
		Cluster: a.cluster, AppName: launch.GetApplicationName(), User: launch.GetUser(),
		Program: launch.GetProgram(), TaskCount: launch.GetTaskCount(), Peers: launch.GetPeers(),
	}
	if err := proto.Unmarshal(launch.GetPayload(), spec.Fake); err != nil {
		return err
	}
	for i, id := range ids {
		a.host.Launch(a.Nodes[nodes[i]].Name, runtime.Launch{
			ID: id, Spec: spec, Task: tasks[i], Devices: devices[i], Saved: time.Duration(entry(launch.GetSavedNanos(), i)),
			Attempt: entry(launch.GetAttempts(), i), Rank: entry(launch.GetRanks(), i),
		})
	}
	return nil
}

// entry reads a column whose zeros at the end may be left out.
func entry[T any](column []T, i int) (value T) {
	if i < len(column) {
		value = column[i]
	}
	return value
}

func (a *agent) warn(p *heddlev1.Preempt) {
	warning := runtime.Warning{
		Plan: p.GetPlan(), Reason: heddlev1.Word(p.GetReason()),
		For: p.GetForApplication(), ForApp: p.GetForApplicationName(), ForQueue: p.GetForQueue(),
	}
	grace := p.GetTimeLeft().AsDuration()
	a.Log.Debug("containers warned", "count", len(p.GetIds()), "grace", grace, "reason", warning.Reason, "for", warning.ForApp)
	for _, id := range p.GetIds() {
		a.host.Warn(id, warning, grace)
	}
}
