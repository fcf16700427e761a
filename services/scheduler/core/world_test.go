package core

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// world is a rig with a seeded source of configurations, nodes, applications and mishaps.
type world struct {
	*rig
	random *rand.Rand
	serial int
	// disrupted is called before any input that may excuse a plan from starting its beneficiary.
	disrupted func()
}

func newWorld(t testing.TB, seed uint64) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 1)), disrupted: func() {}}
	w.rig = newRig(t, w.config())
	for range 2 + w.random.IntN(4) {
		w.addNode()
	}
	return w
}

func pick[T any](w *world, options ...T) T { return options[w.random.IntN(len(options))] }

func (w *world) chance(p float64) bool { return w.random.Float64() < p }

var worldLeaves = []string{"root.a", "root.b", "root.p.x", "root.p.y", "root.dyn.one", "root.dyn.two", "root.dyn.team.three"}

func (w *world) config() string {
	some := func(p float64, settings ...string) string {
		if w.chance(p) {
			return ", " + pick(w, settings...)
		}
		return ""
	}
	shares := func() string {
		return some(0.6, "guarantee: {cpu: 8}", "guarantee: {cpu: 12, memory: 24Gi, gpu: 2}", "guarantee: {gpu: 4}") +
			some(0.3, "max: 50%", "max: 75%", "max: {cpu: 20}", "max: {gpu: 3}") +
			some(0.4, "weight: 2", "weight: 3", "weight: 0") + some(0.08, "preemptible: false") +
			some(0.1, "maxRunningApps: 2") + some(0.3, "pools: {fast: {guarantee: {cpu: 6}}}", "pools: {fast: {max: 60%}}")
	}
	leaf := func() string {
		return shares() + some(0.3, "order: fair") + some(0.4, "minUserPercent: 25", "minUserPercent: 50", "minUserPercent: 100") +
			some(0.25, "userLimitFactor: 1", "userLimitFactor: 1.5") + some(0.5, "maxMasterPercent: 10", "maxMasterPercent: 100") +
			some(0.3, "preemptionOrder: priority-first") + some(0.2, "userWeights: {u0: 2}") + some(0.1, "maxRunningAppsPerUser: 1")
	}
	return fmt.Sprintf(`
preemption: {delay: %s, grace: %s%s}
%s
queues:
  - {name: a%s}
  - {name: b%s}
  - {name: p%s, queues: [{name: x%s}, {name: y%s}]}
  - {name: dyn, guarantee: 30%%, idleTimeout: 1m, template: {guarantee: 60%%, template: {weight: 2}%s}}
`, pick(w, "0s", "5s", "15s"), pick(w, "0s", "10s", "30s"),
		some(0.2, "scope: guarantee", `scope: "off"`)+some(0.15, "minRuntime: 40s")+some(0.05, "observeOnly: true"),
		strings.TrimPrefix(some(0.08, "countedResources: [memory]"), ", "),
		leaf(), leaf(), shares(), leaf(), leaf(), some(0.3, "userLimitFactor: 1", "max: 50%"))
}

func (w *world) nodeSpec(name string) model.NodeSpec {
	return model.NodeSpec{
		Name: name, Pool: pick(w, "", "", "", "fast"),
		Resources: size(pick(w, "cpu=8,memory=16Gi", "cpu=16,memory=32Gi", "cpu=16,memory=64Gi,gpu=4")),
		Labels:    map[string]string{"zone": pick(w, "a", "b", "c"), "rack": pick(w, "r1", "r2")},
	}
}

func (w *world) addNode() {
	w.serial++
	w.report(w.nodeSpec(fmt.Sprint("n", w.serial)))
}

func (w *world) request(name string) model.Request {
	resources := fmt.Sprintf("cpu=%s,memory=%s", pick(w, "500m", "1", "1", "2", "4", "8"), pick(w, "1Gi", "2Gi", "4Gi", "12Gi"))
	if w.chance(0.2) {
		resources += pick(w, ",gpu=1", ",gpu=2", ",gpu=600m", ",gpu=250m")
	}
	r := model.Request{Name: name, Count: 1 + w.random.IntN(14), Resources: size(resources), Pool: pick(w, "", "", "", "", "fast")}
	if w.chance(0.15) {
		r.Gang, r.Count = true, 2+w.random.IntN(3)
		r.Within = pick(w, "", "", "rack")
	}
	if w.chance(0.3) {
		r.TimeLimit, r.Checkpoint = pick(w, 10*time.Minute, 3*time.Hour), pick(w, 0, time.Minute)
	}
	if w.chance(0.15) {
		r.Selector = map[string][]string{"zone": pick(w, []string{"a"}, []string{"b", "c"})}
	}
	if w.chance(0.1) {
		r.PreferRacks, r.PreferNodes = []string{"r1"}, []string{"n2"}
	}
	if w.chance(0.1) {
		r.After = 10 * time.Second
	}
	return r
}

func (w *world) submitApp() {
	w.serial++
	spec := model.AppSpec{
		Name: fmt.Sprint("app", w.serial), Queue: pick(w, worldLeaves...), User: pick(w, "u0", "u1", "u2"),
		Priority: new(pick[int32](w, 0, 0, 5)), Requests: []model.Request{w.request("tasks")}, Open: w.chance(0.1),
	}
	if w.chance(0.25) {
		spec.Requests = append(spec.Requests, w.request("more"))
		if w.chance(0.3) && !spec.Open {
			spec.Gang, spec.Requests[0].Count, spec.Requests[1].Count, spec.Requests[1].Pool = true, 2, 2, spec.Requests[0].Pool
		}
	}
	if w.chance(0.35) {
		spec.Master = &model.Request{Resources: size(pick(w, "cpu=1,memory=1Gi", "cpu=4,memory=8Gi"))}
	}
	if spec.AtMostOnce = !spec.Open && w.chance(0.1); spec.Open && w.chance(0.3) {
		spec.Lease = 5 * time.Minute
	}
	for apps := w.state.AppsByAge(); len(apps) > 0 && w.chance(0.1); {
		spec.DependsOn = append(spec.DependsOn, pick(w, apps...).Spec.Name)
	}
	row, err := w.Submit(spec)
	if err != nil {
		require.ErrorIs(w.t, err, model.ErrInvalid) // above an absolute max
		return
	}
	if w.chance(0.03) {
		w.Discard(row.ID)
	} else {
		w.Activate(row.ID)
	}
}

func (w *world) anyNode() (model.NodeSpec, bool) {
	if len(w.state.Nodes) == 0 {
		return model.NodeSpec{}, false
	}
	return w.state.Nodes[pick(w, slices.Sorted(maps.Keys(w.state.Nodes))...)].Row.NodeSpec, true
}

// act applies one random input.
func (w *world) act() {
	defer w.collect()
	switch roll := w.random.IntN(100); {
	case roll < 30:
		w.submitApp()
	case roll < 55:
		w.wait(pick(w, time.Second, 5*time.Second, 20*time.Second, 6*time.Minute))
	case roll < 74:
		w.endContainers()
	case roll < 80:
		w.disrupted()
		w.updateApp()
	case roll < 83:
		w.addNode()
	case roll < 88:
		w.disrupted()
		w.disturbApp()
	case roll < 95:
		w.disrupted()
		w.disturbNode()
	case roll < 99:
		w.disrupted()
		require.NoError(w.t, w.Configure(parse(w.t, w.config())))
	default:
		w.disrupted()
		w.restart()
		w.reportAll()
	}
}

func (w *world) endContainers() {
	for range 1 + w.random.IntN(4) {
		rows := w.containersByID()
		if len(rows) == 0 {
			return
		}
		switch row := pick(w, rows...); {
		case row.Warning != nil:
			w.exit(row, model.OutcomePreempted) // it yields early
		case w.chance(0.1):
			w.disrupted()
			w.exit(row, pick(w, model.OutcomeFailed, model.OutcomeRefused))
		case row.Request != model.MasterRequest:
			w.exit(row, model.OutcomeFinished)
		}
		w.collect()
	}
}

func (w *world) disturbApp() {
	apps := w.state.AppsByAge()
	if len(apps) == 0 {
		return
	}
	a := pick(w, apps...)
	var err error
	switch {
	case a.Spec.Open && w.chance(0.8):
		var release []model.ContainerID
		var verdicts []Judgement
		if rows := w.Containers(a.ID); len(rows) > 0 {
			release = append(release, pick(w, rows...).ID)
			verdicts = append(verdicts, Judgement{pick(w, rows...).ID, pick(w, model.VerdictSucceeded, model.VerdictFailed)})
		}
		err = w.Allocate(a.ID, []Ask{{Request: model.Request{Name: "tasks", Count: w.random.IntN(8)}}}, release, verdicts[:w.random.IntN(len(verdicts)+1)]...)
	case w.chance(0.4):
		err = w.Kill(a.ID, "")
	case w.chance(0.5):
		_, err = w.Preempt(Preemption{For: a.Spec.Name, Count: 2, DryRun: w.chance(0.3)})
	default:
		_, err = w.Preempt(Preemption{App: a.Spec.Name, Count: 2, DryRun: w.chance(0.3)})
	}
	require.True(w.t, err == nil || errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrInvalid), "%v", err)
}

func (w *world) updateApp() {
	apps := w.state.AppsByAge()
	if len(apps) == 0 {
		return
	}
	a, update := pick(w, apps...), Update{}
	if w.chance(0.7) {
		update.Queue = pick(w, worldLeaves...)
	}
	if w.chance(0.3) {
		update.Priority = new(pick[int32](w, -1, 0, 5))
	}
	if a.Held || w.chance(0.2) {
		update.Held = new(!a.Held)
	}
	err := w.Update(a.ID, update)
	require.True(w.t, err == nil || errors.Is(err, model.ErrConflict) || errors.Is(err, model.ErrInvalid), "%v", err)
}

func (w *world) disturbNode() {
	spec, found := w.anyNode()
	if !found {
		return
	}
	switch w.random.IntN(6) {
	case 0, 1:
		require.NoError(w.t, w.RemoveNode(spec.Name))
	case 2:
		_, err := w.Drain(spec.Name, w.chance(0.5))
		require.NoError(w.t, err)
	case 3:
		require.NoError(w.t, w.Undrain(spec.Name))
	case 4:
		w.Disconnect(spec.Name)
		w.wait(pick(w, time.Second, 20*time.Second))
		w.disrupted()
		w.report(spec)
	default:
		spec.Labels = w.nodeSpec(spec.Name).Labels
		w.report(spec)
	}
}
