package coretest

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// panicky turns a failure into a panic, which a test can expect.
type panicky struct{ testing.TB }

func (panicky) Fatalf(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func withRoom(t *testing.T) *Driver {
	d := NewDriver(panicky{t}, "{}")
	d.Report(model.NodeSpec{Name: "n", Resources: Size("cpu=1000000")})
	return d
}

func submit(t *testing.T, d *Driver, count int) model.AppID {
	row, err := d.Submit(model.AppSpec{Requests: []model.Request{{Count: count, Resources: Size("cpu=1")}}})
	require.NoError(t, err)
	d.Activate(row.ID)
	return row.ID
}

func TestAScheduleThatGoesOnAndOnFailsTheTest(t *testing.T) {
	d := withRoom(t)
	submit(t, d, 2*mostWork) // stands in for a core that always has more to do
	require.PanicsWithValue(t, "livelock: one Schedule has not come to rest after 100000 decisions", d.Step)
}

func TestAWaitInWhichTimeStandsStillFailsTheTest(t *testing.T) {
	d, rests := withRoom(t), 0
	d.Rested = func() { // each Step ends, and leaves an exit that is due at once
		rests++
		require.Less(t, rests, mostWork, "the driver has not noticed")
		id := submit(t, d, 1)
		d.Schedule(d.Stride)
		require.NoError(t, d.Kill(id, ""))
		d.Collect()
	}
	require.PanicsWithValue(t, "livelock: time has stood still for 100000 events and calls of Schedule", func() { d.Wait(time.Second) })
}

func TestWorkAtDifferentInstantsDoesNotAddUp(t *testing.T) {
	d := withRoom(t)
	require.NotPanics(t, func() {
		for range mostWork {
			d.Wait(time.Millisecond)
		}
	})
}
