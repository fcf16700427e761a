package trace

import (
	"cmp"
	"iter"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

func (t *Trace) addNode(at yamlfile.Position, spec model.NodeSpec) error {
	if err := scenario.CheckNode(spec); err != nil {
		return at.Errorf("node %.80q: %w", spec.Name, err)
	}
	if t.nodeNames[spec.Name] {
		return at.Errorf("two nodes are named %q", spec.Name)
	}
	if len(t.Nodes) == workload.MaxCopies {
		return at.Errorf("there are more than the limit of %d nodes", workload.MaxCopies)
	}
	t.nodeNames[spec.Name] = true
	t.Nodes = append(t.Nodes, scenario.Node{NodeSpec: spec})
	return nil
}

// largestContainer returns a size that is at least the given one, and holds any container.
func (t *Trace) largestContainer(least resource.List) resource.List {
	largest := map[string]int64{}
	grow := func(size resource.List) {
		for _, a := range size {
			largest[a.Name] = max(largest[a.Name], a.Value)
		}
	}
	grow(least)
	for i := range t.Jobs {
		for request := range t.Jobs[i].asRecorded() {
			grow(request.Resources)
		}
	}
	return resource.Of(largest)
}

// asRecorded lists a job's requests before they are shaped for any nodes.
func (j *Job) asRecorded() iter.Seq[model.Request] { return j.requests(int(j.Count)) }

// nodesForPeak makes equal nodes that hold what the jobs held at their peak, after
// any recorded waits, and the widest gang. Each model of GPU that a job insists on gets some.
func (t *Trace) nodesForPeak() {
	size := t.largestContainer(map[Format]resource.List{SLS: slsNode, YARN: yarnNode}[t.Format])
	models, count := map[string]bool{}, 1.0
	for i := range t.Jobs {
		for request := range t.Jobs[i].asRecorded() {
			if allowed := request.Selector[modelLabel]; len(allowed) > 0 && t.Format == OpenB {
				models[allowed[0]] = true
			}
			if request.Gang {
				count = max(count, math.Ceil(float64(request.Count)/float64(timesIn(size, request.Resources))))
			}
		}
	}
	for _, a := range size[:min(len(size), model.MaxResourceKinds)] {
		count = max(count, math.Ceil(t.peak(func(task resource.List) float64 { return float64(task.Get(a.Name)) })/float64(a.Value)))
	}
	// Averages seldom add up to a node, so each also takes its part of what its like would leave over.
	if t.Format == YARN {
		count = max(count, math.Ceil(t.peak(func(task resource.List) float64 { return 1 / float64(timesIn(size, task)) })-1e-6))
	}
	names := slices.Sorted(maps.Keys(models))
	for i := range max(int(min(count, workload.MaxCopies)), len(names)) {
		spec := model.NodeSpec{Name: "node-" + strconv.Itoa(i), Resources: size}
		if len(names) > 0 {
			spec.Labels = map[string]string{modelLabel: names[i%len(names)]}
		}
		t.Nodes = append(t.Nodes, scenario.Node{NodeSpec: spec})
	}
}

// peak returns the most that the jobs hold at once, by a measure of each task.
func (t *Trace) peak(measure func(resource.List) float64) (peak float64) {
	type change struct {
		at     time.Duration
		amount float64
	}
	changes := make([]change, 0, 2*len(t.Jobs))
	for i := range t.Jobs {
		job, amount := &t.Jobs[i], 0.0
		for request := range job.asRecorded() {
			amount += float64(float64(request.Count) * measure(request.Resources))
		}
		start := job.At + max(job.Waited, 0)
		changes = append(changes, change{start, amount})
		if job.Run != unknown {
			changes = append(changes, change{start + job.Run, -amount})
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.amount, b.amount)) })
	held := 0.0
	for _, c := range changes {
		held += c.amount
		peak = max(peak, held)
	}
	return peak
}
