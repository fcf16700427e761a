package state

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Configure applies a validated configuration, or refuses it whole. If it
// changes which resources count or are devices, the caller then loads the rows afresh.
func (s *State) Configure(cfg *config.Config) error {
	if err := checkKept(s.Root, &cfg.Root); err != nil {
		return err
	}
	s.Config, s.out.Durable.Config = cfg, cfg
	s.Rows.Put(cfg)
	for _, p := range s.Pools {
		p.reconfigured = true
		p.Changed(LimitsChanged)
	}
	s.reshapeTree(s.Root, &cfg.Root)
	s.Inputs++
	s.AppLimitsVersion++
	s.Emit(model.Event{Type: model.EventConfig})
	for _, a := range s.AppsByAge() {
		a.noteLimits()
		a.watchLifetime()
	}
	s.Settle()
	return nil
}

// successor returns the settings that an existing child has under its parent's
// new ones, or nil if they have no place for it.
func successor(child *Queue, parent *config.Queue, configured map[string]*config.Queue) (settings *config.Queue, dynamic bool) {
	if settings := configured[child.name]; settings != nil {
		return settings, false
	}
	// A configured leaf that is left out lives on under a template while it has work.
	if t := parent.Template; t != nil && (child.Dynamic || child.Apps > 0) && (child.Leaf || t.Template != nil) {
		return t, true
	}
	return nil, false
}

func childrenByName(settings *config.Queue) map[string]*config.Queue {
	children := make(map[string]*config.Queue, len(settings.Queues))
	for _, child := range settings.Queues {
		children[child.Name] = child
	}
	return children
}

// checkKept refuses settings under which an application would lose its leaf.
func checkKept(q *Queue, settings *config.Queue) error {
	configured := childrenByName(settings)
	for _, child := range q.Children {
		if child.Apps == 0 {
			continue
		}
		next, dynamic := successor(child, settings, configured)
		switch {
		case next == nil:
			return model.Refuse(model.ErrConflict, "%s still has %s and cannot be removed; set stopped: true and let it drain first", child.Path, plural.Of(child.Apps, "application"))
		case child.Leaf && !dynamic && next.IsParent():
			return model.Refuse(model.ErrConflict, "%s still has %s and cannot become a parent; set stopped: true and let it drain first", child.Path, plural.Of(child.Apps, "application"))
		}
		if err := checkKept(child, next); err != nil {
			return err
		}
	}
	return nil
}

// reshapeTree gives q new settings, and adds and removes queues below it to match.
func (s *State) reshapeTree(q *Queue, settings *config.Queue) {
	q.apply(settings)
	configured := childrenByName(settings)
	var dynamic []*Queue
	for _, child := range slices.Clone(q.Children) {
		next, isDynamic := successor(child, settings, configured)
		if next == nil {
			s.removeBranch(child)
			continue
		}
		if isDynamic != child.Dynamic {
			if child.Dynamic = isDynamic; isDynamic {
				s.saveDynamic(child)
			} else {
				s.forgetDynamic(child.Path)
			}
		}
		if isDynamic {
			dynamic = append(dynamic, child)
			s.reshapeTree(child, next)
		}
	}
	children := make([]*Queue, 0, len(settings.Queues)+len(dynamic))
	for i, next := range settings.Queues {
		child := s.Queues[q.Path+"."+next.Name]
		if child == nil {
			child = newQueue(q, next.Name, next, false)
			s.attach(child, s.lastSerial+1)
		}
		s.reshapeTree(child, next)
		child.Serial, child.Leaf, children = uint64(i), !next.IsParent(), append(children, child)
	}
	slices.SortFunc(dynamic, func(a, b *Queue) int { return int(a.Serial) - int(b.Serial) })
	q.Children, q.DynamicChildren = slices.Concat(children, dynamic), len(dynamic)
	s.timers.Cancel(&q.idle)
	s.watchIdle(q)
}

func (s *State) removeBranch(q *Queue) {
	for len(q.Children) > 0 {
		s.removeBranch(q.Children[len(q.Children)-1])
	}
	s.detach(q)
}
