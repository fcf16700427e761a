package coretest

import (
	"fmt"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What a world is made of.

var leaves = []string{"root.a", "root.a", "root.b", "root.b", "root.p.x", "root.p.y", "root.dyn.one", "root.dyn.two", "root.dyn.team.three"}

// some returns, with probability p, one of the settings after a comma.
func (w *World) some(p float64, settings ...string) string {
	if w.chance(p) {
		return ", " + strings.ReplaceAll(pick(w, settings...), "RESOURCE", w.resource)
	}
	return ""
}

func (w *World) shares() string {
	common := w.some(0.4, "weight: 2", "weight: 3", "weight: 0") + w.some(0.08, "preemptible: false")
	if w.Several {
		return common + w.some(0.5, "guarantee: {cpu: 2}", "guarantee: {gpu: 1}", "guarantee: {cpu: 4, memory: 8Gi}", "guarantee: {cpu: 4, memory: 16Gi, gpu: 1}") +
			w.some(0.2, "max: 50%", "max: {cpu: 6}", "max: {memory: 16Gi}")
	}
	if w.Plain {
		return common + w.some(0.6, "guarantee: {RESOURCE: 2}", "guarantee: {RESOURCE: 4}", "guarantee: {RESOURCE: 7}") +
			w.some(0.25, "max: 50%", "max: 75%", "max: {RESOURCE: 6}")
	}
	return common + w.some(0.6, "guarantee: {cpu: 8}", "guarantee: {cpu: 12, memory: 24Gi, gpu: 2}", "guarantee: {cpu: 12, memory: 24Gi, gpu: 2}", "guarantee: {gpu: 4}") +
		w.some(0.3, "max: 50%", "max: 75%", "max: {cpu: 20}", "max: {gpu: 3}") +
		w.some(0.1, "maxRunningApps: 2") + w.some(0.3, "pools: {fast: {guarantee: {cpu: 6}}}", "pools: {fast: {max: 60%}}")
}

func (w *World) leaf() string {
	common := w.shares() + w.some(0.3, "order: fair") + w.some(0.4, "minUserPercent: 25", "minUserPercent: 50", "minUserPercent: 100") +
		w.some(0.3, "preemptionOrder: priority-first") + w.some(0.2, "userWeights: {u0: 2}")
	if w.Plain {
		return common
	}
	return common + w.some(0.25, "userLimitFactor: 1", "userLimitFactor: 1.5") +
		w.some(0.5, "maxMasterPercent: 10", "maxMasterPercent: 100") + w.some(0.1, "maxRunningAppsPerUser: 1")
}

// RandomConfig returns a configuration, in YAML, that has the same queues as any other.
func (w *World) RandomConfig() string {
	counted, template := "", w.some(0.3, "max: 50%")
	if !w.Plain {
		counted, template = strings.TrimPrefix(w.some(0.08, "countedResources: [memory]"), ", "), template+w.some(0.2, "userLimitFactor: 1")
	}
	scoped := 0.2
	if w.Timed { // room is kept where nobody is preempted for it
		scoped = 0.5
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
		w.some(scoped, "scope: guarantee", `scope: "off"`)+w.some(0.15, "minRuntime: 40s")+w.some(0.04, "observeOnly: true")+
			w.some(0.4, "thrift: false")+w.some(0.05, "withinQueues: false")+w.some(0.05, "utilizationThreshold: 0.9"),
		counted, w.leaf(), w.leaf(), w.shares(), w.leaf(), w.leaf(), template)
}

func (w *World) randomNode(name string) model.NodeSpec {
	spec := model.NodeSpec{Name: name, Labels: map[string]string{"zone": pick(w, "a", "b", "c"), "rack": pick(w, "r1", "r2")}}
	switch {
	case w.Several:
		spec.Resources = Size(pick(w, "cpu=4,memory=16Gi", "cpu=8,memory=16Gi", "cpu=4,memory=16Gi,gpu=2"))
	case w.Plain:
		spec.Resources = Size(w.resource + pick(w, "=4", "=4", "=6"))
	default:
		spec.Pool, spec.Resources = pick(w, "", "", "", "fast"), Size(pick(w, "cpu=8,memory=16Gi", "cpu=16,memory=32Gi", "cpu=16,memory=64Gi,gpu=4"))
	}
	return spec
}

func (w *World) randomRequest(name string) model.Request {
	r := model.Request{Name: name}
	if w.Plain {
		r.Count, r.Resources = 1+w.random.IntN(7), Size(w.resource+pick(w, "=600m", "=1", "=1", "=1", "=2", "=2", "=3"))
	} else {
		resources := fmt.Sprintf("cpu=%s,memory=%s", pick(w, "500m", "1", "1", "2", "4", "8"), pick(w, "1Gi", "2Gi", "4Gi", "12Gi"))
		r.Count, r.Pool = 1+w.random.IntN(14), pick(w, "", "", "", "", "fast")
		r.Resources = Size(resources + strings.ReplaceAll(w.some(0.25, "gpu=1", "gpu=2", "gpu=600m", "gpu=250m"), " ", ""))
	}
	if w.chance(0.15) {
		r.Gang, r.Count, r.Within = true, 2+w.random.IntN(3), pick(w, "", "", "rack")
	}
	if w.Timed {
		r.TimeLimit = pick(w, 10*time.Minute, time.Hour, time.Hour, 3*time.Hour, 24*time.Hour, 24*time.Hour)
	} else if w.chance(0.3) {
		r.TimeLimit, r.Checkpoint = pick(w, 10*time.Minute, time.Hour, 3*time.Hour), pick(w, 0, time.Minute)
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

// RandomApp returns a submission with a new name.
func (w *World) RandomApp() model.AppSpec {
	w.serial++
	spec := model.AppSpec{
		Name: fmt.Sprint("app", w.serial), User: pick(w, "u0", "u1", "u2"), Priority: new(pick[int32](w, 0, 0, 5)),
		Queue:    pick(w, leaves...),
		Requests: []model.Request{w.randomRequest("tasks")}, Open: w.chance(0.1),
	}
	if w.chance(0.25) {
		spec.Requests = append(spec.Requests, w.randomRequest("more"))
		if w.chance(0.3) && !spec.Open {
			spec.Gang, spec.Requests[0].Count, spec.Requests[1].Count, spec.Requests[1].Pool = true, 2, 2, spec.Requests[0].Pool
		}
	}
	for i := 0; w.Several && i < len(spec.Requests); i++ {
		spec.Requests[i].Resources = Size(w.sizes[spec.Queue])
	}
	if !w.Plain && w.chance(0.35) {
		spec.Master = &model.Request{Resources: Size(pick(w, "cpu=1,memory=1Gi", "cpu=4,memory=8Gi"))}
	}
	if spec.AtMostOnce = !spec.Open && w.chance(0.06); spec.Open && w.chance(0.3) {
		spec.Lease = 5 * time.Minute
	}
	for apps := w.LiveApps(); len(apps) > 0 && w.chance(0.06); {
		spec.DependsOn = append(spec.DependsOn, pick(w, apps...).Spec.Name)
	}
	return spec
}
