package core

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Check recomputes every total and index from the rows, and reports the
// differences. It takes time in proportion to the whole state, and is for tests.
func (c *Core) Check() error {
	c.settleAll()
	audit := &audit{Core: c, rows: c.Snapshot().Read(), sums: map[*ledger]*sums{}, zero: make(vec.Vec, c.kinds.width())}
	audit.sumContainers()
	audit.sumPlans()
	audit.checkApps()
	for _, p := range c.pools {
		audit.checkNodes(p)
		p.root.eachAccountUpwards(audit.checkAccount)
	}
	return errors.Join(audit.faults[:min(len(audit.faults), 5)]...)
}

type audit struct {
	*Core
	rows   store.Reader
	sums   map[*ledger]*sums
	tasks  map[*ask]model.IndexSet
	zero   vec.Vec
	faults []error
}

// sums are a ledger's totals as the rows give them.
type sums struct {
	used, leaving, reserved, claimed, asked, masters, mastersGoing vec.Vec
	running, holding, pending                                      int
}

func (au *audit) expect(holds bool, format string, args ...any) bool {
	if !holds {
		au.faults = append(au.faults, fmt.Errorf(format, args...))
	}
	return holds
}

func (au *audit) same(who, what string, got, want vec.Vec) {
	if !slices.Equal(got, want) {
		au.expect(false, "%s has %v %s; the rows give %v", who, got, what, want)
	}
}

func (au *audit) of(l *ledger) *sums {
	s := au.sums[l]
	if s == nil {
		s = new(sums)
		vec.Carve(au.kinds.width(), &s.used, &s.leaving, &s.reserved, &s.claimed, &s.asked, &s.masters, &s.mastersGoing)
		au.sums[l] = s
	}
	return s
}

// above visits the sums of the ask's accounts.
func (au *audit) above(k *ask, visit func(*sums)) {
	for a := k.account; a != nil; a = a.parent {
		visit(au.of(&a.ledger))
	}
}

func (au *audit) sumContainers() {
	au.tasks = map[*ask]model.IndexSet{}
	count := 0
	for row := range au.rows.Containers(0) {
		count++
		v, n := au.containers[row.ID], au.nodes[row.Node]
		if !au.expect(v != nil && v.row == row && v.node == n && n.containers[v.index] == v, "container %s is not linked to its row and node", row.ID) {
			continue
		}
		au.expect(!v.chosen, "container %s is left over from a search", row.ID)
		au.expect(row.Warning == nil || au.plans[row.Warning.Plan] == v.plan, "container %s is warned by no plan", row.ID)
		size, _ := au.kinds.vector(row.Resources)
		add := func(s *sums) {
			s.used.Add(size, 1)
			s.running, s.holding = s.running+1, s.holding+1
			if v.leaving() {
				s.leaving.Add(size, 1)
			}
			if row.Request == model.MasterRequest {
				s.masters.Add(size, 1)
				if v.leaving() {
					s.mastersGoing.Add(size, 1)
				}
			}
		}
		add(au.of(&n.ledger))
		if k := v.ask; au.expect((k == nil) == (row.Queue == ""), "container %s is in the wrong queue", row.ID) && k != nil {
			au.above(k, add)
			tasks := au.tasks[k]
			au.expect(tasks.Add(int(row.Task)), "task %d of %s runs twice", row.Task, row.AppName)
			au.tasks[k] = tasks
			au.expect(row.Stopping || !k.app.State.Ended(), "container %s outlives its application", row.ID)
			au.expect(v.leaving() || k.app.master == nil || k.app.runningMaster != nil || au.recovering(), "container %s has no master", row.ID)
		}
	}
	au.expect(count == len(au.containers), "%d containers have rows, of %d", count, len(au.containers))
}

func (au *audit) sumPlans() {
	count := 0
	for row := range au.rows.Plans() {
		count++
		pl := au.plans[row.ID]
		if !au.expect(pl != nil && slices.Equal(pl.row().Nodes, row.Nodes), "plan %s differs from its row", row.ID) {
			continue
		}
		staying := pl.remaining()
		au.expect(len(staying) == pl.staying, "plan %s counts %d victims, and has %d", pl.id, pl.staying, len(staying))
		k := pl.ask
		if k == nil {
			au.expect(pl.staying > 0, "plan %s has neither victims nor a beneficiary", pl.id)
			continue
		}
		au.expect(pl.staying > 0 || slices.Contains(k.account.pool.ripe, pl), "plan %s is ripe and not listed", pl.id)
		for _, name := range row.Nodes {
			au.of(&au.nodes[name].ledger).reserved.Add(k.size, 1)
			au.above(k, func(s *sums) {
				s.reserved.Add(k.size, 1)
				s.holding++
			})
		}
		for _, stake := range pl.stakes {
			au.sumStake(pl, stake, staying)
		}
	}
	au.expect(count == len(au.plans), "%d plans have rows, of %d", count, len(au.plans))
}

func (au *audit) sumStake(pl *plan, s stake, staying []*container) {
	lacks := make(vec.Vec, au.kinds.width())
	for _, sp := range pl.spots {
		if s.node == nil || s.node == sp.node {
			lacks.Add(pl.ask.size, sp.count)
		}
	}
	for _, v := range staying {
		if s.covers(v) {
			lacks.Add(au.sizeOf(v), -1)
		}
	}
	for r, amount := range lacks {
		au.of(s.ledger()).claimed[r] += max(amount, 0)
	}
}

func (au *audit) checkApps() {
	counts, live := map[*appCounts]appCounts{}, 0
	for row := range au.rows.Apps(0) {
		a := au.apps[row.ID]
		if a == nil {
			au.expect(row.State.Ended(), "application %s is live and unknown", row.Spec.Name)
			continue
		}
		live++
		au.expect(a.row == row && a.State == row.State && a.Spec == row.Spec, "application %s differs from its row", row.Spec.Name)
		au.expect(!a.State.Ended() || a.running > 0, "application %s was not retired", row.Spec.Name)
		au.expect(a.dormant || a.State.Ended() || a.admitted != (a.turn.In() != nil), "application %s is neither admitted nor waiting to be", row.Spec.Name)
		for _, limit := range au.appLimits(a) {
			sum := counts[limit.appCounts]
			sum.apps++
			sum.admitted += max(sign(a.admitted), 0)
			sum.runningApps += max(sign(a.State == model.AppRunning), 0)
			sum.waitingApps += max(sign(a.State == model.AppWaiting), 0)
			counts[limit.appCounts] = sum
		}
		for _, k := range a.asks() {
			au.checkAsk(k, row)
		}
	}
	au.expect(live == len(au.apps), "%d applications have rows, of %d", live, len(au.apps))
	for q := range au.root.walk() {
		if _, counted := counts[&q.appCounts]; !counted {
			counts[&q.appCounts] = appCounts{}
		}
	}
	for got, want := range counts {
		want.blocked = got.blocked
		au.expect(*got == want, "applications are counted as %+v, and are %+v", *got, want)
	}
}

func (au *audit) checkAsk(k *ask, row *model.App) {
	name := row.Spec.Name + "/" + k.request.Name
	taken := slices.Clone(au.tasks[k])
	au.expect(taken.Len() == k.running, "%s counts %d running, and has %d", name, k.running, taken.Len())
	if !k.isMaster {
		progress := row.Progress[k.index]
		au.expect(slices.Equal(progress.Finished, k.finished) && k.finishedCount == k.finished.Len() && maps.Equal(progress.Failures, k.failures),
			"the progress of %s differs from its row", name)
		for _, r := range progress.Finished {
			for task := r.From; task < r.To; task++ {
				taken.Add(task)
			}
		}
	}
	for task := range k.backoffs {
		au.expect(taken.Add(task), "task %d of %s backs off though it has run", task, name)
	}
	au.expect(slices.Equal(taken, k.taken) && taken.Len() == k.takenCount, "%s has taken %v, and counts %v", name, taken, k.taken)
	// A timer that is due has yet to bring the ask into line.
	if cause, _ := au.holdup(k); cause != "" || row.State.Ended() {
		au.expect(k.lined+k.planned == 0, "%s is in line despite %q", name, cause)
	} else if !k.wake.isSet() || k.wake.at > au.now {
		au.expect(k.lined+k.planned == k.unstarted(), "%s has %d lined and %d planned, of %d", name, k.lined, k.planned, k.unstarted())
	}
	au.expect(k.lined == 0 || k.shape.lined[k.linedIndex] == k, "%s is not listed under its shape", name)
	au.above(k, func(s *sums) {
		s.asked.Add(k.size, k.lined)
		s.pending += k.pending
	})
}

func (au *audit) checkLedger(name string, l *ledger) *sums {
	s := au.of(l)
	au.same(name, "used", l.used, s.used)
	au.same(name, "leaving", l.leaving, s.leaving)
	au.same(name, "reserved", l.reserved, s.reserved)
	if l.claimed != nil {
		au.same(name, "claimed", l.claimed, s.claimed)
	}
	au.same(name, "left over from a search", l.trial, au.zero)
	return s
}

func (au *audit) checkNodes(p *pool) {
	capacity := make(vec.Vec, au.kinds.width())
	for _, n := range p.nodes {
		name := "node " + n.row.Name
		au.expect(au.rows.Node(n.row.Name) == n.row, "%s differs from its row", name)
		au.expect(au.checkLedger(name, &n.ledger).running == len(n.containers), "%s lists containers that have no row", name)
		if size, _ := au.kinds.vector(n.row.Resources); !n.row.Draining {
			capacity.Add(size, 1)
		}
		for r, free := range n.free {
			future := n.room(r, promised, nil)
			if n.openingPlace != 0 {
				au.expect(p.opening.room(n.openingPlace-1, len(n.free))[r] == future, "%s is listed as opening with the wrong room", name)
			} else {
				au.expect(future <= n.room(r, present, nil), "%s is opening, and not listed", name)
			}
			au.expect(free == max(n.room(r, present, nil), 0)*int64(max(sign(n.usable()), 0)), "%s is indexed with %v free", name, n.free)
		}
	}
	au.expect(slices.Equal(capacity, p.capacity), "pool %s has capacity %v; the rows give %v", p.name, p.capacity, capacity)
	for _, s := range p.shapeList {
		places, fitting, found := 0, 0, 0
		for _, n := range p.nodes {
			if s.selector.matchesLabels(n) && !n.row.Draining && !s.key.unknown {
				places, fitting = places+n.limit.Holds(s.size), fitting+n.free.Holds(s.size)
			}
		}
		p.searchNodes(s.selector, s.size, func(n *node) bool {
			found += n.free.Holds(s.size)
			return false
		})
		au.expect(places == s.places, "shape %v has %d places; the rows give %d", s.size, s.places, places)
		au.expect(s.key.unknown || found == fitting, "the index finds room for %d of %v; the nodes have %d", found, s.size, fitting)
		au.expect(!s.full || fitting < s.members || len(p.freed) > 0, "shape %v is shut, and fits", s.size)
	}
}

func (au *audit) checkAccount(a *account) {
	name := "the account of " + a.queue.path
	if a.level == appLevel {
		name += " for " + a.app.Spec.Name
	}
	s := au.checkLedger(name, &a.ledger)
	au.same(name, "asked", a.asked, s.asked)
	au.same(name, "held by masters", a.mastersUsed, s.masters)
	if a.level == userLevel || a.isLeaf() {
		au.same(name, "held by masters that are leaving", a.mastersGoing, s.mastersGoing)
	}
	au.expect(a.running == s.running && a.pending == s.pending && a.masterCount+a.taskCount == s.holding, "%s miscounts its containers", name)
	if a.parent == nil || !au.expect((a.place.In() != nil) == (s.asked.Kinds() != 0), "%s is in line without cause, or missing from it", name) || a.place.In() == nil {
		return
	}
	var want rank.Mask
	want.Assign(a.place.Mask())
	key := *a.place.Key()
	moving := a.level == userLevel && a.queue.hasMovingFloor()
	au.expect(moving || key.Ranks == au.key(a).Ranks, "%s is in line at %v, and belongs at %v", name, key, au.key(a))
	au.expect(!want.Assign(a.waitingSlots()), "%s shows the wrong shapes to the line", name)
}
