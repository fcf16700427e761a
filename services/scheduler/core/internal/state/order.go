package state

import (
	"cmp"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// The order of service. Every account keeps its children that have something
// waiting in a tree, under these keys. A queue or a user is judged by the first
// unit in its own line.

// Precedence is the first thing by which queues, and the users of a leaf, are ordered.
type Precedence int

// The precedences, in the order of service.
const (
	// Overdue has waited the longest wait, or is a gang that is to start again.
	Overdue Precedence = iota
	// Guaranteed is a queue below its guarantee, or a user within minUserPercent.
	Guaranteed
	// Stalled holds only a master, where masters outnumber tasks. More masters would only stall too.
	Stalled
	// Entitled stays within its entitlement, or has the credit to pay for the excess.
	Entitled
	// Borrowing gets what the others leave.
	Borrowing
)

const (
	// longestWait is when a unit goes first. A debt past heavyDebt puts that off.
	longestWait = 55 * time.Hour
	heavyDebt   = 48 * time.Hour
	// deepDebt is the debt, in time of the whole pool, at which a tenant's work loses its protection.
	// A unit that is more than its tenant is due may run up that much.
	deepDebt = 2 * time.Hour
	// presentWeight is how long a present share is taken to last, beside remembered use.
	presentWeight = time.Hour
)

// Precedence says where a queue or a user stands in line with u in front.
func (a *Account) Precedence(u *Unit) Precedence {
	switch {
	case a.overdue(u):
		return Overdue
	case a.guaranteed(u):
		return Guaranteed
	case a.stalled(u):
		return Stalled
	case a.affords(u) && !a.pastReach(u):
		return Entitled
	}
	return Borrowing
}

func (a *Account) stalled(u *Unit) bool { return a.Parent.Masters > a.Parent.Tasks && u.App.Stalled() }

func (a *Account) guaranteed(u *Unit) bool {
	if a.Level == UserLevel {
		percent := a.Queue.Settings.MinUserPercent
		return percent >= 100 || (percent > 0 && a.excess(u, a.deciding.Floor) == 0)
	}
	filled, within := a.guaranteeFilled(u)
	// A small guarantee must not put a queue first, time after time, for jobs that are far larger.
	return filled < 1 && (within || (a.History.Credit >= 0 && !a.takesGuaranteed(u)))
}

// guaranteeFilled returns how much of its guarantee a queue holds, and whether
// it stays within that with u. It judges the kinds that u asks for and that are scarce.
func (a *Account) guaranteeFilled(u *Unit) (filled float64, within bool) {
	judged := a.Guarantee.Kinds() & u.Shape.Kinds
	if judged == 0 {
		return 1, false
	}
	within = true
	for r := range cmp.Or(judged&a.Pool.Figures[Deciding].Scarce, judged).All() {
		standing := a.Standing(r)
		filled = max(filled, float64(standing)/float64(a.Guarantee[r]))
		within = within && standing+u.Shape.Total[r] <= a.Guarantee[r]
	}
	return filled, within
}

// excess returns the share of the pool by which u would take the account past a bound.
func (a *Account) excess(u *Unit, bound vec.Vec) (share float64) {
	for r := range (u.Shape.Kinds & a.Pool.measured).All() {
		if over := a.Standing(r) + u.Shape.Total[r] - bound[r]; over > 0 {
			share = max(share, float64(min(over, u.Shape.Total[r]))*a.Pool.perUnit[r])
		}
	}
	return share
}

// oversize reports whether u is by itself more than the account is entitled to.
func (a *Account) oversize(u *Unit) bool {
	entitlement := a.deciding.Entitlement
	for r := range (u.Shape.Kinds & a.Pool.measured).All() {
		if u.Shape.Total[r] > entitlement[r] {
			return true
		}
	}
	return false
}

// affords reports whether the account stays within its entitlement with u, or has the credit to pay for the excess.
func (a *Account) affords(u *Unit) bool {
	entitlement := a.deciding.Entitlement
	if a.excess(u, entitlement) == 0 {
		return true
	}
	credit := a.History.Credit
	if a.oversize(u) && a.below(u) {
		credit += deepDebt.Seconds()
	}
	if credit <= 0 || a.takesGuaranteed(u) {
		return false
	}
	over := 0.0 // with all that it holds on credit already
	for r := range (u.Shape.Kinds & a.Pool.measured).All() {
		over = max(over, float64(a.Standing(r)+u.Shape.Total[r]-entitlement[r])*a.Pool.perUnit[r])
	}
	return credit >= over*u.Expected().Seconds()
}

// pastReach reports whether u would take a user who holds something past its part
// of what a leaf that is held back can get. The user limit would take that away again.
func (a *Account) pastReach(u *Unit) bool {
	return a.Parent.deciding.HeldBack && a.Share(nil, 0) > 0 && a.excess(u, a.deciding.InReach) > 0
}

// below reports whether the account holds less than its entitlement, or nothing, of all that u asks for.
func (a *Account) below(u *Unit) bool {
	for r := range (u.Shape.Kinds & a.Pool.measured).All() {
		if standing := a.Standing(r); standing > 0 && standing >= a.deciding.Entitlement[r] {
			return false
		}
	}
	return true
}

// overdue reports whether u goes first, since it has waited so long and the account holds less than it is due, or than u needs.
func (a *Account) overdue(u *Unit) bool {
	return a.waitedOut(u) && (u.firstCall || a.oversize(u) || a.below(u))
}

// waitedOut reports whether u has had the longest wait. That is longer by what
// it takes the account to pay off a heavy debt, or to pay for another attempt after one that was lost.
func (a *Account) waitedOut(u *Unit) bool {
	debt := max(-a.History.Credit, 0)
	if u.firstCall {
		return debt < deepDebt.Seconds()
	}
	waited := a.Pool.Now.Sub(u.served)
	if waited < longestWait || u.CrossesGuarantees(Deciding, nil) {
		return false
	}
	const leastOwed = 0.01 // so that a weight of zero does not wait for ever
	owed, retry := max(a.History.owed, leastOwed), u.Requests[0].retry()
	price := a.excess(u, a.deciding.Entitlement) * min(retry, u.Expected()).Seconds()
	return waited.Seconds() >= max(longestWait.Seconds()+max(debt-heavyDebt.Seconds(), 0)/owed, price/owed)
}

// takesGuaranteed reports whether a queue, with u, would hold room that others are guaranteed and want. No credit buys that.
func (a *Account) takesGuaranteed(u *Unit) bool {
	return a.Level == QueueLevel && u.CrossesGuarantees(Deciding, u.Leaf.Used)
}

// CrossesGuarantees reports whether the unit, with so much more in its leaf, cannot run
// beside what other queues are guaranteed and want, so that they would take its room straight back.
func (u *Unit) CrossesGuarantees(of Reader, beside vec.Vec) bool {
	leaf := u.Leaf
	p := leaf.Pool
	if settings := p.Config.Preemption; !leaf.Queue.Preemptible || settings.ObserveOnly || settings.Scope == config.ScopeOff {
		return false
	}
	for r := range u.Shape.Kinds.All() {
		assured, with := p.Root.Shares(of).Assured[r]-leaf.Shares(of).Assured[r], u.Shape.Total[r]
		if beside != nil {
			with += beside[r]
		}
		if assured > 0 && with > max(vec.Whole(float64(p.Capacity[r])-assured), leaf.Guarantee[r]) {
			return true
		}
	}
	return false
}

// Merit is how a unit stands with its user and all its queues together.
type Merit struct {
	// Overdue is set if it has had the longest wait.
	Overdue bool
	// Paid is set if it passes some entitlement, and credit or its wait pays for each that it passes.
	Paid bool
	// oversize is set if it is by itself more than one of them is entitled to, and Unpaid if nothing pays for that.
	oversize, Unpaid bool
}

// Merit judges the unit's next start.
func (u *Unit) Merit() (m Merit) {
	if !u.Account.Pool.Contended {
		return m
	}
	m.Overdue = u.Account.Parent.waitedOut(u)
	passes, borrows := false, false
	for a := u.Account.Parent; a.Parent != nil; a = a.Parent {
		if len(a.Parent.Active) == 1 || a.excess(u, a.deciding.Entitlement) == 0 {
			continue
		}
		unpaid, oversize := !a.affords(u) && !a.waitedOut(u), a.oversize(u)
		passes, borrows = true, borrows || unpaid
		m.oversize, m.Unpaid = m.oversize || oversize, m.Unpaid || (oversize && unpaid)
	}
	m.Paid = !borrows && (passes || (m.Overdue && !u.firstCall))
	return m
}

// key returns the place in line of an account that has something in it.
func (a *Account) key() rank.Key {
	u := a.front
	key, priority := rank.Key{Serial: uint64(u.App.ID)}, -float64(u.App.Priority)
	if a.Level == AppLevel {
		key.Ranks[2] = priority
		if a.Queue.Settings.Order == config.OrderFair && !u.App.Stalled() {
			key.Ranks[3] = a.Share(nil, 0)
		}
		return key
	}
	precedence := a.Precedence(u)
	key.Ranks[1] = float64(precedence)
	if a.Level == UserLevel && a.Queue.Settings.PreemptionOrder == config.PriorityFirst {
		key.Ranks[0] = priority
	}
	switch {
	case precedence == Overdue:
		key.Ranks[2] = float64(u.served)
	case precedence == Stalled || (precedence == Guaranteed && a.Level == UserLevel): // in the order of their applications
		key.Ranks[2], key.Ranks[3] = priority, u.Account.inLine.Key().Ranks[3]
	case precedence == Guaranteed:
		key.Ranks[2], _ = a.guaranteeFilled(u)
		key.Ranks[3] = a.weighedUse(u, precedence)
	case a.Level == UserLevel:
		key.Ranks[2], key.Ranks[3] = a.weighedUse(u, precedence), priority
	default:
		key.Ranks[2] = a.weighedUse(u, precedence)
	}
	return key
}

// weighedUse returns the account's remembered use and its present share, by weight.
// A borrower adds the work that u would put at risk, so that room which may be
// taken back goes first to work that is cheap to lose.
func (a *Account) weighedUse(u *Unit, precedence Precedence) float64 {
	use := a.History.Use
	if precedence == Borrowing {
		atRisk := u.Expected()
		if every := u.Requests[0].Spec.Checkpoint; every > 0 {
			atRisk = min(atRisk, every)
		}
		use += float64(a.Pool.ShareOf(u.Shape.Total) * atRisk.Seconds())
	}
	return use/max(a.Weight, leastWeight) + float64(a.Share(nil, 0)*presentWeight.Seconds()) + u.handicap()
}

// handicap is the use that a unit is put back by in line, or if negative brought forward by.
// Room for a large one is rare, so it should go first if it will soon be over, and last if not.
// Between tenants that ask alike it cancels, and credit bounds what it can win.
func (u *Unit) handicap() float64 {
	const factor = 10
	return float64(factor * u.Account.Pool.ShareOf(u.Shape.Total) * (min(u.Expected(), longestWait) - unknownRun).Seconds())
}
