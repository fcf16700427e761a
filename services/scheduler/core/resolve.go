package core

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// How the configuration's percentages and quantities become each account's figures.

// tolerance is the relative error allowed to floating-point arithmetic.
const tolerance = 1e-12

// whole rounds down, except that what misses a whole number only by rounding error is that number.
func whole(x float64) int64 {
	if nearest := math.Round(x); math.Abs(x-nearest) <= x*tolerance {
		x = nearest
	}
	return int64(min(x, vec.Unlimited/2))
}

// shareIn returns the queue's guarantee and max in a pool.
func (q *queue) shareIn(pool string) config.PoolShare {
	share := q.settings.Pools[pool]
	if pool == config.DefaultPool {
		share.Guarantee = q.settings.Guarantee
	}
	if share.Max.IsZero() {
		share.Max = q.settings.Max
	}
	return share
}

// binds reports whether a max applies to a resource: it is counted, or the max names it.
func (c *Core) binds(most config.Share, name string) bool {
	counted := c.cfg.CountedResources
	return most.All == nil || len(counted) == 0 || slices.Contains(counted, name)
}

// applyMax returns a queue's max of a resource, given its parent's, which may be infinite.
func applyMax(share config.Share, name string, parent float64) float64 {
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
func (q *queue) stated(pool, name string, parent, rest float64) float64 {
	guarantee := q.shareIn(pool).Guarantee
	if guarantee.IsZero() {
		sum := 0.0
		for _, child := range q.children {
			if !child.dynamic {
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

func (c *Core) resolveTree(p *pool) {
	root := p.root
	for r, capacity := range p.capacity {
		root.exactGuarantee[r] = float64(capacity)
	}
	c.resolveQueue(root)
}

// resolveQueue sets the figures of a queue whose exact guarantee is known, and of all below it.
func (c *Core) resolveQueue(a *account) {
	p, share := a.pool, a.queue.shareIn(a.pool.name)
	a.weight, a.limited = a.queue.settings.Weight, false
	for r, name := range c.kinds.names {
		above := float64(p.capacity[r])
		if a.parent != nil {
			above = a.parent.exactMax[r]
		}
		a.exactMax[r], a.limit[r] = above, vec.Unlimited
		if c.binds(share.Max, name) {
			a.exactMax[r] = applyMax(share.Max, name, above)
		}
		if !c.kinds.counted.Has(r) {
			a.exactGuarantee[r] = 0
		}
		a.max[r], a.guarantee[r] = whole(a.exactMax[r]), whole(a.exactGuarantee[r])
		a.masterLimit[r] = whole(a.exactMax[r] * a.queue.settings.MaxMasterPercent / 100)
		if a.exactMax[r] < above {
			a.limit[r], a.limited = a.max[r], true
		}
		c.promiseToChildren(a, r, name)
	}
	for _, q := range a.queue.children {
		child := p.accounts[q]
		if q.dynamic {
			c.promiseFromTemplate(child)
		}
		c.resolveQueue(child)
	}
}

// promiseToChildren sets the configured children's guarantees of one resource,
// scaled down in proportion if they sum to more than the parent's.
func (c *Core) promiseToChildren(a *account, r int, name string) {
	p, own := a.pool, a.exactGuarantee[r]
	sum := func(rest float64) (total float64) {
		for _, q := range a.queue.children {
			if !q.dynamic {
				p.accounts[q].exactGuarantee[r] = q.stated(p.name, name, own, rest)
				total += p.accounts[q].exactGuarantee[r]
			}
		}
		return total
	}
	a.rest[r] = max(own-sum(0), 0)
	total := sum(a.rest[r])
	a.unpromised[r] = max(own-total, 0)
	if total <= own {
		return
	}
	for _, q := range a.queue.children {
		if !q.dynamic {
			p.accounts[q].exactGuarantee[r] *= own / total
		}
	}
}

// promiseFromTemplate gives a dynamic queue its template's guarantee if the
// parent has that much unpromised, and none otherwise.
func (c *Core) promiseFromTemplate(a *account) {
	parent := a.parent
	a.promised = true
	for r, name := range c.kinds.names {
		own := parent.exactGuarantee[r]
		a.exactGuarantee[r] = a.queue.stated(a.pool.name, name, own, parent.rest[r])
		if c.kinds.counted.Has(r) && a.exactGuarantee[r] > parent.unpromised[r]+own*tolerance {
			a.promised = false
		}
	}
	if !a.promised {
		clear(a.exactGuarantee)
	}
	for r, amount := range a.exactGuarantee {
		parent.unpromised[r] -= amount
	}
}

// passOnGuarantee gives a removed dynamic queue's guarantee to the oldest sibling without one.
func (c *Core) passOnGuarantee(gone *account) {
	p, parent := gone.pool, gone.parent
	if !gone.promised || gone.guarantee.Kinds() == 0 {
		return
	}
	for r, amount := range gone.exactGuarantee {
		parent.unpromised[r] += amount
	}
	for _, q := range parent.queue.children {
		if heir := p.accounts[q]; q.dynamic && !heir.promised {
			c.promiseFromTemplate(heir)
			c.resolveQueue(heir)
			c.resettle(heir, func(*account) bool { return false })
			c.refresh(heir)
			p.stirred, p.plansInDoubt, p.review.wanted = true, true, true
			return
		}
	}
}

// resolveUser sets a user's weight and cap. No cap is derived from a zero guarantee.
func (c *Core) resolveUser(a *account) {
	leaf, factor := a.parent, a.queue.settings.UserLimitFactor
	a.weight, a.limited = a.queue.userWeight(a.member.name), false
	for r := range a.max {
		a.max[r], a.limit[r] = leaf.max[r], vec.Unlimited
		if most := whole(leaf.exactGuarantee[r] * factor); factor > 0 && leaf.guarantee[r] > 0 && most <= leaf.max[r] {
			a.max[r], a.limit[r], a.limited = most, most, true
		}
	}
}

// Figures are a queue's effective guarantee and max in one pool.
type Figures struct {
	Queue          string
	Guarantee, Max resource.List
}

// Resolve returns the figures of every configured queue, parents first, in a pool of the given size.
func Resolve(cfg *config.Config, pool string, capacity resource.List) []Figures {
	rows := store.New()
	rows.Put(cfg)
	if len(capacity) > 0 {
		capacity = capacity[:min(len(capacity), MaxResourceKinds)]
		rows.Put(&model.Node{NodeSpec: model.NodeSpec{Resources: capacity, Pool: poolName(pool)}, State: model.NodeReady})
	}
	c := open(rows, Options{}, 0)
	var figures []Figures
	for q := range c.root.walk() {
		a := c.pool(poolName(pool)).accounts[q]
		figures = append(figures, Figures{q.path, c.kinds.list(a.guarantee), c.kinds.list(a.max)})
	}
	return figures
}
