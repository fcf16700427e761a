package state

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Pool is a set of nodes with its own tree of accounts. Pools share no room, so
// each is scheduled by itself. Only a node makes a pool: a request for one that
// does not exist waits in the default pool, and fits nowhere.
type Pool struct {
	*State
	Name     string
	Root     *Account
	Accounts map[*Queue]*Account
	NodeList []*Node
	// Capacity is that of the nodes that are not draining, and unavailable that of the rest.
	Capacity, unavailable vec.Vec
	// Counted are the kinds that shares and limits apply to, and measured those of them that the pool has.
	Counted, measured vec.Kinds
	perUnit           []float64 // one over the capacity
	// uncounted has, for each kind, the requests for it that ask for none that the configuration counts.
	uncounted []int

	// Units counts all; Lined, DueUnits and NeedingAdmission count those that are in line.
	Units, Lined, DueUnits, NeedingAdmission int
	// Postings counts the changes to what is held, and Turnover those to what runs.
	Postings, Turnover       uint64
	pendingUnits, unfitUnits []*Unit
	// Kept has the reservations that are not plans, oldest first.
	Kept []*Reservation

	// Contended is set while credit is being earned.
	Contended bool
	// Debtors is set if some queue or user was deep in debt when entitlements were last worked out.
	Debtors    bool
	Figures    [readers]Figures
	lostAt     model.Time
	lostBefore float64

	changes              Change
	shrunk, reconfigured bool
	// starting is set while a unit leaves the line for a start or a plan, which leaves demand as it is.
	starting      bool
	resume, later timer

	nodeIndex
	shapeTable
	slotTable
	planTable
	packing
	types       *nodetype.Table
	nodesByType [][]*Node  // by the type's ID
	shut        []*Account // that have shut something since the last review
	unranked    []*Account // whose place among the holders is out of date

	// Scratch space, so that a decision allocates nothing.
	mask, openSlots rank.Mask
	spots           []Spot
	nodeList        []*Node
	openings        []opening
}

// Change says what a pool has to do again. Each implies those before it.
type Change uint8

// The changes.
const (
	// LookAgain: something may be able to start.
	LookAgain Change = 1 << iota
	// Reconsider: a search that failed may now succeed.
	Reconsider
	// DemandChanged: entitlements are out of date.
	DemandChanged
	// LimitsChanged: guarantees and maxima are.
	LimitsChanged
)

// Changed notes a change.
func (p *Pool) Changed(c Change) { p.changes |= c<<1 - 1 }

// Has reports whether a change has yet to be taken.
func (p *Pool) Has(c Change) bool { return p.changes&c != 0 }

// Take reports whether there was such a change, and forgets it.
func (p *Pool) Take(c Change) (had bool) {
	had, p.changes = p.Has(c), p.changes&^c
	return had
}

// ResumeBy makes the pool look again, at the latest at a time.
func (p *Pool) ResumeBy(at model.Time) { p.timers.SetBy(&p.resume, at) }

// ReconsiderBy makes the pool reconsider, at the latest at a time.
func (p *Pool) ReconsiderBy(at model.Time) { p.timers.SetBy(&p.later, at) }

// ForgetTimes undoes ReconsiderBy.
func (p *Pool) ForgetTimes() { p.timers.Cancel(&p.later) }

// PoolName returns the name of a pool, which for none is the default's.
func PoolName(name string) string { return cmp.Or(name, config.DefaultPool) }

func (s *State) findPool(name string) (int, bool) {
	return slices.BinarySearchFunc(s.Pools, name, func(p *Pool, name string) int { return cmp.Compare(p.Name, name) })
}

// Pool returns the pool with the name, or nil.
func (s *State) Pool(name string) *Pool {
	if i, found := s.findPool(name); found {
		return s.Pools[i]
	}
	return nil
}

// AwaitsPool reports whether some request names a pool that does not exist.
func (s *State) AwaitsPool(name string) bool { return s.homeless[name] > 0 }

func (s *State) openPool(name string) *Pool {
	i, found := s.findPool(name)
	if found {
		return s.Pools[i]
	}
	width := s.Catalog.Width()
	p := &Pool{
		State: s, Name: name, Accounts: map[*Queue]*Account{}, perUnit: make([]float64, width), uncounted: make([]int, width),
		lostAt:     -1,
		shapeTable: shapeTable{shapesByKey: map[string]*Shape{}},
		slotTable:  slotTable{sharedSlots: map[string]*slot{}},
	}
	p.types = nodetype.NewTable(s.Catalog.Devices, p.retype)
	vec.Carve(width, &p.Capacity, &p.unavailable, &p.free)
	p.resume.Value, p.later.Value = alarm(func() { p.Changed(LookAgain) }), alarm(func() { p.Changed(Reconsider) })
	for q := range s.Root.Walk() {
		p.openQueueAccount(q)
	}
	p.Root = p.Accounts[s.Root]
	s.Pools = slices.Insert(s.Pools, i, p)
	p.resolveTree()
	return p
}

// noteRequest counts a request that is opened (sign 1) or closed (-1).
func (p *Pool) noteRequest(r *Request, sign int) {
	p.mixDue -= count(sign > 0)
	if only := p.Config.CountedResources; len(only) > 0 && r.known && r.Kinds&p.Catalog.Named(only) == 0 {
		for k := range r.Kinds.All() {
			if p.uncounted[k] += sign; p.uncounted[k] == count(sign > 0) {
				p.reconfigured = true
				p.Changed(LimitsChanged)
			}
		}
	}
}

// measure works out which kinds count. So that no share or max is void, those
// of a request that asks for none of the configured ones count too.
func (p *Pool) measure() {
	p.Counted, p.packed = p.Catalog.Named(p.Config.CountedResources), -1
	all := p.Counted&p.Capacity.Kinds() == 0
	for r, capacity := range p.Capacity {
		if p.perUnit[r] = 1 / float64(max(capacity, 1)); all || p.uncounted[r] > 0 {
			p.Counted |= 1 << r
		}
	}
	p.measured = p.Counted & p.Capacity.Kinds()
	if devices := p.Catalog.Devices & p.Capacity.Kinds(); devices != 0 {
		p.packed = devices.First()
	}
}

// Settle works out again all that depends on the pool's size or on the
// configuration, and returns the work that took. Many changes in one batch pay for it once.
func (p *Pool) Settle() (work int) {
	if len(p.unranked) > mostUnranked {
		p.rankHolders()
	}
	if p.Take(LimitsChanged) {
		if p.shrunk { // as Load has them
			bag.Sort(p.NodeList, func(a, b *Node) int { return cmp.Compare(a.Row.Serial, b.Row.Serial) }, indexOfNode)
		}
		p.resolveTree()
		work = p.applyLimits(p.shrunk || p.reconfigured)
		p.shrunk, p.reconfigured = false, false
	}
	p.takeMix()
	return work
}

// applyLimits brings units, reservations and the line into agreement with new limits, which may have fallen.
func (p *Pool) applyLimits(fallen bool) (work int) {
	for q := range p.State.Root.Walk() {
		a := p.Accounts[q]
		a.noteStanding()
		a.noteDemand()
		for _, user := range a.Active {
			user.markUnranked()
		}
		a.markUnranked()
		if q.Leaf && (q.Settings.Order == config.OrderFair || p.reconfigured) { // its applications are, or were, ordered by shares of the pool
			work += a.reorderApps()
		}
	}
	if fallen {
		p.DropKept()
	}
	units := p.unfitUnits
	if fallen {
		units = p.pendingUnits
	}
	var last *App
	for _, u := range slices.Clone(units) {
		if !fallen && !u.Shape.Fits() { // nor did it before
			continue
		}
		if u.sync(); u.App.Master != nil && u.App != last {
			last = u.App
			last.Master.sync()
		}
	}
	p.restakeUnder(p.Root)
	return work + len(p.Accounts) + len(units) + len(p.plans) + p.ReopenAll()
}

// restakeUnder follows a change of the limits at or below an account.
func (p *Pool) restakeUnder(a *Account) {
	for _, r := range p.plans {
		if !r.over && r.Unit.Account.Within(a) {
			r.restake()
		}
	}
}

func (a *Account) reorderApps() (work int) {
	for _, user := range a.Active {
		for _, app := range slices.Collect(user.line.All()) {
			app.requeue()
			work++
		}
		for app := range user.holders.All() {
			app.markUnranked()
		}
	}
	return work
}

func (p *Pool) row() *model.Pool {
	row := &model.Pool{Name: p.Name, Contended: p.Contended, Mix: p.mix, MixDue: p.mixDue, Labels: p.types.TypedBy()}
	for _, r := range p.Kept {
		row.Kept = append(row.Kept, *r.row())
	}
	return row
}
