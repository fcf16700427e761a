package trace

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// Fit shapes the jobs for a cluster, and skips those that could not run even if
// it were empty: they would wait to the end, and pass for victims of the policy.
// It is called once.
func (t *Trace) Fit(nodes []scenario.Node) error {
	pack := packer(nodes)
	kinds := scenario.Kinds(nodes)
	known := map[string]int{}
	room := func(request model.Request) int {
		key := fmt.Sprint(request.Resources, request.Selector)
		if _, ok := known[key]; !ok {
			known[key] = roomFor(request, kinds)
		}
		return known[key]
	}
	t.Jobs = slices.DeleteFunc(t.Jobs, func(job Job) bool {
		if t.Format == SWF {
			pack(&job.Requests[0])
		}
		for _, request := range job.requests() {
			switch fit := room(request); {
			case fit == 0:
				t.skip(job.Position, "no node is large enough for it, or of the model that it needs")
			case request.Gang && fit < request.Count:
				t.skip(job.Position, "it needs more than the whole cluster at once")
			default:
				continue
			}
			return true
		}
		return false
	})
	if len(t.Jobs) == 0 {
		return t.nothingToRun()
	}
	return nil
}

// roomFor counts the containers of a request that empty nodes could hold.
func roomFor(request model.Request, kinds [][]scenario.Node) (count int) {
	for _, kind := range kinds {
		node, each := kind[0], int64(math.MaxInt32)
		for _, a := range request.Resources {
			each = min(each, node.Resources.Get(a.Name)/a.Value)
		}
		if allowed := request.Selector[modelLabel]; allowed == nil || slices.Contains(allowed, node.Labels[modelLabel]) {
			count += int(each) * len(kind)
		}
	}
	return count
}

// packer returns a function that regroups a gang of single processors into the
// fewest equal tasks that can use every node.
func packer(nodes []scenario.Node) func(*model.Request) {
	var smallest, common int
	for _, node := range nodes {
		if size := int(node.Resources.Get("cpu") / resource.PerWhole("cpu")); size > 0 {
			smallest, common = min(cmp.Or(smallest, size), size), gcd(common, size)
		}
	}
	return func(gang *model.Request) {
		size := gang.Count
		if size > smallest {
			size = gcd(size, common)
		}
		gang.Count, gang.Resources = gang.Count/size, cpus(size)
	}
}

// Within returns a job's submission. Where the size of its tasks was only chosen to suit
// the nodes, they are split further to have at most this much cpu, unless that is zero.
func (t *Trace) Within(job *Job, cpu int64) scenario.App {
	app, gang := job.App, job.Requests[0]
	size, most := int(gang.Resources.Get("cpu")/resource.PerWhole("cpu")), int(cpu/resource.PerWhole("cpu"))
	if t.Format == SWF && most > 0 && size > most {
		part := gcd(size, most)
		gang.Count, gang.Resources = gang.Count*size/part, cpus(part)
		app.Requests = []model.Request{gang}
	}
	return app
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
