package simulator

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// arrivals are the things of one kind that are still to come, by time and then in file order.
type arrivals[T any] struct {
	delivered, count int
	at               func(i int) time.Duration
	item             func(i int) *T
}

func inOrder[T any](items []T, at func(*T) time.Duration) arrivals[T] {
	sorted := make([]*T, len(items))
	for i := range items {
		sorted[i] = &items[i]
	}
	slices.SortStableFunc(sorted, func(a, b *T) int { return cmp.Compare(at(a), at(b)) })
	return arrivals[T]{count: len(items), at: func(i int) time.Duration { return at(sorted[i]) }, item: func(i int) *T { return sorted[i] }}
}

func fed(feed scenario.Feed) arrivals[scenario.App] {
	if feed == nil {
		return arrivals[scenario.App]{}
	}
	return arrivals[scenario.App]{count: feed.Len(), at: feed.At, item: feed.App}
}

func (a *arrivals[T]) next() (time.Duration, bool) {
	if a.delivered == a.count {
		return 0, false
	}
	return a.at(a.delivered), true
}

// deliver applies those that are due.
func (a *arrivals[T]) deliver(s *Simulation, apply func(*T) error) error {
	for ; a.delivered < a.count && a.at(a.delivered) <= s.now; a.delivered++ {
		s.active = s.now
		s.guard.progress()
		if err := s.command(apply(a.item(a.delivered))); err != nil {
			return err
		}
	}
	return nil
}

func (s *Simulation) applyArrivals() error {
	if err := s.nodes.deliver(s, s.join); err != nil {
		return err
	}
	if err := s.events.deliver(s, s.operate); err != nil {
		return err
	}
	if err := s.apps.deliver(s, s.submit); err != nil {
		return err
	}
	return s.jobs.deliver(s, s.submit)
}

func (s *Simulation) join(node *scenario.Node) error {
	if err := s.core.ReportNode(node.NodeSpec, nil, nil); err != nil {
		return fmt.Errorf("the node %s cannot join: %w", node.Name, err)
	}
	s.host.AddNode(node.Name, node.Resources)
	return nil
}

func (s *Simulation) submit(app *scenario.App) error {
	accepted, err := s.core.Submit(app.AppSpec)
	submission := Submission{App: app, Refusal: err}
	if err == nil {
		submission.ID = accepted.ID
		s.core.Activate(accepted.ID)
		if app.Script != nil {
			s.scripts[accepted.ID] = &script{Script: *app.Script, unfinished: tasksIn(app.Requests)}
		}
	}
	s.arrived = append(s.arrived, submission)
	return nil
}

// operate gives a command. As on a live cluster, one that is refused changes nothing and work goes on.
func (s *Simulation) operate(e *scenario.Event) error {
	if err := s.attempt(e); err != nil {
		s.refusals = append(s.refusals, e.Position.Errorf("the event at %v was refused: %w", e.At, err))
	}
	return nil
}

func (s *Simulation) attempt(e *scenario.Event) (err error) {
	switch {
	case e.Config != nil:
		return s.core.Configure(e.Config)
	case e.RemoveNode != "":
		s.host.RemoveNode(e.RemoveNode)
		return s.core.RemoveNode(e.RemoveNode)
	case e.DrainNode != nil:
		_, err = s.core.Drain(e.DrainNode.Name, e.DrainNode.Evict)
		return err
	case e.UndrainNode != "":
		return s.core.Undrain(e.UndrainNode)
	case e.Preempt != nil:
		_, err = s.core.Preempt(*e.Preempt)
		return err
	}
	name := cmp.Or(e.KillApp, e.FinishApp)
	if e.Ask != nil {
		name = e.Ask.App
	}
	app, err := s.core.App(name)
	switch {
	case err != nil:
		return err
	case e.KillApp != "":
		return s.core.Kill(app.ID, "killed by the scenario")
	case e.FinishApp != "":
		return s.core.Finish(app.ID, "")
	}
	return s.core.Allocate(app.ID, []core.Ask{{Request: model.Request{Name: e.Ask.Request, Count: int(e.Ask.Count)}}}, nil)
}
