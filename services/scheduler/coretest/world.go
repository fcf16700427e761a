package coretest

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

var (
	seeds     = flag.Uint64("seeds", 0, "how many random worlds each test tries, in place of its usual number")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")
)

// EachSeed runs a subtest for the usual number of seeds, or for those that the flags name.
// It reports whether that was at least the usual number, and all passed.
func EachSeed(t *testing.T, usual uint64, test func(t *testing.T, seed uint64)) (enough bool) {
	count := usual
	if *seeds > 0 {
		count = *seeds
	}
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { test(t, seed) })
	}
	return count >= usual && !t.Failed()
}

// World is a driver with a seeded source of configurations, nodes, applications and mishaps.
type World struct {
	*Driver
	// Plain is set in a small world with no masters, pools, caps or limits on applications,
	// where entitlements and the best victims can be found by brute force.
	// It has one resource, unless Several is set.
	Plain, Several bool
	// Timed is set where every task has a time limit, and hours may pass.
	Timed bool
	// CleanRestarts has each leader save all before it goes.
	CleanRestarts bool

	random *rand.Rand
	serial int
	// resource is a plain world's.
	resource string
	// sizes has, with several resources, the one size that each leaf holds.
	sizes map[string]string
}

// NewWorld returns a world with a few nodes. Those of even seeds are plain.
func NewWorld(t testing.TB, seed uint64) *World {
	w := &World{random: rand.New(rand.NewPCG(seed, 1)), Plain: seed%2 == 0}
	w.resource = pick(w, "cpu", "cpu", "gpu")
	return w.open(t)
}

// NewWorldOfSeveral returns a plain world with several resources. Each leaf has containers of one size, as DRF supposes.
func NewWorldOfSeveral(t testing.TB, seed uint64) *World {
	w := &World{random: rand.New(rand.NewPCG(seed, 2)), Plain: true, Several: true, resource: "cpu", sizes: map[string]string{}}
	for _, leaf := range leaves {
		w.sizes[leaf] = pick(w, "cpu=1,memory=1Gi", "cpu=2,memory=1Gi", "cpu=1,memory=4Gi", "cpu=1,memory=8Gi", "cpu=1,memory=2Gi,gpu=1")
	}
	return w.open(t)
}

// NewTimedWorld returns a world in which every task has a time limit, so that it is known when room comes free.
// Work grows old in it. Three in four are plain.
func NewTimedWorld(t testing.TB, seed uint64) *World {
	w := &World{random: rand.New(rand.NewPCG(seed, 3)), Plain: seed%4 != 3, Timed: true}
	w.resource = pick(w, "cpu", "cpu", "gpu")
	return w.open(t)
}

func (w *World) open(t testing.TB) *World {
	w.Driver = NewDriver(t, w.RandomConfig())
	for range 2 + w.random.IntN(3) {
		w.addNode()
	}
	return w
}

func pick[T any](w *World, options ...T) T { return options[w.random.IntN(len(options))] }

func (w *World) chance(p float64) bool { return w.random.Float64() < p }

// Play applies so many random inputs, some of them together. The function, which may be nil, is called after each.
func (w *World) Play(inputs int, between func()) {
	for range inputs {
		w.act()
		if w.Collect(); between != nil {
			between()
		}
		if w.chance(0.7) {
			w.Step()
		}
	}
}

func (w *World) act() {
	switch roll := w.random.IntN(100); {
	case roll < 30:
		w.submit()
	case roll < 36 && w.Timed:
		w.Wait(pick(w, 20*time.Minute, 20*time.Minute, 4*time.Hour))
	case roll < 60:
		w.Wait(pick(w, time.Second, 5*time.Second, 20*time.Second, 20*time.Second, time.Minute, 6*time.Minute))
	case roll < 76:
		w.endContainers()
	case roll < 80:
		w.updateApp()
	case roll < 83:
		w.addNode()
	case roll < 88:
		w.disturbApp()
	case roll < 94:
		w.disturbNode()
	case roll < 98:
		require.NoError(w.T, w.Configure(Parse(w.T, w.RandomConfig())))
	default:
		if w.CleanRestarts {
			w.Save()
		}
		w.Restart()
		w.ReportAll()
	}
}

// Poke applies one random input that takes no time, and takes no node away.
func (w *World) Poke() {
	pick(w, w.submit, w.submit, w.submit, w.disturbApp, w.addNode, w.endContainers, w.endContainers, w.endContainers)()
	w.Collect()
}

func (w *World) addNode() {
	if w.serial++; !w.Plain || len(w.Nodes()) < 4 {
		w.Report(w.randomNode(fmt.Sprint("n", w.serial)))
	}
}

func (w *World) submit() {
	row, err := w.Submit(w.RandomApp())
	switch {
	case err != nil:
		require.ErrorIs(w.T, err, model.ErrInvalid) // above an absolute max
	case w.chance(0.03):
		w.Discard(row.ID)
	default:
		w.Activate(row.ID)
	}
}

func (w *World) endContainers() {
	for range 1 + w.random.IntN(4) {
		rows := w.Running()
		if len(rows) == 0 {
			return
		}
		switch row := pick(w, rows...); {
		case row.Warning != nil:
			w.Exit(row, model.OutcomePreempted) // it yields early
		case w.chance(0.1):
			w.Exit(row, pick(w, model.OutcomeFailed, model.OutcomeRefused))
		case row.Request != model.MasterRequest:
			w.Exit(row, model.OutcomeFinished)
		}
	}
}

func (w *World) disturbApp() {
	apps := w.LiveApps()
	if len(apps) == 0 {
		return
	}
	a := pick(w, apps...)
	var err error
	switch {
	case a.Spec.Open && w.chance(0.8):
		var release []model.ContainerID
		var verdicts []core.Judgement
		if rows := w.Containers(a.ID); len(rows) > 0 {
			release = append(release, pick(w, rows...).ID)
			verdicts = append(verdicts, core.Judgement{Container: pick(w, rows...).ID, Verdict: pick(w, model.VerdictSucceeded, model.VerdictFailed)})
		}
		err = w.Allocate(a.ID, []core.Ask{{Request: model.Request{Name: "tasks", Count: w.random.IntN(5)}}}, release, verdicts[:w.random.IntN(len(verdicts)+1)]...)
	case w.chance(0.4):
		err = w.Kill(a.ID, "")
	default:
		_, err = w.Preempt(pick(w, core.Preemption{For: a.Spec.Name, Count: 2}, core.Preemption{App: a.Spec.Name, Count: 2}))
	}
	w.doneOrRefused(err)
}

func (w *World) doneOrRefused(err error) {
	require.True(w.T, err == nil || errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrInvalid), "%v", err)
}

func (w *World) updateApp() {
	apps := w.LiveApps()
	if len(apps) == 0 {
		return
	}
	a, update := pick(w, apps...), core.Update{}
	if w.chance(0.7) {
		update.Queue = pick(w, leaves...)
	}
	if w.sizes[update.Queue] != w.sizes[a.Queue] {
		update.Queue = ""
	}
	if w.chance(0.3) {
		update.Priority = new(pick[int32](w, -1, 0, 5))
	}
	if a.Held || w.chance(0.2) {
		update.Held = new(!a.Held)
	}
	w.doneOrRefused(w.Update(a.ID, update))
}

func (w *World) disturbNode() {
	nodes := w.Nodes()
	if len(nodes) == 0 {
		return
	}
	switch spec := pick(w, nodes...).NodeSpec; w.random.IntN(7) {
	case 0:
		w.Lose(spec.Name)
	case 1:
		_, err := w.Drain(spec.Name, w.chance(0.5))
		require.NoError(w.T, err)
	case 2, 3:
		require.NoError(w.T, w.Undrain(spec.Name))
	case 4, 5:
		w.Disconnect(spec.Name)
		w.Wait(pick(w, time.Second, 20*time.Second))
		w.Report(spec)
	default:
		spec.Labels = w.randomNode(spec.Name).Labels
		w.Report(spec)
	}
}
