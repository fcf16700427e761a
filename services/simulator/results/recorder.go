package results

import (
	"iter"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
)

// recorder keeps accounts as a run goes. A queue's account covers only its own
// applications until summarize adds up the tree.
type recorder struct {
	core          *core.Core
	now           time.Duration
	queues, users map[string]*account
	members       map[[2]string]*member
	// nodes has each node as it joined, and capacity what the nodes that have left offered.
	nodes    map[string]model.Event
	capacity work
	// belowSince has the queues and pools that are now below their guarantee while asking.
	belowSince map[[2]string]time.Duration
	// served has the applications that have started a container.
	served    map[model.AppID]bool
	transfers map[Transfer]int
	observed  int
	history   *History
	// gang is the latest start of a gang's member.
	gang *model.Container
	// origin and ofOrigin spare lookups for a run of events about one request.
	origin   *model.Origin
	ofOrigin *member
}

// member is a user in one leaf.
type member struct {
	queue, user *account
	waiting     spans
}

func (m *member) accounts() [2]*account { return [2]*account{m.queue, m.user} }

func (m *member) waited(wait, until time.Duration, count int) {
	m.waiting.add(until-wait, until)
	for _, a := range m.accounts() {
		a.waits.add(wait, count)
	}
}

func newRecorder(c *core.Core, history bool) *recorder {
	r := &recorder{
		core: c, queues: map[string]*account{}, users: map[string]*account{}, members: map[[2]string]*member{},
		nodes: map[string]model.Event{}, capacity: work{},
		belowSince: map[[2]string]time.Duration{}, transfers: map[Transfer]int{}, served: map[model.AppID]bool{},
	}
	if history {
		r.history = &History{Usage: map[Track][]Point{}, Preemptions: map[string][]time.Duration{}}
	}
	return r
}

func accountOf(accounts map[string]*account, name string) *account {
	if accounts[name] == nil {
		accounts[name] = newAccount()
	}
	return accounts[name]
}

func (r *recorder) member(queue, user string) *member {
	key := [2]string{queue, user}
	if r.members[key] == nil {
		r.members[key] = &member{queue: accountOf(r.queues, queue), user: accountOf(r.users, user)}
	}
	return r.members[key]
}

func (r *recorder) owner(c *model.Container) *member {
	if r.origin != c.Origin {
		r.origin, r.ofOrigin = c.Origin, r.member(c.Queue, c.User)
	}
	return r.ofOrigin
}

func (r *recorder) observe(step simulator.Step) error {
	for _, e := range step.Events {
		switch e.Type {
		case model.EventAllocate:
			if !r.joinsGang(e.Container) {
				r.served[e.Container.App] = true
				r.owner(e.Container).waited(e.Waited, step.Now, 1)
			}
		case model.EventRelease:
			r.release(e.Container, e.Outcome, step.Now)
		case model.EventObserve:
			r.observed++
		case model.EventNode:
			if _, known := r.nodes[e.Node.Name]; !known {
				r.nodes[e.Node.Name] = e
			}
		case model.EventNodeRemoved:
			r.closeNode(e.Node.Name, step.Now)
		}
	}
	if step.Settled {
		r.now = step.Now
		for _, standing := range r.core.ChangedStandings() {
			r.stand(standing, step.Now)
		}
	}
	return nil
}

// joinsGang reports whether a start belongs to a gang whose wait has been counted.
func (r *recorder) joinsGang(c *model.Container) bool {
	if r.gang != nil && r.gang.App == c.App && r.gang.Request == c.Request && r.gang.Started == c.Started {
		return true
	}
	if app, err := r.core.App(c.AppName); err == nil && isGang(app, c.Request) {
		r.gang = c
	}
	return false
}

func isGang(app *model.App, request string) bool {
	return slices.ContainsFunc(app.Spec.Requests, func(r model.Request) bool { return r.Gang && r.Name == request })
}

func (r *recorder) release(c *model.Container, outcome model.Outcome, now time.Duration) {
	ran, preempted := now-time.Duration(c.Started), outcome == model.OutcomePreempted
	for _, a := range r.owner(c).accounts() {
		a.used.add(c.Resources, ran)
		if preempted {
			a.preempted++
			a.lost.add(c.Resources, ran)
			a.lostSeconds += ran.Seconds()
		}
	}
	if !preempted {
		return
	}
	transfer := Transfer{From: c.Queue}
	if c.Warning != nil {
		transfer.To, transfer.Reason = c.Warning.ForQueue, string(c.Warning.Reason)
	}
	r.transfers[transfer]++
	if r.history != nil {
		r.history.Preemptions[c.Queue] = append(r.history.Preemptions[c.Queue], now)
	}
}

func (r *recorder) closeNode(name string, now time.Duration) {
	joined := r.nodes[name]
	r.capacity.add(joined.Node.Resources, now-time.Duration(joined.At))
	delete(r.nodes, name)
}

func (r *recorder) stand(s model.Standing, now time.Duration) {
	key := [2]string{s.Queue, s.Pool}
	since, was := r.belowSince[key]
	switch is := belowGuarantee(s); {
	case is && !was:
		r.belowSince[key] = now
	case was && !is:
		accountOf(r.queues, s.Queue).below.add(since, now)
		delete(r.belowSince, key)
	}
	if r.history != nil {
		r.history.record(s, now)
	}
}

// belowGuarantee judges a queue in the resource of which it asks for the most,
// relative to its guarantee: one that has all its GPUs is not short of idle cpu.
func belowGuarantee(s model.Standing) (below bool) {
	if s.Queue == config.RootName {
		return false
	}
	var most float64
	for _, guarantee := range s.Guarantee {
		if share := float64(s.Asked.Get(guarantee.Name)) / float64(guarantee.Value); guarantee.Value > 0 && share > most {
			most, below = share, s.Used.Get(guarantee.Name) < guarantee.Value
		}
	}
	return below
}

// closeApp counts an application, with what it still holds and still waits for.
func (r *recorder) closeApp(app model.AppStatus, end time.Duration) {
	m, unserved := r.member(app.Queue, app.Spec.User), 0
	if app.Running > 0 {
		for _, c := range r.core.Containers(app.ID) {
			r.release(c, "", end)
		}
	}
	// The core's clock is past the end if it went on waking to no effect.
	late := max(r.now-end, 0)
	for _, request := range app.Requests {
		if waited := request.Waited - late; request.Waited > 0 && waited >= 0 {
			count := request.Pending
			if isGang(app.App, request.Name) {
				count = 1
			}
			m.waited(waited, end, count)
			unserved += count
		}
	}
	// One that was ended before anything of it started has waited all its life.
	if app.State.Ended() && app.State != model.AppFinished && !r.served[app.ID] {
		m.waited(app.Ended.Sub(app.Submitted), time.Duration(app.Ended), 1)
	}
	for _, a := range m.accounts() {
		a.apps++
		a.stillWaiting += unserved
		if app.State == model.AppFinished {
			a.finishedApps++
		}
	}
}

// reject counts a refused application, which is in no queue but the whole cluster.
func (r *recorder) reject(user string) {
	for _, a := range r.member(config.RootName, user).accounts() {
		a.apps++
		a.rejectedApps++
	}
}

// lineage yields a queue's path and then those of its ancestors.
func lineage(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for path != "" && yield(path) {
			path = config.ParentPath(path)
		}
	}
}
