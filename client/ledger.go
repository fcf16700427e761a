package client

import (
	"maps"

	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// ledger is what a framework has been told. It turns Allocate's replies into
// news, so that a snapshot repeats nothing and leaves nothing out.
type ledger struct {
	running map[string]*heddlev1.Container
	// finished counts each request's tasks.
	finished map[string]int32
	// unconfirmed are running containers that the latest snapshot has yet to mention.
	unconfirmed map[string]*heddlev1.Container
	// released are running containers that were released. A leader may die before
	// their agents hear of it, so those that a snapshot mentions go into repeat.
	released map[string]manner
	repeat   releases
}

// manner is what a framework says of a container in releasing it.
type manner int

const (
	plainly manner = iota + 1
	asSucceeded
	asFailed
)

// releases has container ids.
type releases map[manner][]string

func (r releases) putIn(call *heddlev1.AllocateRequest) {
	call.Release, call.Succeeded, call.Failed = r[plainly], r[asSucceeded], r[asFailed]
}

func newLedger(app *heddlev1.Application) ledger {
	l := ledger{running: map[string]*heddlev1.Container{}, finished: map[string]int32{}, released: map[string]manner{}}
	l.count(app)
	return l
}

func (l *ledger) count(app *heddlev1.Application) {
	for _, r := range app.GetRequests() {
		l.finished[r.GetName()] = r.GetFinished()
	}
}

func (l *ledger) markReleased(how manner, ids []string) {
	for _, id := range ids {
		if l.running[id] != nil && l.released[id] <= plainly { // the first verdict stands
			l.released[id] = how
		}
	}
}

func (l *ledger) apply(reply *heddlev1.AllocateResponse) *Update {
	u := &Update{Application: reply.GetApplication(), Headroom: reply.GetHeadroom()}
	l.repeat = releases{}
	if reply.GetSnapshot() {
		l.unconfirmed = maps.Clone(l.running)
	}
	for _, c := range reply.GetGranted() {
		l.grant(u, c)
	}
	for _, c := range reply.GetWarned() {
		l.warn(u, c)
	}
	for _, id := range reply.GetReprieved() {
		l.reprieve(u, id)
	}
	for _, c := range reply.GetExited() {
		l.exit(u, c)
	}
	if reply.GetSnapshot() || !reply.GetMore() {
		l.count(u.Application)
	}
	// A new leader learns what is running as the agents report, so absence proves nothing until it has recovered.
	if !reply.GetMore() && u.Application.GetWaitingFor() != heddlev1.WaitCause_WAIT_CAUSE_RECOVERY {
		for _, c := range oldestFirst(maps.Values(l.unconfirmed)) {
			gone := proto.CloneOf(c)
			gone.State = heddlev1.ContainerState_CONTAINER_STATE_ENDED
			l.exit(u, gone)
		}
	}
	return u
}

func (l *ledger) grant(u *Update, c *heddlev1.Container) {
	id := c.GetId()
	if l.running[id] == nil {
		l.running[id] = withoutWarning(c)
		u.Granted = append(u.Granted, c)
	}
	delete(l.unconfirmed, id)
	if how, released := l.released[id]; released {
		l.repeat[how] = append(l.repeat[how], id)
	}
	if c.GetWarning() != nil {
		l.warn(u, c)
	} else {
		l.reprieve(u, id)
	}
}

func (l *ledger) warn(u *Update, c *heddlev1.Container) {
	known := l.running[c.GetId()]
	if known == nil {
		return
	}
	if known.GetWarning() == nil || known.GetWarning().GetPlan() != c.GetWarning().GetPlan() {
		u.Warned = append(u.Warned, c)
	}
	l.running[c.GetId()] = c
}

func (l *ledger) reprieve(u *Update, id string) {
	if c := l.running[id]; c.GetWarning() != nil {
		l.running[id] = withoutWarning(c)
		u.Reprieved = append(u.Reprieved, l.running[id])
	}
}

func (l *ledger) exit(u *Update, c *heddlev1.Container) {
	if c.GetOutcome() == heddlev1.Outcome_OUTCOME_FINISHED {
		l.finished[c.GetRequest()]++
	}
	id := c.GetId()
	if l.running[id] != nil {
		u.Exited = append(u.Exited, c)
	}
	delete(l.running, id)
	delete(l.unconfirmed, id)
	delete(l.released, id)
}

func withoutWarning(c *heddlev1.Container) *heddlev1.Container {
	if c.GetWarning() == nil {
		return c
	}
	c = proto.CloneOf(c)
	c.Warning, c.State = nil, heddlev1.ContainerState_CONTAINER_STATE_RUNNING
	return c
}
