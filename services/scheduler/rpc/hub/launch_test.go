package hub

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestALaunchsDevicesComeBackInTheInventory(t *testing.T) {
	origin := &model.Origin{App: 1, Request: "r", TimeLimit: time.Hour}
	held := []model.Devices{nil, {"gpu": {3, 1}}, {"fpga": {0}, "gpu": {2}}, nil}
	saved := []time.Duration{0, time.Minute, 0, 0}
	var orders []order
	for i := range held {
		c := &model.Container{ID: model.ContainerID(i + 1), Origin: origin, Devices: held[i], Saved: saved[i]}
		orders = append(orders, order{container: c, kind: model.OrderLaunch})
	}
	launch := encode(orders, 0).GetLaunches()[0]
	require.Equal(t, time.Hour, launch.GetTimeLimit().AsDuration())
	require.Equal(t, []int64{0, int64(time.Minute)}, launch.GetSavedNanos())

	stock := &inventory{nodes: []*nodeStock{{}}}
	running := &heddlev1.Running{Containers: launch.GetContainers(), AgeMillis: make([]uint64, len(held))}
	require.NoError(t, stock.addRunning(running, 0))
	for i, want := range held {
		require.Equal(t, want, stock.nodes[0].running[i].Devices)
	}

	running.Containers.Devices[0].Counts[0] = 9
	require.ErrorContains(t, stock.addRunning(running, 0), `the counts of "gpu" pass the end`)
}

func TestAGangIsRankedByRequestAndThenTask(t *testing.T) {
	h := New(Options{})
	h.nodes["a"] = binding{host: "10.0.0.1"}
	member := func(request string, task int32, node string) *model.Container {
		return &model.Container{Origin: &model.Origin{Request: request}, Task: task, Node: node}
	}
	master, lead, first, second := member(model.MasterRequest, 0, "a"), member("lead", 0, "b"), member("workers", 0, "a"), member("workers", 1, "c")
	spec := &model.AppSpec{Requests: []model.Request{{Name: "lead", Count: 1}, {Name: "workers", Count: 2, Gang: true}}}
	assign := func() []role {
		roles := map[*model.Container]*role{}
		h.assignRoles(roles, spec, []*model.Container{second, master, first, lead})
		return []role{*roles[master], *roles[lead], *roles[first], *roles[second]}
	}
	workers, all := []string{"10.0.0.1", "c"}, []string{"b", "10.0.0.1", "c"}
	require.Equal(t, []role{{tasks: 1}, {tasks: 1}, {2, workers, 0}, {2, workers, 1}}, assign())
	spec.Gang = true
	require.Equal(t, []role{{tasks: 1}, {1, all, 0}, {2, all, 1}, {2, all, 2}}, assign())
}

func TestLargeProgramsAreSpreadOverMessages(t *testing.T) {
	orders, payload := make([]order, 1000), make([]byte, heddlev1.MaxProgramBytes)
	for i := range orders {
		orders[i] = order{container: &model.Container{Origin: &model.Origin{Payload: payload}}, kind: model.OrderLaunch}
	}
	require.Equal(t, 17, fitting(orders))
	require.Equal(t, 1000, fitting(slices.Repeat(orders[:1], 1000)))
}

func TestAnInventorysExitSaysWhatItHeld(t *testing.T) {
	origin := &heddlev1.Origin{Application: 1, Request: "r", Resources: map[string]int64{"gpu": 1250}}
	groups := []*heddlev1.Exits{{
		Containers: &heddlev1.Containers{Origin: origin, Ids: []uint64{1}, Nodes: []uint32{0}, Tasks: []int32{0}},
		Outcome:    heddlev1.Outcome_OUTCOME_FINISHED, AgeMillis: []uint64{2}, RanMillis: []uint64{1},
	}}
	exits, err := parseExits(groups, 1, model.Time(time.Hour))
	require.NoError(t, err)
	require.Equal(t, "gpu=1.25", exits[0].Held.String())

	origin.Resources["gpu"] = -1
	_, err = parseExits(groups, 1, model.Time(time.Hour))
	require.ErrorContains(t, err, "exits[0]")
}
