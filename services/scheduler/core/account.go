package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/fairshare"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// level says whose account it is.
type level uint8

const (
	queueLevel level = iota
	userLevel
	appLevel
)

// account is what a queue, a user in a leaf, or an application holds and wants
// in one pool. Accounts form one tree, from root through the queues and users
// down to the applications, so that one mechanism orders, limits and preempts
// at every level.
type account struct {
	ledger
	pool   *pool
	parent *account
	level  level
	// limited is set if the account's own limit is tighter than its parent's.
	limited bool
	// These say that derived figures are out of date, or that a list has the account.
	demandStale, unranked, moved, overFloor, listedAtMasterLimit, unsorted bool

	depth    int
	index    int // in parent.children
	children []*account
	weight   float64

	queue  *queue  // the leaf, for users and applications
	member *member // for users and applications
	app    *app

	// asked is what the waiting containers that are in line would take.
	asked vec.Vec
	// mastersUsed is what masters hold; masters adds what plans have reserved for them.
	masters, mastersUsed vec.Vec
	// These count containers: running or reserved for the first two.
	masterCount, taskCount, running, pending int

	// line has the children with something in line, in the order of service.
	line  rank.Tree[*account]
	place rank.Entry[*account]
	gates

	// holders has the children that hold something, in the order of preemption.
	holders rank.Tree[*account]
	holding *rank.Entry[*account]

	*shares // for queues and users

	asks []*ask // an application's
	// An application's tasks are in two lists: those that stay, newest first, and those that are leaving.
	newest, going *container
}

// shares are the figures that the policy works out for a queue or a user.
type shares struct {
	guarantee vec.Vec
	// max is the tightest max or cap here or above. The ledger's limit has only the account's own.
	max vec.Vec
	// entitlement is a queue's part of its parent's, or a user's limit.
	entitlement vec.Vec
	// assured is the demand of the leaves here and below that is within their guarantees.
	assured     []float64
	masterLimit vec.Vec // a leaf's
	// The exact figures, so that rounding does not build up down the tree.
	exactGuarantee, exactMax []float64
	// Of a parent's guarantee, rest is what absolute and percentage terms leave,
	// and unpromised is what no child has.
	rest, unpromised []float64
	promised         bool // a dynamic queue has its template's guarantee

	claim  *fairshare.Claim
	wanted []bundle
	// above has the kinds in which some preemptible leaf here or below held
	// more than its entitlement, when that was worked out.
	above vec.Kinds

	// These have a leaf's or a user's masters that are leaving or in a trial.
	mastersGoing     vec.Vec
	masterCountGoing int
	// masterHold keeps part of a leaf's or a user's master limit.
	masterHold *hold
	// anyHopeless says whether a master here or below was hopeless in the review with that serial.
	anyHopeless  bool
	hopelessAsOf uint64
	// A user's lined containers.
	tallies        []*tally
	talliesByShape map[*shape]*tally

	// The rest is for leaves.
	usersOverFloor []*account
	atMasterLimit  []*account    // users, whose limit rises when another leaves
	priorities     map[int32]int // of its applications
	usersDividedAt vec.Vec       // its standing when the user limits were worked out
	usersStale     bool
	usersSkipped   int
}

func (c *Core) openAccount(p *pool, parent *account, level level) *account {
	a := &account{pool: p, parent: parent, level: level, weight: 1, demandStale: true}
	a.place.Value = a
	width := c.kinds.width()
	vec.Carve(width, &a.used, &a.leaving, &a.reserved, &a.trial, &a.asked, &a.masters, &a.mastersUsed)
	if level != appLevel {
		a.shares = &shares{claim: fairshare.NewClaim(width)}
		vec.Carve(width, &a.limit, &a.claimed, &a.guarantee, &a.max, &a.entitlement, &a.masterLimit, &a.mastersGoing, &a.usersDividedAt)
	}
	if parent != nil {
		a.depth, a.index, a.queue, a.member = parent.depth+1, len(parent.children), parent.queue, parent.member
		parent.children = append(parent.children, a)
		parent.noteChange()
	}
	return a
}

func (c *Core) openQueueAccount(p *pool, q *queue) {
	a := c.openAccount(p, p.accounts[q.parent], queueLevel)
	a.queue, a.priorities = q, map[int32]int{}
	for _, exact := range []*[]float64{&a.exactGuarantee, &a.exactMax, &a.rest, &a.unpromised, &a.assured} {
		*exact = make([]float64, c.kinds.width())
	}
	p.accounts[q] = a
}

// appAccount returns the application's account in a pool, opening it and its user's on first use.
func (c *Core) appAccount(p *pool, owner *app) *account {
	if a := accountIn(p, owner.accounts); a != nil {
		return a
	}
	m := owner.member
	userAccount := accountIn(p, m.accounts)
	if userAccount == nil {
		userAccount = c.openAccount(p, p.accounts[owner.queue], userLevel)
		userAccount.member = m
		m.accounts = append(m.accounts, userAccount)
		c.resolveUser(userAccount)
	}
	a := c.openAccount(p, userAccount, appLevel)
	a.app = owner
	a.leaf().priorities[owner.priority]++
	owner.accounts = append(owner.accounts, a)
	return a
}

func accountIn(p *pool, accounts []*account) *account {
	for _, a := range accounts {
		if a.pool == p {
			return a
		}
	}
	return nil
}

// close removes an account that holds and wants nothing.
func (a *account) close() {
	a.parent.children = cut(a.parent.children, a.index, func(moved *account) *int { return &moved.index })
	a.parent.noteChange()
	if a.holding != nil {
		a.holding.Remove()
	}
	if a.level == appLevel {
		counts := a.leaf().priorities
		if counts[a.app.priority]--; counts[a.app.priority] == 0 {
			delete(counts, a.app.priority)
		}
	}
}

// leaf returns the leaf above an application's account.
func (a *account) leaf() *account { return a.parent.parent }

func (a *account) isLeaf() bool { return a.level == queueLevel && a.queue.leaf }

// within reports whether a is ancestor or lies under it.
func (a *account) within(ancestor *account) bool {
	for a.depth > ancestor.depth {
		a = a.parent
	}
	return a == ancestor
}

// fork returns the siblings at which the ways down to two different applications part.
func fork(a, b *account) (*account, *account) {
	for a.depth > b.depth {
		a = a.parent
	}
	for b.depth > a.depth {
		b = b.parent
	}
	for a.parent != b.parent {
		a, b = a.parent, b.parent
	}
	return a, b
}

// noteChange marks what depends on the account's usage or demand as out of date.
func (a *account) noteChange() {
	for ; a != nil && !a.demandStale; a = a.parent {
		a.demandStale = true
	}
}

func (a *account) eachAccountUpwards(visit func(*account)) {
	for _, child := range a.children {
		child.eachAccountUpwards(visit)
	}
	visit(a)
}

// entry is a change to the books of an application and all above it, in containers of one ask.
type entry struct{ used, leaving, reserved, asked, pending int }

// post is the only writer of accounts' totals. The caller refreshes the line afterwards.
func (c *Core) post(k *ask, e entry) {
	p, gained := k.account.pool, e.used+e.reserved
	standingMoves := e.used != 0 || e.leaving != 0 || e.reserved != 0
	for a := k.account; a != nil; a = a.parent {
		for r, amount := range k.size {
			a.used[r] += amount * int64(e.used)
			a.leaving[r] += amount * int64(e.leaving)
			a.reserved[r] += amount * int64(e.reserved)
			a.asked[r] += amount * int64(e.asked)
		}
		a.running += e.used
		a.pending += e.pending
		a.countHolding(k, gained)
		if k.isMaster {
			a.mastersUsed.Add(k.size, e.used)
		}
		a.demandStale = true
		if standingMoves {
			a.markUnranked()
		}
		if gained < 0 {
			c.reopen(a, placing, holding)
		}
		c.noteStanding(a)
	}
	p.eased, p.stirred, p.review.wanted = p.eased || gained < 0, true, true
}

func (a *account) countHolding(k *ask, count int) {
	if k.isMaster {
		a.masters.Add(k.size, count)
		a.masterCount += count
	} else {
		a.taskCount += count
	}
}

func (c *Core) noteStanding(a *account) {
	if c.tracking && a.level == queueLevel && !a.moved {
		a.moved = true
		c.moved = append(c.moved, a)
	}
}
