package explain

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/outlook"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Surveys and searches are the dear part, so an application with very many requests gets them for the first few.
const requestsInDepth = 8

// App says why an application waits, and what it has lost. It is nil for one that has ended and has no containers left.
// Recovery is when a restart stops waiting for nodes.
func App(a *state.App, status model.AppStatus, recovery model.Time) model.Explanation {
	explanation := model.Explanation{App: status}
	if a != nil {
		for r := range a.AllRequests() {
			if r.Pending() > 0 {
				w := waiter{Unit: r.Unit, Pool: r.Unit.Account.Pool, request: r, recovery: recovery}
				w.explain(len(explanation.Waits) < requestsInDepth)
				explanation.Waits, explanation.Lines = append(explanation.Waits, w.Wait), append(explanation.Lines, w.Text)
			}
		}
	}
	if len(explanation.Waits) == 0 {
		explanation.Lines = append(explanation.Lines, describeState(status))
	}
	explanation.Lines = append(explanation.Lines, describeWaited(status)...)
	if a != nil {
		explanation.Lines = append(explanation.Lines, describeWarnings(a)...)
	}
	explanation.Lines = append(explanation.Lines, describeLosses(status.App)...)
	return explanation
}

// waiter is one request that waits, with what has been found out about it.
type waiter struct {
	model.Wait
	Unit     *state.Unit
	Pool     *state.Pool
	request  *state.Request
	recovery model.Time
	obstacle state.Obstacle
	// closest is the node that comes closest to having room.
	closest *state.Node
	// planned is set if its expected start is that of a plan which is yet to be made.
	planned bool
}

func (w *waiter) explain(inDepth bool) {
	u := w.Unit
	w.Request, w.Waiting = w.request.Spec.Name, w.request.Pending()
	if w.Cause, w.obstacle = Cause(u); w.obstacle.At != nil {
		w.Limit = w.limit()
	}
	blocked := u.Lined > 0 && (w.Cause == model.CauseRoom || w.obstacle.Ledger != nil)
	if inDepth && w.Cause != model.CauseRecovery {
		if w.Cause == model.CauseRoom || w.Cause == model.CauseNoMatchingNode {
			w.survey()
		}
		if w.Place = placeInLine(u); u.Planned > 0 || blocked {
			entitle.Update(w.Pool, state.Showing)
			w.Preemption = w.describePreemption()
		}
		w.expect(blocked)
	}
	w.Text = w.describe()
}

// expect sets the expected start, where something says when: a reservation, a timer, or for the first in line the time limits of what runs.
func (w *waiter) expect(blocked bool) {
	u := w.Unit
	switch {
	case w.ExpectedStart != 0:
	case u.Planned > 0:
		w.ExpectedStart = u.Plans[0].Start
	case u.Kept != nil && u.Lined > 0:
		w.ExpectedStart = u.Kept.Start
	case blocked && w.Pool.Root.Front() == u:
		found, ok := new(outlook.Search).Of(u, state.Never)
		if ok && !slices.ContainsFunc(found.Awaited, func(c *state.Container) bool { return c.Row.TimeLimit == 0 }) {
			w.ExpectedStart = found.Start
		}
	}
}

func (w *waiter) limit() *model.Limit {
	o := w.obstacle
	limit := &model.Limit{Queue: o.At.Queue.Path, Needed: 1}
	if o.At.Level == state.UserLevel {
		limit.User = o.At.User.Name
	}
	switch {
	case o.Cause == model.CauseAppLimit:
		reached, _ := w.Unit.App.ReachedLimit()
		if limit.Used, limit.Max = int64(reached.Admitted), int64(*reached.Most); reached.Queue == nil {
			limit.Queue = ""
		}
	case o.Ledger == nil:
		held, most := o.At.Tiny()
		limit.Used, limit.Max = int64(held), int64(most)
	default:
		r := o.Short.First()
		limit.Resource, limit.Used, limit.Needed, limit.Max = w.Pool.Catalog.Names[r], o.Ledger.Used[r], w.Unit.Shape.Total[r], o.At.Max[r]
		if o.Cause == model.CauseMasterLimit {
			limit.Used, limit.Max = o.Ledger.Used[r]+o.Ledger.Reserved[r], o.Ledger.Limit[r]
		}
	}
	return limit
}

// survey counts the nodes by the first reason that each cannot take one of the request's containers.
func (w *waiter) survey() {
	p, r, view := w.Pool, w.request, w.Unit.View()
	w.Nodes = &model.NodeSurvey{OtherPool: len(p.Nodes) - len(p.NodeList)}
	if r.Spec.Pool != p.Name {
		w.Nodes.OtherPool = len(p.Nodes)
		return
	}
	_, known := p.Catalog.Vector(r.Spec.Resources)
	best := -1.0
	for _, n := range p.NodeList {
		switch {
		case !r.Selector.Matches(n.Type):
			w.Nodes.Unmatched++
			continue
		case !known || !n.Limit.Covers(r.Size):
			w.Nodes.TooSmall++
			continue
		case !n.Usable():
			w.Nodes.Unavailable++
			continue
		case n.Short(r.Size, view) == 0:
			w.Nodes.Fit++
		case n.Unused().Covers(r.Size):
			w.Nodes.Reserved++
		default:
			w.Nodes.Full++
		}
		// The closest node has the most of the kind that it lacks most; a little of the rest breaks ties.
		least, sum, unused := 1.0, 0.0, n.Unused()
		for k := range r.Kinds.All() {
			part := min(float64(unused[k])/float64(r.Size[k]), 1)
			least, sum = min(least, part), sum+part
		}
		if score := least + sum/1000; score > best {
			w.closest, best = n, score
		}
	}
	if w.closest != nil {
		w.Nodes.LargestGap, w.Nodes.GapNode = p.Catalog.List(w.closest.Unused()), w.closest.Row.Name
	}
}

// placesCounted bounds the count of a place in line.
const placesCounted = 10_000

// placeInLine counts the applications of the unit's leaf that are ahead of it
// now, and adds one. It is 0 for a unit that is in no line.
func placeInLine(u *state.Unit) (place int) {
	if u.Lined == 0 {
		return 0
	}
	mine := u.Account.Parent
	for user := range mine.Parent.Line() {
		// Within minUserPercent the line goes by application. Otherwise users take turns.
		byApp := user == mine || (user.Precedence(user.Front()) == state.Guaranteed && mine.Precedence(mine.Front()) == state.Guaranteed)
		if !byApp && user.Precedes(mine) {
			place++
		}
		for app := range user.Line() {
			if !byApp || !app.Precedes(u.Account) || place >= placesCounted {
				break
			}
			place++
		}
	}
	return place + 1
}
