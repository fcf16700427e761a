package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Check recomputes every total and index from the rows, and reports the
// differences. It takes time in proportion to the whole state, and is for tests.
func (s *State) Check() error {
	au := &audit{State: s, rows: s.WholeSnapshot().Read(), sums: map[*Ledger]*sums{}, tasks: map[*Request]model.IndexSet{}}
	au.sumContainers()
	au.sumPlans()
	au.checkApps()
	au.checkDependents()
	for _, p := range s.Pools {
		au.checkNodes(p)
		au.checkLists(p)
		for _, a := range p.Accounts {
			au.checkAccount(a)
		}
	}
	slices.Sort(au.faults)
	if len(au.faults) > 0 {
		return errors.New(strings.Join(au.faults[:min(len(au.faults), 5)], "\n"))
	}
	return nil
}

type audit struct {
	*State
	rows   store.Reader
	sums   map[*Ledger]*sums
	tasks  map[*Request]model.IndexSet
	faults []string
}

// sums are a ledger's totals as the rows give them.
type sums struct {
	used, leaving, reserved, earmarked, asked vec.Vec
	running, held, pending                    int
}

func (au *audit) expect(holds bool, format string, args ...any) bool {
	if !holds {
		au.faults = append(au.faults, fmt.Sprintf(format, args...))
	}
	return holds
}

func (au *audit) same(who, what string, got, want vec.Vec) {
	if got != nil && !slices.Equal(got, want) {
		au.expect(false, "%s has %v %s; the rows give %v", who, got, what, want)
	}
}

func (au *audit) of(l *Ledger) *sums {
	s := au.sums[l]
	if s == nil {
		s = new(sums)
		vec.Carve(len(l.Used), &s.used, &s.leaving, &s.reserved, &s.earmarked, &s.asked)
		au.sums[l] = s
	}
	return s
}

// above visits the sums of the ledgers of the unit's accounts.
func (au *audit) above(u *Unit, visit func(*sums)) {
	for a := u.Account; a != nil; a = a.Parent {
		visit(au.of(&a.Ledger))
	}
	if u.Master {
		visit(au.of(&u.Account.Parent.masters))
		visit(au.of(&u.Leaf.masters))
	}
}

func (au *audit) sumContainers() {
	rows := 0
	for row := range au.rows.Containers(0) {
		rows++
		c, n := au.Containers.Get(row.ID), au.Nodes[row.Node]
		if !au.expect(c != nil && c.Row == row && c.Node == n && bag.Has(n.Containers, c, c.onNode), "container %s is not linked to its row and node", row.ID) {
			continue
		}
		leaving := row.Warning != nil || row.Stopping
		au.expect(c.taken == 0 && c.Leaving == leaving, "container %s is left over from a trial, or differs from its row", row.ID)
		au.expect(row.Warning == nil || au.Plans[row.Warning.Plan] == c.Plan, "container %s is warned by no plan", row.ID)
		size, _ := au.Catalog.Vector(row.Resources)
		add := func(s *sums, size vec.Vec) {
			s.used.Add(size, 1)
			s.leaving.Add(size, count(leaving))
			s.running, s.held = s.running+1, s.held+1
		}
		add(au.of(&n.Ledger), n.footOf(size, row.Devices))
		if r := c.Request; au.expect((r == nil) == (row.Queue == ""), "container %s is in the wrong queue", row.ID) && r != nil {
			au.above(r.Unit, func(s *sums) { add(s, size) })
			tasks, app := au.tasks[r], r.Unit.App
			au.expect(row.Queue == app.Queue.Path && r.Unit.Account.Queue == app.Queue, "container %s is charged to another queue than its application", row.ID)
			au.expect(tasks.Add(int(row.Task)), "task %d of %s runs twice", row.Task, row.AppName)
			au.tasks[r] = tasks
			au.expect(row.Stopping || app.State == model.AppRunning, "container %s runs, and its application is %s", row.ID, app.State)
			au.expect(leaving || app.Master == nil || app.RunningMaster != nil || au.Recovering, "container %s has no master", row.ID)
		}
	}
	au.expect(rows == au.Containers.Len(), "%d containers have rows, of %d", rows, au.Containers.Len())
}

func (au *audit) sumPlans() {
	rows := 0
	for row := range au.rows.Plans() {
		rows++
		r := au.Plans[row.Plan]
		if !au.expect(r != nil && len(r.Spots) == len(row.Spots), "plan %s differs from its row", row.Plan) {
			continue
		}
		staying := slices.Collect(r.Remaining())
		au.expect(len(staying) == r.Staying, "plan %s counts %d victims, and has %d", r.ID, r.Staying, len(staying))
		if r.Unit == nil {
			au.expect(r.Staying > 0, "plan %s has neither victims nor a beneficiary", r.ID)
			continue
		}
		au.expect(r.Staying > 0 || slices.Contains(r.Unit.Account.Pool.ready, r) || (r.awaitsNode && (r.lacking(true) != nil || len(r.Unit.Account.Pool.touched) > 0)), "plan %s is ready and not listed", r.ID)
		afresh := &Reservation{Unit: r.Unit, Spots: au.spotsOf(row), plan: plan{ID: r.ID}}
		for _, spot := range afresh.Spots {
			au.of(&spot.Node.Ledger).reserved.Add(spot.Foot, spot.Count)
			au.above(r.Unit, func(s *sums) {
				s.reserved.Add(spot.Request.Size, spot.Count)
				s.held += spot.Count
			})
		}
		afresh.stake(slices.Values(staying))
		for _, s := range afresh.stakes {
			for k, amount := range s.lacks {
				au.of(s.ledger).earmarked[k] += max(amount, 0)
			}
		}
	}
	au.expect(rows == len(au.Plans), "%d plans have rows, of %d", rows, len(au.Plans))
}

func (au *audit) checkApps() {
	counts, live := map[*AppCounts]AppCounts{}, 0
	for q := range au.Root.Walk() {
		counts[&q.AppCounts] = AppCounts{}
	}
	for row := range au.rows.Apps(0) {
		a := au.Apps[row.ID]
		if a == nil {
			au.expect(row.State.Ended(), "application %s is live and unknown", row.Spec.Name)
			continue
		}
		live++
		au.expect(a.row == row && a.State == row.State && a.Spec == row.Spec, "application %s differs from its row", row.Spec.Name)
		au.expect(!a.State.Ended() || a.Running > 0, "application %s was not closed", row.Spec.Name)
		reserved := slices.ContainsFunc(a.Units, func(u *Unit) bool { return u.Planned > 0 || u.Kept != nil })
		for limit := range au.AppLimits(a.Queue, a.User) {
			sum := counts[limit.AppCounts]
			counts[limit.AppCounts] = AppCounts{
				Apps: sum.Apps + 1, Bytes: sum.Bytes + row.Spec.Bytes(), Admitted: sum.Admitted + count(a.State == model.AppRunning || reserved),
				WaitingApps: sum.WaitingApps + count(a.State == model.AppWaiting), RunningApps: sum.RunningApps + count(a.State == model.AppRunning),
			}
		}
		for _, u := range a.Units {
			au.checkUnit(u, row)
		}
	}
	for _, a := range au.Apps { // only now are the sums complete
		for _, account := range a.Accounts {
			au.checkAccount(account)
			au.checkAccount(account.Parent)
		}
	}
	au.expect(live == len(au.Apps), "%d applications have rows, of %d", live, len(au.Apps))
	for got, want := range counts {
		au.expect(*got == want, "applications are counted as %+v, and are %+v", *got, want)
	}
}

func (au *audit) checkDependents() {
	extra := 0
	for _, waiting := range au.dependents {
		extra += len(waiting)
	}
	for _, a := range au.Apps {
		if a.State.Ended() {
			continue
		}
		for _, id := range a.row.Awaits {
			extra--
			awaited := au.Apps[id]
			au.expect(au.dependents[id][a], "%s is not listed as waiting for %s", a.Spec.Name, id)
			au.expect(a.Dormant || (awaited != nil && !awaited.State.Ended()), "%s waits for %s, which has ended", a.Spec.Name, id)
		}
	}
	au.expect(extra == 0, "%d more dependencies are listed than the rows have", extra)
}

func (au *audit) checkUnit(u *Unit, row *model.App) {
	name, pending, unstarted := row.Spec.Name+"/"+u.Requests[0].Spec.Name, 0, 0
	for _, r := range u.Requests {
		pending, unstarted = pending+r.Pending(), unstarted+r.unstarted()
		taken := slices.Clone(au.tasks[r])
		au.expect(taken.Len() == r.Running && len(slices.Collect(r.Containers())) == r.Running, "%s counts %d running, and has %d", name, r.Running, taken.Len())
		if _, lost := r.LostTask(); lost {
			au.expect(au.Recovering || row.State.Ended(), "a task of %s would run twice", name)
		}
		if !u.Master {
			progress := row.Progress[r.Index]
			au.expect(slices.Equal(progress.Finished, r.progress.Finished) && r.Finished == progress.Finished.Len() && maps.Equal(progress.Failures.Map(), r.progress.Failures.Map()),
				"the progress of %s differs from its row", name)
			for _, span := range progress.Finished {
				for task := span.From; task < span.To; task++ {
					taken.Add(task)
				}
			}
		}
		for task := range r.backoffs {
			au.expect(taken.Add(task), "task %d of %s backs off though it has run", task, name)
		}
		au.expect(slices.Equal(taken, r.taken) && taken.Len() == r.takenCount, "%s has taken %v, and counts %v", name, taken, r.taken)
	}
	// A timer that is due, or a change of limits, has yet to bring the unit into line.
	if wakeAt, set := au.timers.At(&u.wake); (!set || wakeAt > au.Now) && !slices.ContainsFunc(u.App.Accounts, unsettled) && pending > 0 {
		cause, _ := u.Holdup()
		au.expect((u.Lined+u.Planned)*u.Shape.Members == unstarted*count(cause == ""), "%s has %d lined and %d planned, of %d, and is held up by %q", name, u.Lined, u.Planned, unstarted, cause)
	}
	au.expect(u.Lined == 0 || bag.Has(u.Shape.slot.units, u, u.inSlot), "%s is not listed in its slot", name)
	au.above(u, func(s *sums) {
		s.asked.Add(u.Shape.Total, u.Lined)
		s.pending += pending
	})
}

func unsettled(a *Account) bool { return a.Pool.Has(LimitsChanged) }

func (au *audit) checkLedger(name string, l *Ledger, settled bool) *sums {
	s := au.of(l)
	au.same(name, "used", l.Used, s.used)
	au.same(name, "leaving", l.Leaving, s.leaving)
	au.same(name, "reserved", l.Reserved, s.reserved)
	if settled {
		au.same(name, "earmarked", l.Earmarked, s.earmarked)
	}
	au.same(name, "left over from a trial", l.trial, make(vec.Vec, len(l.Used)))
	for _, k := range l.kept {
		au.expect(!k.owner.over && k.owner.Unit.Kept == k.owner, "%s keeps room for a reservation that is over", name)
	}
	return s
}

func (au *audit) checkNodes(p *Pool) {
	capacity := make(vec.Vec, au.Catalog.Width())
	for _, n := range p.NodeList {
		name := "node " + n.Row.Name
		au.expect(au.rows.Node(n.Row.Name) == n.Row, "%s differs from its row", name)
		au.expect(au.checkLedger(name, &n.Ledger, true).running == len(n.Containers), "%s lists containers that have no row", name)
		au.checkIndexed(n, name)
		size, _ := au.Catalog.Vector(n.Row.Resources)
		capacity.Add(size, count(!n.Row.Draining))
	}
	au.expect(slices.Equal(capacity, p.Capacity), "pool %s has capacity %v; the rows give %v", p.Name, p.Capacity, capacity)
	for _, s := range p.shapes {
		part, fitting, found := &s.Parts[0], 0, 0
		for _, n := range p.NodeList {
			if part.Selector.MatchesLabels(n.Row.Labels) && n.Usable() {
				fitting += n.Holds(part.Size, View{}, part.Count)
			}
		}
		p.SearchNodes(part.Selector, part.Size, func(n *Node) bool {
			found += n.Holds(part.Size, View{}, part.Count)
			return false
		})
		au.expect(s.unknown || found == fitting, "the index finds room for %d of %v; the nodes have %d", found, part.Size, fitting)
		if s.lined > 0 && s.slot.full && !s.slot.doubtful && len(s.Parts) == 1 && s.Within == "" {
			au.expect(fitting < s.Members || p.freedSeen < len(p.freed), "shape %v is shut, and fits", part.Size)
		}
	}
}

// checkIndexed files a copy of the node in an index of its own.
func (au *audit) checkIndexed(n *Node, name string) {
	afresh := &Node{Free: slices.Clone(n.Free), Ledger: n.Ledger, Pool: &Pool{State: au.State}, Type: n.Type, Containers: n.Containers}
	afresh.setRow(n.Row)
	afresh.reindex()
	au.same(name, "free", n.Free, afresh.Free)
	vacating := n.inVacating != nil && n.inVacating.In() != nil
	au.expect(vacating == (afresh.inVacating != nil) && (!vacating || *n.inVacating.Key() == *afresh.inVacating.Key()), "%s is misfiled among those being vacated", name)
}

// checkLists looks for entries that nothing would take off a list again.
func (au *audit) checkLists(p *Pool) {
	au.expect(p.Has(LookAgain) || p.plans.Newest() != nil || len(p.plannedShapes)+len(p.vacated) == 0, "pool %s watches nodes for plans, and has none", p.Name)
	for _, leaf := range p.Accounts {
		for _, user := range leaf.atMasterLimit {
			au.expect(user.listed, "%s lists a user at the master limit from before the last review", leaf.Queue.Path)
		}
	}
}

func (au *audit) checkAccount(a *Account) {
	name, settled := "the account of "+a.Queue.Path, !a.Pool.Has(LimitsChanged)
	if a.Level == AppLevel {
		name += " for " + a.App.Spec.Name
	}
	s := au.checkLedger(name, &a.Ledger, settled)
	if a.Tenant != nil {
		au.same(name, "asked", a.Asked.Vec(), s.asked)
		au.checkLedger(name+", for masters,", &a.masters, settled)
		au.expect(a.Parent == nil || a.inActive.In() == (s.running+s.pending > 0), "%s is listed as active without cause, or is missing", name)
	}
	au.expect(a.Running == s.running && a.Pending == s.pending && a.Masters+a.Tasks == s.held, "%s miscounts its containers", name)
	if a.Parent == nil || a.inLine.In() == nil {
		au.expect(a.Parent == nil || s.asked.Kinds() == 0, "%s is missing from the line", name)
		return
	}
	var shown rank.Mask
	shown.Assign(a.inLine.Mask())
	au.expect(!shown.Assign(a.findSlots()) && a.front != nil && a.front == a.findFront(), "%s shows the wrong units to the line", name)
	au.expect(a.Level != AppLevel || !settled || *a.inLine.Key() == a.key(), "%s is in line at %v, and belongs at %v", name, *a.inLine.Key(), a.key())
}
