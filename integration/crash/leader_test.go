package crash

import (
	"context"
	"errors"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// leader is one life of the scheduler. It does the duties of a driver that the
// core's documentation lists, each as a step of its own.
type leader struct {
	*world
	core    *core.Core
	journal *journal.Journal

	// A reply moves down these three lists.
	applied     []reply
	unpersisted []batch
	waiting     []reply

	unsent []model.Order
	// persisted are the rows as of the last Append, and appended its number.
	persisted *store.Snapshot
	appended  uint64
	// streams has each agent's latest stream, and silentSince the time that one broke.
	streams     map[*agent]*stream
	silentSince map[*agent]model.Time
	attempts    map[*agent]int
	// counted are the tasks that are finished as far as this leader knows.
	counted map[task]bool
	// launch has the members so far of a gang that is starting.
	launch []*model.Container
}

// batch is the outcome of one Flush.
type batch struct {
	changes model.Durable
	rows    *store.Snapshot
	replies []reply
}

// reply is an acknowledgement that waits for the journal.
type reply struct {
	seq     uint64
	dormant model.AppID
	// An agent waits out a failure of the journal, which fails a user's call.
	toAgent bool
	send    func()
}

func (w *world) restart() {
	if w.leader != nil {
		return
	}
	j, state, err := journal.Open(context.Background(), &w.disk)
	if errors.Is(err, journal.ErrFull) {
		return
	}
	w.must(err)
	w.note("epoch %d starts", state.Epoch)
	w.checkLoaded(state)
	l := &leader{
		world: w, journal: j, counted: finishedTasks(state.Apps),
		streams: map[*agent]*stream{}, silentSince: map[*agent]model.Time{}, attempts: map[*agent]int{},
	}
	for _, a := range w.agents {
		for _, node := range a.nodes {
			if !slices.ContainsFunc(state.Nodes, func(n *model.Node) bool { return n.Name == node.Name }) {
				w.giveUp(node.Name)
			}
		}
	}
	if w.flaw == forgetsRoster {
		state.Nodes = nil
	}
	options := core.Options{Epoch: state.Epoch, RecoveryTimeout: nodeTimeout}
	if state.Config == nil {
		l.core = core.New(w.randomConfig(), options, w.now)
		j.Append(model.Durable{Config: l.core.Config()})
	} else {
		l.core, err = core.Restore(state.Durable, options, w.now)
		w.must(err)
	}
	w.leader = l
	l.flush()
	l.persist()
}

func (l *leader) crash() {
	durable, _ := l.journal.Progress()
	cluster := l.core.Cluster()
	l.reached("crash before persist", slices.ContainsFunc(l.unpersisted, func(b batch) bool { return !b.changes.Empty() }))
	l.reached("crash before send", len(l.unsent) > 0)
	l.reached("crash before commit", durable < l.appended)
	l.reached("crash before acknowledge", len(l.waiting) > 0 && l.waiting[0].seq <= durable)
	l.reached("crash in a grace period", cluster.Plans > 0)
	l.reached("crash in recovery", cluster.Recovering)
	l.note("crash")
	l.leader = nil
}

// tick gives up the nodes that have been silent for too long.
func (l *leader) tick() {
	l.core.Advance(l.now)
	for _, a := range l.agents {
		if since, silent := l.silentSince[a]; silent && l.now.Sub(since) > nodeTimeout {
			delete(l.silentSince, a)
			for _, node := range a.nodes {
				l.must(l.core.RemoveNode(node.Name))
			}
		}
	}
}

func (l *leader) decide() {
	budget := 1000
	if !l.calm {
		budget = 1 + l.random.IntN(12)
	}
	l.core.Schedule(budget)
	l.flush()
}

func (l *leader) flush() {
	out := l.core.Flush()
	if len(out.Events) > 0 || l.persisted == nil || !out.Durable.Empty() {
		l.must(l.core.Check())
	}
	for _, event := range out.Events {
		l.checkEvent(event)
	}
	l.require(l.launch == nil, "a gang launches in part")
	l.unsent = append(l.unsent, out.Orders...)
	if len(out.Withheld) > 0 {
		l.applied = append(l.applied, reply{toAgent: true, send: func() { l.core.Launch(out.Withheld) }})
	}
	l.unpersisted = append(l.unpersisted, batch{out.Durable, l.core.Snapshot(), l.applied})
	l.applied = nil
}

func (l *leader) persist() {
	for _, b := range l.unpersisted {
		l.appended, l.persisted = l.journal.Append(b.changes), b.rows
		for _, r := range b.replies {
			r.seq = l.appended
			l.waiting = append(l.waiting, r)
		}
	}
	l.unpersisted = nil
}

// send passes on some of the orders, so that a crash can split a plan or a gang.
func (l *leader) send() {
	count := len(l.unsent)
	if !l.calm && l.oneIn(3) {
		count = l.random.IntN(count + 1)
	}
	for _, order := range l.unsent[:count] {
		a := l.agentOf(order.Container.Node)
		if order.Type == model.OrderLaunch {
			l.checkOnce(order.Container)
		}
		if order.Type == model.OrderStop {
			l.excused[order.Container.ID] = true
		}
		if s := l.streams[a]; s != nil {
			sent := l.now
			s.sendDown(func() { a.obey(order, sent) })
		}
	}
	l.unsent = l.unsent[count:]
}

func (l *leader) commit() {
	if l.journal.Commit(context.Background()) == nil {
		return
	}
	l.flush()
	l.persist()
	l.acknowledge()
	l.waiting = slices.DeleteFunc(l.waiting, func(r reply) bool {
		if r.dormant != 0 {
			l.core.Discard(r.dormant)
		}
		return !r.toAgent
	})
}

func (l *leader) acknowledge() {
	durable, _ := l.journal.Progress()
	for len(l.waiting) > 0 && (l.waiting[0].seq <= durable || l.flaw == acknowledgesEarly) {
		r := l.waiting[0]
		l.waiting = l.waiting[1:]
		if r.dormant != 0 {
			l.core.Activate(r.dormant)
		}
		r.send()
	}
}

// join takes an agent's inventory, and binds its new stream in the same step.
func (l *leader) join(a *agent, s *stream, stock []inventory) {
	if s.attempt < l.attempts[a] {
		return // A newer stream has overtaken it.
	}
	l.attempts[a] = s.attempt
	l.flush()
	l.unsent = slices.DeleteFunc(l.unsent, func(o model.Order) bool { return l.agentOf(o.Container.Node) == a })
	l.streams[a] = s
	delete(l.silentSince, a)
	for _, node := range stock {
		if l.flaw == hidesInventory {
			node.running = nil
		}
		l.note("%s reports %d running, %d exits", node.spec.Name, len(node.running), len(node.exits))
		l.must(l.core.ReportNode(node.spec, node.running, node.exits))
		for _, exit := range node.exits {
			l.acknowledgeExit(a, s, exit)
		}
	}
}

func (l *leader) exited(a *agent, s *stream, node string, exit core.Exit) {
	if l.streams[a] == s {
		l.note("%s reports %s %s", node, exit.ID, exit.Outcome)
		l.core.Exited(node, exit)
		l.acknowledgeExit(a, s, exit)
	}
}

func (l *leader) acknowledgeExit(a *agent, s *stream, exit core.Exit) {
	// A request from an Allocate that was never acknowledged may be lost, and its tasks with it.
	app, ok := l.core.AppStatus(exit.App)
	asked := !ok || slices.ContainsFunc(app.Spec.Requests, func(r model.Request) bool { return r.Name == exit.Request })
	t := task{exit.App, exit.Request, exit.Task}
	final := l.gangOf(t)
	switch {
	case exit.Outcome != model.OutcomeFinished || !asked:
		final = nil
	case final == nil:
		final = []task{t}
	case !ok || !all(final, finishedTasks([]*model.App{app.App})):
		final = nil
	}
	l.applied = append(l.applied, reply{toAgent: true, send: func() {
		for _, t := range final {
			l.acknowledgedTasks[t] = true
		}
		s.sendDown(func() { a.host.Acknowledge(uint64(exit.ID)) })
	}})
}

// hangUp is the leader's noticing that a stream has broken.
func (l *leader) hangUp(a *agent, s *stream) {
	if l.streams[a] != s {
		return
	}
	delete(l.streams, a)
	l.silentSince[a] = l.now
	for _, node := range a.nodes {
		l.core.Disconnect(node.Name)
	}
}
