package state

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Level says whose account it is.
type Level uint8

// The levels.
const (
	QueueLevel Level = iota
	UserLevel
	AppLevel
)

// Account is what a queue, a user in a leaf, or an application holds and wants
// in one pool. Accounts form one tree, from root through the queues and users
// down to the applications, so that one mechanism orders, limits and preempts
// at every level.
type Account struct {
	Ledger
	Pool   *Pool
	Parent *Account
	Level  Level
	// Limited is set if the account's own limit is tighter than its parent's.
	Limited                   bool
	unranked, standingChanged bool
	Depth                     int
	Weight                    float64

	Queue *Queue    // the leaf, for users and applications
	User  *LeafUser // for users and applications
	App   *App
	Units []*Unit // an application's

	// Running and Pending count containers. Masters and Tasks count those that run or that a plan will start.
	Running, Pending, Masters, Tasks int

	// line has the children with something in line, in the order of service, and front is the first unit below.
	line   rank.Tree[*Account]
	inLine rank.Entry[*Account]
	front  *Unit

	// holders has the children that hold something, in the order in which victims are looked for.
	holders rank.Tree[*Account]
	holding *rank.Entry[*Account]

	*Tenant // nil for an application
}

// Tenant is what the accounts of queues and users have besides.
type Tenant struct {
	Guarantee vec.Vec
	// Max is the tightest max or cap here or above. The ledger's Limit has only the account's own.
	Max vec.Vec
	// Asked is what the containers that are in line would take.
	Asked vec.Sum
	// Active has the queues or users below that hold or want something.
	Active   []*Account
	inActive bag.Index
	History  *History

	stale    [readers]bool
	deciding Shares
	showing  *Shares // nil until somebody asks
	exact    exactShares
	gates

	// masters has a leaf's or a user's masters.
	masters Ledger
	// mastersGoing and tasksGoing count those that are leaving or that a trial has taken, less those that it has planned.
	mastersGoing, tasksGoing int
	// mastersSetFor is the number of the leaf's users for which a user's master limit was set.
	mastersSetFor int
	// tiny counts a leaf's or a user's tiny containers.
	tiny int

	// Tallies has a user's units that are in line, by shape.
	Tallies        []*Tally
	talliesByShape map[*Shape]*Tally
	apps           int // a user's
	// Priorities counts a leaf's applications.
	Priorities map[int32]int
	// atMasterLimit has a leaf's users whose master limit rises when another user leaves.
	atMasterLimit []*Account
}

// Tally counts one user's starts of one shape that are in line.
type Tally struct {
	Shape  *Shape
	Count  int
	inUser bag.Index
}

func (p *Pool) openAccount(parent *Account, level Level) *Account {
	a := &Account{Pool: p, Parent: parent, Level: level, Weight: 1}
	a.inLine.Value = a
	if parent != nil {
		a.Depth, a.Queue, a.User = parent.Depth+1, parent.Queue, parent.User
	}
	width := p.Catalog.Width()
	if level == AppLevel {
		vec.Carve(width, &a.Used, &a.Leaving, &a.Reserved, &a.trial)
		return a
	}
	a.Tenant = &Tenant{Asked: make(vec.Sum, width), deciding: newShares(width)}
	m := &a.masters
	vec.Carve(width, &a.Used, &a.Leaving, &a.Reserved, &a.trial, &a.Limit, &a.Earmarked, &a.Guarantee, &a.Max,
		&m.Used, &m.Leaving, &m.Reserved, &m.trial, &m.Limit, &m.Earmarked)
	a.noteDemand()
	return a
}

func (p *Pool) openQueueAccount(q *Queue) {
	a := p.openAccount(p.Accounts[q.Parent], QueueLevel)
	a.Queue, a.Priorities, a.exact = q, map[int32]int{}, newExactShares(p.Catalog.Width())
	p.Accounts[q] = a
	a.openHistory()
}

// appAccount returns the application's account in the pool, opening it and its user's on first use.
func (p *Pool) appAccount(app *App) *Account {
	if a := p.AccountIn(app.Accounts); a != nil {
		return a
	}
	m := app.User
	user := p.AccountIn(m.Accounts)
	if user == nil {
		user = p.openAccount(p.Accounts[app.Queue], UserLevel)
		user.User, m.Accounts = m, append(m.Accounts, user)
		user.openHistory()
		user.resolveUser()
	}
	a := p.openAccount(user, AppLevel)
	a.App, app.Accounts = app, append(app.Accounts, a)
	user.apps++
	user.Parent.Priorities[app.Priority]++
	return a
}

// AccountIn returns the one of the accounts that is in the pool, or nil.
func (p *Pool) AccountIn(accounts []*Account) *Account {
	for _, a := range accounts {
		if a.Pool == p {
			return a
		}
	}
	return nil
}

// close removes an account that holds and wants nothing, and with a user's last application the user's.
func (a *Account) close() {
	if a.holding != nil {
		a.holding.Remove()
	}
	if a.Level != AppLevel {
		a.closeHistory()
		return
	}
	user := a.Parent
	addCount(a.Leaf().Priorities, a.App.Priority, -1)
	if user.apps--; user.apps == 0 {
		user.close()
		user.User.Accounts = slices.DeleteFunc(user.User.Accounts, func(other *Account) bool { return other == user })
	}
}

// Leaf returns the leaf above an application's account.
func (a *Account) Leaf() *Account { return a.Parent.Parent }

// IsLeaf reports whether the account is a leaf queue's.
func (a *Account) IsLeaf() bool { return a.Level == QueueLevel && a.Queue.Leaf }

// Within reports whether a is ancestor or lies under it.
func (a *Account) Within(ancestor *Account) bool {
	for a.Depth > ancestor.Depth {
		a = a.Parent
	}
	return a == ancestor
}

// Fork returns the siblings at which the ways down to two accounts part. Neither may lie under the other.
func Fork(a, b *Account) (*Account, *Account) {
	for a.Depth > b.Depth {
		a = a.Parent
	}
	for b.Depth > a.Depth {
		b = b.Parent
	}
	for a.Parent != b.Parent {
		a, b = a.Parent, b.Parent
	}
	return a, b
}

// post enters containers of a request in the books of its application and all
// above it. The caller syncs the request's unit, which moves them in the line.
func (r *Request) post(size vec.Vec, change posting) {
	app := r.Unit.Account
	p, held := app.Pool, change.used+change.reserved
	p.Postings++
	p.Turnover += uint64(count(change.used != 0))
	for a := app; a != nil; a = a.Parent {
		if a.Tenant != nil {
			a.remember()
			a.stale = allStale
			a.noteStanding()
		}
		a.post(size, change)
		a.Running += change.used
		if r.Unit.Master {
			a.Masters += held
		} else {
			a.Tasks += held
		}
		a.markUnranked()
		if held < 0 && a.Tenant != nil {
			a.reopen(Placing)
		}
	}
	for _, a := range [...]*Account{app.Parent, app.Leaf()} {
		a.tiny += held * count(r.tiny)
		if r.Unit.Master {
			a.masters.post(size, change)
			a.mastersGoing += change.leaving
		} else {
			a.tasksGoing += change.leaving
		}
	}
	if held > 0 {
		app.Leaf().noteGrowth()
	} else {
		p.Changed(DemandChanged)
	}
}

// want enters a change in what a unit has pending and in line.
func (u *Unit) want(pending, lined int) {
	u.Account.Pending += pending
	for a := u.Account.Parent; a != nil; a = a.Parent {
		a.Pending += pending
		a.Asked.Add(u.Shape.Total, lined)
		a.stale = allStale
		a.noteStanding()
	}
	if lined != 0 {
		u.Account.Parent.tally(u.Shape, lined)
	}
}

func (a *Account) tally(s *Shape, more int) {
	t := a.talliesByShape[s]
	if t == nil {
		if a.talliesByShape == nil {
			a.talliesByShape = map[*Shape]*Tally{}
		}
		t = &Tally{Shape: s}
		a.talliesByShape[s] = t
	}
	if t.Count += more; t.Count == 0 {
		delete(a.talliesByShape, s)
	}
	bag.Set(&a.Tallies, t, t.Count != 0, func(t *Tally) *bag.Index { return &t.inUser })
}

// updateActive lists a queue or a user with its parent for as long as it holds or wants something.
func (a *Account) updateActive() {
	if active := a.Running+a.Pending > 0; active != a.inActive.In() {
		a.owe(0) // until entitlements are next worked out
		bag.Set(&a.Parent.Active, a, active, func(a *Account) *bag.Index { return &a.inActive })
	}
}

func (a *Account) noteStanding() {
	if s := a.Pool.State; s.tracking && a.Level == QueueLevel && !a.standingChanged {
		a.standingChanged, s.changedStandings = true, append(s.changedStandings, a)
	}
}

// ChangedStandings returns the accounts of the queues whose standing may have changed since the last call, and all at the first.
func (s *State) ChangedStandings() []*Account {
	if !s.tracking {
		s.tracking = true
		for _, p := range s.Pools {
			for q := range s.Root.Walk() {
				p.Accounts[q].noteStanding()
			}
		}
	}
	changed := slices.Clone(s.changedStandings)
	for _, a := range changed {
		a.standingChanged = false
	}
	s.changedStandings = s.changedStandings[:0]
	return changed
}
