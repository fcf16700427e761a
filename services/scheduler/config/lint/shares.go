package lint

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

var (
	guaranteeKey = wording{"guarantee", "capacity", "minResources"}
	maxKey       = wording{"max", "maximum-capacity", "maxResources"}
)

// key returns the full key of a guarantee or a max in the queue's pool.
func (q *Queue) key(name string) string {
	if q.Pool == config.DefaultPool {
		return name
	}
	return "pools." + q.Pool + "." + name
}

func (q *Queue) inPool() string {
	if q.Pool == config.DefaultPool {
		return ""
	}
	return "in the pool " + q.Pool + ", "
}

func (c *checker) checkShares(queues []*Queue) {
	for _, q := range queues {
		c.checkPromises(q)
		c.checkMax(q)
		c.checkClaimable(q)
		if c.hasGuarantee(q) {
			c.guaranteed[q.Path] = true
		}
	}
}

func (c *checker) hasGuarantee(q *Queue) bool {
	_, has := c.find(q, func(name string) bool { return !q.Guarantee[name].isZero() })
	return has
}

// checkCapacity finds the queues below a parent that get nothing, given the pools that are open to it.
func (c *checker) checkCapacity(parent *Queue, pools []string) {
	for _, q := range parent.children {
		open := slices.DeleteFunc(slices.Clone(pools), func(pool string) bool { return c.closes(shareIn(q.settings, pool).Max) })
		switch {
		case len(open) == 0:
			c.report("zero-capacity", q.Path, "max", "raise its "+c.say(maxKey)+", or remove the queue", "its max is zero, so nothing can run in it")
			continue
		case !c.guaranteed[q.Path] && q.Weight == 0 && (parent.Weight > 0 || c.guaranteed[parent.Path]):
			c.report("zero-capacity", q.Path, "weight",
				c.say(wording{"give it a guarantee or a weight", "give it a capacity above 0", "give it minResources or a weight"}),
				"it has no guarantee and no weight, so it runs only on room that no other queue wants%s",
				c.say(wording{capacity: "; YARN would reject its applications or let one run at a time"}))
		}
		c.checkCapacity(q, open)
	}
}

// closes tells a max of zero that closes a queue from one that keeps it off the GPUs.
func (c *checker) closes(most config.Share) bool {
	return slices.ContainsFunc([]string{"cpu", "memory"}, func(name string) bool {
		term, stated := most.Term(name)
		return stated && term.Value == 0 && term.Percent == 0 && (most.All == nil || c.counts(name))
	})
}

// checkPromises finds children that are promised more than their parent has.
func (c *checker) checkPromises(q *Queue) {
	const trap = "guarantee-cannot-be-met"
	promised := Amounts{}
	var last *Queue
	for _, child := range q.children {
		if child.isTemplate() {
			if name, found := c.find(q, func(name string) bool { return child.Guarantee[name].isZero() && !child.stated[name].isZero() }); found {
				c.report(trap, child.Path, child.key("guarantee"), "lower its "+c.say(guaranteeKey)+", or that of the queues beside it",
					"%s%s does not have %s unpromised, so no created queue gets this guarantee", q.inPool(), q.Path, child.stated[name].describe(name))
			}
			continue
		}
		for name, stated := range child.stated {
			promised[name] = promised[name].plus(stated)
		}
		if last == nil || !child.share().Guarantee.IsZero() {
			last = child
		}
		if _, found := c.find(q, func(name string) bool {
			term, _ := child.share().Guarantee.Term(name)
			return term.Kind == config.PercentOfRest && term.Percent > 0 && child.stated[name].isZero() && !q.Guarantee[name].isZero()
		}); found {
			c.report(trap, child.Path, child.key("guarantee"), "lower the "+c.say(guaranteeKey)+" of the queues beside it",
				"%sthe queues beside it take all that %s has, so its part of the rest is nothing", q.inPool(), q.Path)
		}
	}
	if name, found := c.find(q, func(name string) bool { return promised[name].exceeds(q.Guarantee[name]) }); found {
		at := c.Locate(last.Path, last.key("guarantee"))
		fix := "lower their " + c.say(guaranteeKey)
		if q.parent != nil {
			fix += ", or raise that of " + q.Path
		}
		c.Findings = append(c.Findings, Finding{at.File, at.Line, trap, q.Path,
			q.inPool() + "its children are promised " + promised[name].describe(name) + " and it has " + q.Guarantee[name].describe(name) +
				", so each guarantee is scaled down", fix})
	}
}

// checkClaimable finds a parent's guarantee that nothing enforces, since only leaves preempt.
func (c *checker) checkClaimable(q *Queue) {
	if c.Config.Preemption.Scope != config.ScopeGuarantee || q.parent == nil || len(q.children) == 0 ||
		!c.hasGuarantee(q) || slices.ContainsFunc(q.children, c.hasGuarantee) {
		return
	}
	c.report("guarantee-cannot-be-claimed", q.Path, q.key("guarantee"),
		c.say(wording{"give them a guarantee, or set scope: fair-share", "give them a capacity above 0", "give them minResources, or set a fair-share timeout"}),
		"%sno queue below it has a guarantee, and a queue preempts only up to its own, so what others have borrowed is never taken back", q.inPool())
}

func (c *checker) checkMax(q *Queue) {
	if q.parent == nil {
		return
	}
	if name, found := c.find(q, func(name string) bool {
		// A guarantee that is merely larger than the cluster is checkPromises' to report.
		limited := q.Max[name] != q.parent.Max[name]
		return q.Guarantee[name].exceeds(q.Max[name]) || limited && q.stated[name].exceeds(q.Max[name])
	}); found {
		c.report("max-below-guarantee", q.Path, q.key("max"), "raise the "+c.say(maxKey)+" here or above, or lower its "+c.say(guaranteeKey),
			"%sits max, %s, is below its guarantee, %s, so it can never hold what it is promised",
			q.inPool(), q.Max[name].describe(name), q.stated[name].describe(name))
	}
}

// checkProtected finds a queue that can keep what it borrows from others' guarantees.
func (c *checker) checkProtected(queues []*Queue) {
	if c.Config.Preemption.Scope == config.ScopeOff {
		return
	}
	root, promised := queues[0], Amounts{}
	for _, q := range queues {
		for name, guarantee := range q.Guarantee {
			if !q.settings.IsParent() {
				promised[name] = promised[name].plus(guarantee)
			}
		}
	}
	for _, q := range queues {
		if q.Preemptible || q.UserCap == nil {
			continue
		}
		if name, found := c.find(q, func(name string) bool {
			toOthers := promised[name].minus(q.Guarantee[name])
			return toOthers.exceeds(amount{}) && q.Max[name].plus(toOthers).exceeds(root.Max[name])
		}); found {
			c.report("protected-borrower", q.Path, "preemptible", "lower its "+c.say(maxKey)+" to its guarantee, or let it be preempted",
				"it may grow to %s and is never preempted, so other queues can wait for their guarantees as long as it runs", q.Max[name].describe(name))
		}
	}
}
