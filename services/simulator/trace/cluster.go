package trace

import (
	"cmp"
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

// requests returns all that a job ever asks for.
func (j *Job) requests() []model.Request {
	if j.Master == nil {
		return j.Requests
	}
	master := *j.Master
	master.Count = 1
	return slices.Concat(j.Requests, j.Script.Then, []model.Request{master})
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
		for _, request := range t.Jobs[i].requests() {
			grow(request.Resources)
		}
	}
	return resource.Of(largest)
}

// nodesForPeak makes equal nodes that together have what the jobs would hold at
// their peak if none waited. Each model of GPU that a job insists on gets some.
func (t *Trace) nodesForPeak(least resource.List) {
	size := t.largestContainer(least)
	models, count := map[string]bool{}, 1.0
	for i := range t.Jobs {
		if allowed := t.Jobs[i].Requests[0].Selector[modelLabel]; len(allowed) > 0 {
			models[allowed[0]] = true
		}
	}
	for _, a := range size[:min(len(size), model.MaxResourceKinds)] {
		count = max(count, math.Ceil(t.peak(a.Name)/float64(a.Value)))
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

func (t *Trace) peak(name string) (peak float64) {
	type change struct {
		at     time.Duration
		amount float64
	}
	var changes []change
	for i := range t.Jobs {
		job, amount := &t.Jobs[i], 0.0
		for _, request := range job.requests() {
			amount += float64(float64(request.Count) * float64(request.Resources.Get(name)))
		}
		changes = append(changes, change{job.At, amount}, change{job.At + job.Run, -amount})
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.amount, b.amount)) })
	held := 0.0
	for _, c := range changes {
		held += c.amount
		peak = max(peak, held)
	}
	return peak
}
