package runtime_test

import (
	"fmt"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/fake"
	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const s = time.Second

func cpus(n int64) resource.List { return resource.List{{Name: "cpu", Value: n * 1000}} }

type behavior = heddlev1.FakeContainer

var span = durationpb.New

func oneCPU(b *behavior) *runtime.Spec { return &runtime.Spec{Resources: cpus(1), Fake: b} }

func hostWith(capacity resource.List) *runtime.Host {
	h := runtime.NewHost(fake.Runtime{})
	h.AddNode("n", capacity)
	return h
}

func describe(events []runtime.Event) []string {
	var lines []string
	for _, e := range events {
		what := "started"
		if e.Exit {
			what = e.Result.Outcome.String()
		}
		lines = append(lines, fmt.Sprintf("%v c%d %s", e.At, e.ID, what))
	}
	return lines
}

func TestLifeOfAContainer(t *testing.T) {
	warn := func(plan uint64, grace time.Duration) func(*runtime.Host) {
		return func(h *runtime.Host) { h.Warn(1, runtime.Warning{Plan: plan}, grace) }
	}
	reprieve := func(h *runtime.Host) { h.Reprieve(1) }
	stop := func(h *runtime.Host) { h.Stop(1) }
	type orders []func(*runtime.Host)
	for name, tc := range map[string]struct {
		behavior *behavior
		// orders come at 1s, 2s and so on.
		orders orders
		want   []string
	}{
		"runs until stopped":     {want: []string{"0s c1 started"}},
		"zero duration":          {&behavior{Duration: span(0 * s)}, nil, []string{"0s c1 started", "0s c1 finished"}},
		"delay, then duration":   {&behavior{StartDelay: span(2 * s), Duration: span(3 * s)}, nil, []string{"2s c1 started", "5s c1 finished"}},
		"delay, zero duration":   {&behavior{StartDelay: span(2 * s), Duration: span(0 * s)}, nil, []string{"2s c1 started", "2s c1 finished"}},
		"longest duration":       {&behavior{StartDelay: span(s), Duration: span(time.Duration(math.MaxInt64))}, nil, []string{"1s c1 started"}},
		"fails as it starts":     {&behavior{FailureRate: 1}, nil, []string{"0s c1 started", "0s c1 failed"}},
		"stopped twice":          {orders: orders{stop, stop}, want: []string{"0s c1 started", "1s c1 killed"}},
		"stopped before start":   {&behavior{StartDelay: span(9 * s)}, orders{stop}, []string{"1s c1 killed"}},
		"ignores a warning":      {orders: orders{warn(1, 5*s)}, want: []string{"0s c1 started", "6s c1 preempted"}},
		"no grace":               {orders: orders{warn(1, 0)}, want: []string{"0s c1 started", "1s c1 preempted"}},
		"yields":                 {&behavior{Yields: true}, orders{warn(1, 5*s)}, []string{"0s c1 started", "1s c1 preempted"}},
		"repeated warning":       {orders: orders{warn(1, 5*s), warn(1, 5*s)}, want: []string{"0s c1 started", "6s c1 preempted"}},
		"another plan":           {orders: orders{warn(1, 5*s), warn(2, 5*s)}, want: []string{"0s c1 started", "7s c1 preempted"}},
		"reprieved":              {&behavior{Duration: span(9 * s)}, orders{warn(1, 5*s), reprieve, reprieve}, []string{"0s c1 started", "9s c1 finished"}},
		"reprieved too late":     {orders: orders{warn(1, s), reprieve}, want: []string{"0s c1 started", "2s c1 preempted"}},
		"done as the grace ends": {&behavior{Duration: span(6 * s)}, orders{warn(1, 5*s)}, []string{"0s c1 started", "6s c1 finished"}},
		"killed before start":    {&behavior{StartDelay: span(9 * s)}, orders{warn(1, s)}, []string{"2s c1 preempted"}},
		"starts while warned":    {&behavior{StartDelay: span(2 * s)}, orders{warn(1, 5*s)}, []string{"2s c1 started", "6s c1 preempted"}},
	} {
		t.Run(name, func(t *testing.T) {
			h, spec := hostWith(cpus(1)), oneCPU(tc.behavior)
			h.Launch("n", runtime.Launch{ID: 1, Spec: spec})
			var got []string
			for i, order := range tc.orders {
				got = append(got, describe(h.Advance(time.Duration(i+1)*s))...)
				order(h)
				h.Launch("n", runtime.Launch{ID: 1, Spec: spec})
			}
			for at, ok := h.NextWake(); ok; at, ok = h.NextWake() {
				events := h.Advance(at)
				require.NotEmpty(t, events, "woken for nothing")
				got = append(got, describe(events)...)
			}
			assert.Equal(t, tc.want, got)
		})
	}
}

func TestTimeLimitsAndCheckpoints(t *testing.T) {
	for name, tc := range map[string]struct {
		behavior     *behavior
		saved, grace time.Duration
		want         string
	}{
		"endless":                   {want: "5s c1 timed-out"},
		"done at the limit":         {behavior: &behavior{Duration: span(5 * s)}, want: "5s c1 finished"},
		"just too long":             {behavior: &behavior{Duration: span(5*s + 1)}, want: "5s c1 timed-out"},
		"never starts":              {behavior: &behavior{StartDelay: span(6 * s)}, want: "5s c1 timed-out"},
		"resumes":                   {behavior: &behavior{Duration: span(9 * s)}, saved: 6 * s, want: "3s c1 finished"},
		"all is saved":              {behavior: &behavior{Duration: span(s)}, saved: 2 * s, want: "0s c1 finished"},
		"the grace ends first":      {grace: 4 * s, want: "4s c1 preempted"},
		"a warning extends nothing": {grace: 6 * s, want: "5s c1 timed-out"},
	} {
		t.Run(name, func(t *testing.T) {
			h := hostWith(cpus(1))
			h.Launch("n", runtime.Launch{ID: 1, Saved: tc.saved, Spec: &runtime.Spec{TimeLimit: 5 * s, Fake: tc.behavior}})
			if tc.grace > 0 {
				h.Warn(1, runtime.Warning{}, tc.grace)
			}
			got := describe(h.Advance(time.Hour))
			assert.Equal(t, tc.want, got[len(got)-1])
		})
	}
}

func TestRefusesWhatDoesNotFit(t *testing.T) {
	h := hostWith(cpus(2))
	h.Launch("n", runtime.Launch{ID: 1, Spec: oneCPU(nil)})
	h.Launch("n", runtime.Launch{ID: 2, Spec: &runtime.Spec{Resources: cpus(2)}})
	h.Launch("n", runtime.Launch{ID: 3, Spec: &runtime.Spec{Resources: append(cpus(1), resource.Amount{Name: "gpu", Value: 1})}})
	h.Launch("other", runtime.Launch{ID: 4, Spec: &runtime.Spec{}})
	h.Stop(1)
	h.Launch("n", runtime.Launch{ID: 5, Spec: &runtime.Spec{Resources: cpus(2)}})
	h.Launch("n", runtime.Launch{ID: 6, Spec: oneCPU(nil)})
	assert.Equal(t, []string{
		"0s c1 started", "0s c2 refused", "0s c3 refused", "0s c4 refused", "0s c1 killed", "0s c5 started", "0s c6 refused",
	}, describe(h.Advance(0)))
	assert.Equal(t, 1, h.Running())
}

func TestExitsComeByTimeAndThenID(t *testing.T) {
	h := hostWith(cpus(4))
	for _, id := range []uint64{3, 1, 2} {
		h.Launch("n", runtime.Launch{ID: id, Spec: oneCPU(&behavior{Duration: span(2 * s)})})
	}
	h.Launch("n", runtime.Launch{ID: 4, Spec: oneCPU(&behavior{Duration: span(s)})})
	h.Advance(0)
	assert.Equal(t, []string{"1s c4 finished", "2s c1 finished", "2s c2 finished", "2s c3 finished"}, describe(h.Advance(9*s)))
}

func TestOrdersMayBeGivenWhileReadingEvents(t *testing.T) {
	h := hostWith(cpus(2))
	h.Launch("n", runtime.Launch{ID: 1, Spec: oneCPU(nil)})
	h.Launch("n", runtime.Launch{ID: 2, Spec: oneCPU(nil)})
	events := h.Advance(0)
	h.Stop(2)
	h.Stop(1)
	assert.Equal(t, []string{"0s c1 started", "0s c2 started"}, describe(events))
	assert.Equal(t, []string{"0s c2 killed", "0s c1 killed"}, describe(h.Advance(0)))
}

func TestInventoryKeepsExitsUntilAcknowledged(t *testing.T) {
	h := hostWith(cpus(3))
	h.Advance(s)
	for _, id := range []uint64{3, 2, 1} {
		h.Launch("n", runtime.Launch{ID: id, Task: int32(id * 10), Spec: &runtime.Spec{App: 7, Request: "tasks", Resources: cpus(1)}})
	}
	h.Warn(3, runtime.Warning{Plan: 5, ForApp: "urgent"}, 4*s)
	h.Stop(2)
	h.Acknowledge(1)

	running, exited := h.Inventory("n")
	require.Len(t, running, 2)
	assert.Nil(t, running[0].Warning)
	warned := running[1]
	assert.Equal(t, []any{uint64(3), uint64(7), "tasks", int32(30), s, "n"},
		[]any{warned.ID, warned.App, warned.Request, warned.Task, warned.Launched, warned.Node()})
	assert.Equal(t, &runtime.Warning{Plan: 5, ForApp: "urgent", Deadline: 5 * s}, warned.Warning)
	require.Len(t, exited, 1)
	assert.Equal(t, runtime.Killed, exited[0].Result.Outcome)
	assert.Equal(t, 1, h.Unacknowledged())

	h.Acknowledge(2)
	h.Acknowledge(2)
	running, exited = h.Inventory("n")
	assert.Len(t, running, 2)
	assert.Empty(t, exited)
	assert.Zero(t, h.Unacknowledged())
}

func TestRemovedNodeReportsNothing(t *testing.T) {
	h := hostWith(cpus(2))
	h.AddNode("m", cpus(1))
	spec := oneCPU(&behavior{Duration: span(s)})
	h.Launch("n", runtime.Launch{ID: 1, Spec: spec})
	h.Launch("n", runtime.Launch{ID: 2, Spec: spec})
	h.Launch("m", runtime.Launch{ID: 3, Spec: spec})
	h.Stop(2)
	h.RemoveNode("n")
	assert.Equal(t, 1, h.Running())
	assert.Zero(t, h.Unacknowledged())
	assert.Equal(t, []string{"0s c3 started", "1s c3 finished"}, describe(h.Advance(s)))
}

func TestFailuresFollowTheRateAndTheSeed(t *testing.T) {
	const n = 10_000
	failures := func(seed uint64) (lines []string) {
		h, spec := hostWith(cpus(n)), oneCPU(&behavior{Duration: span(s), FailureRate: 0.2, Seed: seed})
		for id := range uint64(n) {
			h.Launch("n", runtime.Launch{ID: id, Spec: spec})
		}
		for _, e := range h.Advance(s) {
			if e.Exit && e.Result.Outcome == runtime.Failed {
				require.Less(t, e.At, s)
				lines = append(lines, fmt.Sprint(e.ID, e.At))
			}
		}
		return lines
	}
	assert.InDelta(t, 0.2*n, len(failures(0)), 150)
	assert.Equal(t, failures(1), failures(1))
	assert.NotEqual(t, failures(1), failures(2))
}

func BenchmarkMillionContainers(b *testing.B) {
	const nodes, each = 50_000, 20
	spec := oneCPU(&behavior{Duration: span(s)})
	b.ReportAllocs()
	for b.Loop() {
		h := runtime.NewHost(fake.Runtime{})
		for n := range uint64(nodes) {
			name := fmt.Sprint("n-", n)
			h.AddNode(name, cpus(each))
			for i := range uint64(each) {
				h.Launch(name, runtime.Launch{ID: n*each + i, Spec: spec})
			}
			h.Advance(0)
		}
		for _, e := range h.Advance(s) {
			h.Acknowledge(e.ID)
		}
	}
}
