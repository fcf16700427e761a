package state

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// How the configuration's percentages and quantities become each account's figures.

// exactShares are a queue's figures before rounding, so that it does not build up down the tree.
type exactShares struct {
	guarantee, max []float64
	// Of a parent's guarantee, rest is what absolute and percentage terms leave,
	// and unpromised is what no child has.
	rest, unpromised []float64
	// fromTemplate is set if a dynamic queue has its template's guarantee.
	fromTemplate bool
}

func newExactShares(width int) (e exactShares) {
	vec.Carve(width, &e.guarantee, &e.max, &e.rest, &e.unpromised)
	return e
}

// ShareIn returns the queue's guarantee and max in a pool.
func (q *Queue) ShareIn(pool string) config.PoolShare {
	share := q.Settings.Pools[pool]
	if pool == config.DefaultPool {
		share.Guarantee = q.Settings.Guarantee
	}
	if share.Max.IsZero() {
		share.Max = q.Settings.Max
	}
	return share
}

// ApplyMax returns a queue's max of a resource, given its parent's, which may be infinite.
func ApplyMax(share config.Share, name string, parent float64) float64 {
	term, stated := share.Term(name)
	switch {
	case !stated:
		return parent
	case term.Kind == config.Absolute:
		return min(parent, float64(term.Value))
	case term.Percent == 0:
		return 0
	default:
		return min(parent, parent*term.Percent/100)
	}
}

// stated returns a queue's guarantee of a resource before scaling, given its
// parent's and what the siblings leave of that.
func (q *Queue) stated(pool, name string, parent, rest float64) float64 {
	guarantee := q.ShareIn(pool).Guarantee
	if guarantee.IsZero() {
		sum := 0.0
		for _, child := range q.Children {
			if !child.Dynamic {
				sum += child.stated(pool, name, 0, 0)
			}
		}
		return sum
	}
	switch term, _ := guarantee.Term(name); term.Kind {
	case config.Percent:
		return parent * term.Percent / 100
	case config.PercentOfRest:
		return rest * term.Percent / 100
	default:
		return float64(term.Value)
	}
}

func (p *Pool) resolveTree() {
	p.measure()
	root := p.Root
	for r, capacity := range p.Capacity {
		root.exact.guarantee[r] = float64(capacity)
	}
	root.resolveQueue()
}

// resolveQueue sets the figures of a queue whose exact guarantee is known, and of all below it.
func (a *Account) resolveQueue() {
	p, share := a.Pool, a.Queue.ShareIn(a.Pool.Name)
	a.Weight, a.Limited = a.Queue.Settings.Weight, false
	for r, name := range a.Pool.Catalog.Names {
		above := float64(p.Capacity[r])
		if a.Parent != nil {
			above = a.Parent.exact.max[r]
		}
		a.exact.max[r], a.Limit[r] = above, vec.Unlimited
		if share.Max.All == nil || p.Counted.Has(r) {
			a.exact.max[r] = ApplyMax(share.Max, name, above)
		}
		if !a.Pool.Counted.Has(r) {
			a.exact.guarantee[r] = 0
		}
		a.Max[r], a.Guarantee[r] = vec.Whole(a.exact.max[r]), vec.Whole(a.exact.guarantee[r])
		if a.masters.Limit[r] = vec.Unlimited; p.Counted.Has(r) {
			a.masters.Limit[r] = vec.Whole(a.exact.max[r] * a.Queue.Settings.MaxMasterPercent / 100)
		}
		if a.exact.max[r] < above {
			a.Limit[r], a.Limited = a.Max[r], true
		}
		a.promiseToChildren(r, name)
	}
	for _, q := range a.Queue.Children {
		child := p.Accounts[q]
		if q.Dynamic {
			child.promiseFromTemplate()
		}
		child.resolveQueue()
	}
	for _, m := range a.Queue.Users { // in any order, since each user's figures are its own
		if user := p.AccountIn(m.Accounts); user != nil {
			user.resolveUser()
		}
	}
}

// promiseToChildren sets the configured children's guarantees of one resource,
// scaled down in proportion if they sum to more than the parent's.
func (a *Account) promiseToChildren(r int, name string) {
	p, own := a.Pool, a.exact.guarantee[r]
	sum := func(rest float64) (total float64) {
		for _, q := range a.Queue.Children {
			if !q.Dynamic {
				p.Accounts[q].exact.guarantee[r] = q.stated(p.Name, name, own, rest)
				total += p.Accounts[q].exact.guarantee[r]
			}
		}
		return total
	}
	a.exact.rest[r] = max(own-sum(0), 0)
	total := sum(a.exact.rest[r])
	a.exact.unpromised[r] = max(own-total, 0)
	if total <= own {
		return
	}
	for _, q := range a.Queue.Children {
		if !q.Dynamic {
			p.Accounts[q].exact.guarantee[r] *= own / total
		}
	}
}

// promiseFromTemplate gives a dynamic queue its template's guarantee if the
// parent has that much unpromised, and none otherwise.
func (a *Account) promiseFromTemplate() {
	parent := a.Parent
	a.exact.fromTemplate = true
	for r, name := range a.Pool.Catalog.Names {
		own := parent.exact.guarantee[r]
		a.exact.guarantee[r] = a.Queue.stated(a.Pool.Name, name, own, parent.exact.rest[r])
		if a.Pool.Counted.Has(r) && a.exact.guarantee[r] > parent.exact.unpromised[r]+own*1e-12 {
			a.exact.fromTemplate = false
		}
	}
	if !a.exact.fromTemplate {
		clear(a.exact.guarantee)
	}
	for r, amount := range a.exact.guarantee {
		parent.exact.unpromised[r] -= amount
	}
}

// passOnGuarantee gives a removed dynamic queue's guarantee to the oldest sibling without one.
func (a *Account) passOnGuarantee() {
	p, parent := a.Pool, a.Parent
	if !a.exact.fromTemplate || a.Guarantee.Kinds() == 0 {
		return
	}
	for r, amount := range a.exact.guarantee {
		parent.exact.unpromised[r] += amount
	}
	for _, q := range parent.Queue.Children {
		if heir := p.Accounts[q]; q.Dynamic && !heir.exact.fromTemplate {
			heir.takeGuarantee()
			return
		}
	}
}

// takeGuarantee gives a dynamic queue its template's guarantee, and its users the caps that follow from that.
func (a *Account) takeGuarantee() {
	p := a.Pool
	a.promiseFromTemplate()
	a.resolveQueue()
	for q := range a.Queue.Walk() {
		p.Accounts[q].noteStanding()
		p.Accounts[q].noteDemand()
	}
	p.DropKept()
	p.restakeUnder(a)
	p.Changed(DemandChanged)
}

// resolveUser sets a user's weight and cap. No cap is derived from a zero guarantee.
func (a *Account) resolveUser() {
	leaf, factor := a.Parent, a.Queue.Settings.UserLimitFactor
	a.Weight, a.Limited, a.mastersSetFor, a.stale = a.Queue.UserWeight(a.User.Name), false, 0, allStale
	for r := range a.Max {
		a.Max[r], a.Limit[r] = leaf.Max[r], vec.Unlimited
		if most := vec.Whole(leaf.exact.guarantee[r] * factor); factor > 0 && leaf.Guarantee[r] > 0 && most <= leaf.Max[r] {
			a.Max[r], a.Limit[r], a.Limited = most, most, true
		}
	}
}
