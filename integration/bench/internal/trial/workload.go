// Package trial holds what the systems under test have in common: the workloads,
// the check that one was really carried out, and the figures of a run.
package trial

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// Root is the repository, as seen from the module's directory, where the program runs.
const Root = "../.."

// Size names one of the simulator's workloads and scales it.
type Size struct {
	File string
	// Times multiplies the nodes and the applications. Zero is one.
	Times int
	// Over divides the nodes and each application's containers. Zero is one.
	Over int
}

// Workload is a cluster and the applications that it is given. No container ends by itself.
type Workload struct {
	Config *config.Config
	Nodes  []model.NodeSpec
	// Before is running when the clock starts. Timed is submitted then.
	Before, Timed []model.AppSpec
	// Preempted is how many of Before's containers must make way.
	Preempted int
}

// Load reads a workload from the repository at root. The applications that arrive last are timed.
func (size Size) Load(root string) (*Workload, error) {
	s, err := scenario.Load(filepath.Join(root, "services/simulator/testdata/workloads", size.File+".yaml"))
	if err != nil {
		return nil, err
	}
	times, over := max(size.Times, 1), max(size.Over, 1)
	w := &Workload{Config: s.Config}
	for n := range times {
		suffix := ""
		if n > 0 {
			suffix = fmt.Sprint("-x", n)
		}
		for _, node := range s.Nodes[:len(s.Nodes)/over] {
			node.Name += suffix
			w.Nodes = append(w.Nodes, node.NodeSpec)
		}
		for _, app := range s.Apps {
			app.Name += suffix
			app.Requests = slices.Clone(app.Requests)
			for i := range app.Requests {
				app.Requests[i].Count /= over
			}
			if app.At < s.Apps[len(s.Apps)-1].At {
				w.Before = append(w.Before, app.AppSpec)
			} else {
				w.Timed = append(w.Timed, app.AppSpec)
			}
		}
	}
	for _, expected := range s.Expect {
		if expected.Field == "preempted" {
			w.Preempted = expected.Range.Least * times / over
		}
	}
	return w, nil
}

// Containers counts what the applications ask for.
func Containers(apps ...model.AppSpec) (count int) {
	for _, app := range apps {
		for _, request := range app.Requests {
			count += request.Count
		}
	}
	return count
}

// Asker returns an open application that wants nothing yet, for timing single
// asks. It has the first timed application's queue, user and size of container.
func (w *Workload) Asker() model.AppSpec {
	app := w.Timed[0]
	app.Name, app.Open = "asker", true
	app.Requests = []model.Request{{Name: app.Requests[0].Name, Resources: app.Requests[0].Resources}}
	return app
}

// Capacity sums the nodes.
func (w *Workload) Capacity() resource.List {
	sums := map[string]int64{}
	for _, node := range w.Nodes {
		for _, amount := range node.Resources {
			sums[amount.Name] += amount.Value
		}
	}
	return resource.Of(sums)
}

// Placement is a container that a system says is running.
type Placement struct{ App, Node string }

// Verify checks that every timed application has all its containers, that no
// more and no fewer than necessary were taken from the others, and that no node is overfilled.
func (w *Workload) Verify(running []Placement) error {
	if err := w.VerifyRoom(running); err != nil {
		return err
	}
	held := map[string]int{}
	for _, p := range running {
		held[p.App]++
	}
	for _, app := range w.Timed {
		if want := Containers(app); held[app.Name] != want {
			return fmt.Errorf("%s has %d containers, not %d", app.Name, held[app.Name], want)
		}
	}
	if want := Containers(w.Before...) + Containers(w.Timed...) - w.Preempted; len(running) != want {
		return fmt.Errorf("%d containers are running, not %d", len(running), want)
	}
	return nil
}

// VerifyRoom checks only that no node is overfilled, for a run that was cut short.
func (w *Workload) VerifyRoom(running []Placement) error {
	sizes := map[string]resource.List{}
	for _, app := range slices.Concat(w.Before, w.Timed) {
		if len(app.Requests) != 1 {
			return errors.New("each application of a benchmark must have one request")
		}
		sizes[app.Name] = app.Requests[0].Resources
	}
	type slot struct{ node, resource string }
	free := map[slot]int64{}
	for _, node := range w.Nodes {
		for _, amount := range node.Resources {
			free[slot{node.Name, amount.Name}] = amount.Value
		}
	}
	for _, p := range running {
		for _, amount := range sizes[p.App] {
			at := slot{p.Node, amount.Name}
			if free[at] -= amount.Value; free[at] < 0 {
				return fmt.Errorf("node %s has too little %s for its containers", p.Node, amount.Name)
			}
		}
	}
	return nil
}
