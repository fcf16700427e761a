package hub

import (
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
