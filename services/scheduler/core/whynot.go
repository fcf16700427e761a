package core

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// The sentences that say what preemption can do for a waiting request.

// describePreemption says what preemption is doing for k, or runs the search to say why it is not.
func (c *Core) describePreemption(k *ask) string {
	if k.planned > 0 {
		victims, last := 0, c.now
		for _, pl := range k.plans {
			victims, last = victims+pl.staying, max(last, pl.warning.Deadline)
		}
		return fmt.Sprintf("Room is reserved for %d: %s must leave within %s.", k.planned, plural.Of(victims, "victim"), roughly(last.Sub(c.now)))
	}
	p := k.account.pool
	if why := c.preemptionBarred(p); why != "" {
		return fmt.Sprintf("Preemption cannot help: %s.", why)
	}
	if k.isMaster && k.app.hopeless() {
		return "Preemption cannot help: nobody is preempted for a master whose tasks fit no node."
	}
	c.entitle(p)
	s := c.newSearch(k, fairness{})
	found, ok := s.run()
	switch victims := plural.Of(len(found.victims()), "container"); {
	case !ok:
		return fmt.Sprintf("Preemption cannot help: %s.", s.describeFailure())
	case c.cfg.Preemption.ObserveOnly:
		return fmt.Sprintf("Preemption would take %s for it, but observeOnly is set.", victims)
	case !k.due:
		return fmt.Sprintf("Preemption can make room for it in %s, when it has waited the delay.", roughly(k.since.Add(c.delay()).Sub(c.now)))
	default:
		return fmt.Sprintf("Preemption is about to take %s for it.", victims)
	}
}

// describeFailure says why a search found no plan: for the other queues, and then for its own.
func (s *search) describeFailure() string {
	switch {
	case s.met.youngUntil != 0:
		return fmt.Sprintf("the containers that it may take are within minRuntime for %s more", roughly(s.met.youngUntil.Sub(s.now)))
	case s.met.turnUntil != 0:
		return fmt.Sprintf("what it may take would never finish otherwise, and has its turn for %s more", roughly(s.met.turnUntil.Sub(s.now)))
	case s.met.favoured:
		return "the containers that it may take were given their room by an operator"
	case s.met.shielded:
		return "the containers that it may take were started by preemption, and nothing has changed since"
	}
	var reasons []string
	for _, reason := range []string{s.describeOtherQueues(), s.describeOwnLeaf()} {
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if s.ask.isMaster && s.ask.mayCrowdOutTasks() {
		reasons = append(reasons, "nobody is preempted to put a master on a node that its own tasks need")
	}
	return cmp.Or(strings.Join(reasons, "; "), "no other application holds what it lacks")
}

// lacking returns the kind that the claim most plainly lacks, and the account under which it lacks it.
func (s *search) lacking() (r int, scope *account) {
	k := s.ask
	if o := k.maxObstacle(future); o.at != nil {
		return s.judged(o.short).First(), o.at
	}
	return s.judged(cmp.Or(s.shortEverywhere(), k.shape.kinds)).First(), s.pool.root
}

func (s *search) describeOtherQueues() string {
	r, scope := s.lacking()
	leaf, name := s.ask.account.leaf(), s.kinds.names[r]
	var largest *account
	if scope.level == queueLevel {
		for q := range scope.queue.walk() {
			a := s.pool.accounts[q]
			if q.leaf && a != leaf && a.standing(r) > 0 && (largest == nil || a.standing(r)-a.entitlement[r] > largest.standing(r)-largest.entitlement[r]) {
				largest = a
			}
		}
	}
	with := leaf.standing(r) + s.ask.shape.total[r]
	switch {
	case largest == nil:
		return ""
	case largest.standing(r) <= largest.guarantee[r]:
		return fmt.Sprintf("%s is within its guarantee of %s", largest.queue.path, quantity(name, largest.guarantee[r]))
	case !largest.queue.preemptible:
		return largest.queue.path + " is not preemptible"
	case s.cfg.Preemption.Scope == config.ScopeGuarantee && with > leaf.guarantee[r]:
		return fmt.Sprintf("%s would go past its guarantee of %s, and the scope is guarantee", leaf.queue.path, quantity(name, leaf.guarantee[r]))
	case with > leaf.entitlement[r]:
		return fmt.Sprintf("%s holds %s and would go past its entitlement of %s", leaf.queue.path,
			resource.Brief(name, leaf.standing(r)), quantity(name, leaf.entitlement[r]))
	case largest.aboveEntitlement(1<<r) == 0:
		return fmt.Sprintf("%s is within its entitlement of %s", largest.queue.path, quantity(name, largest.entitlement[r]))
	}
	if mine, theirs := fork(leaf, largest); with > leaf.guarantee[r] && !s.evens(mine, theirs) {
		return fmt.Sprintf("%s would end with a weighted dominant share no lower than that of %s", mine.queue.path, theirs.queue.path)
	}
	return fmt.Sprintf("%s is %s above its entitlement, but what may be taken does not free enough where the request could run",
		largest.queue.path, quantity(name, largest.standing(r)-largest.entitlement[r]))
}

func (s *search) describeOwnLeaf() string {
	r, scope := s.lacking()
	own := s.ask.account
	user, leaf, name := own.parent, own.leaf(), s.kinds.names[r]
	switch {
	case leaf.standing(r) == own.standing(r):
		return ""
	case !leaf.queue.preemptible:
		return leaf.queue.path + " is not preemptible"
	case !s.cfg.Preemption.WithinQueues:
		return "it is switched off within queues"
	case leaf.standing(r) == user.standing(r) && leaf.queue.settings.Order == config.OrderFair:
		return fmt.Sprintf("no application of user %s has a lower priority, or a share that taking from it would level", user.member.name)
	case scope == user || leaf.standing(r) == user.standing(r):
		return fmt.Sprintf("no application of user %s that it outranks holds enough", user.member.name)
	case user.standing(r)+s.ask.shape.total[r] > user.entitlement[r]:
		return fmt.Sprintf("user %s holds %s and would go past the user limit of %s", user.member.name,
			resource.Brief(name, user.standing(r)), quantity(name, user.entitlement[r]))
	}
	return fmt.Sprintf("no other user of %s holds enough above the user limit, at a priority that it may take from", leaf.queue.path)
}
