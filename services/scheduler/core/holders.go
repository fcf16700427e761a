package core

import (
	"cmp"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
)

// The order of victims: the branch with the highest weighted dominant share,
// then the user furthest above the limit, then the lowest priority, then the
// least work lost. It is brought up to date only when a search needs it.

// maxUnranked bounds the backlog of that work in a pool where nothing is preempted.
const maxUnranked = 1 << 14

func (a *account) markUnranked() {
	if !a.unranked {
		a.unranked = true
		a.pool.unranked = append(a.pool.unranked, a)
	}
}

func (c *Core) rankHolders(p *pool) {
	for _, a := range p.unranked {
		if a.unranked = false; a.unsorted {
			a.sortTasks()
		}
		switch {
		case a.parent == nil:
		case a.running > 0:
			if a.holding == nil {
				a.holding = &rank.Entry[*account]{Value: a}
			}
			a.parent.holders.Put(a.holding, c.holderKey(a), nil, nil)
		case a.holding != nil:
			a.holding.Remove()
		}
	}
	clear(p.unranked)
	p.unranked = p.unranked[:0]
}

func (c *Core) holderKey(a *account) (key rank.Key) {
	switch a.level {
	case queueLevel:
		key.Ranks[0], key.Serial = -c.share(a, nil), ^a.queue.serial
	case userLevel:
		key.Ranks[0], key.Serial = -c.share(a, nil), ^a.member.serial
	default:
		key.Ranks[0] = float64(a.app.priority)
		if a.queue.settings.Order == config.OrderFair {
			key.Ranks[1] = -c.share(a, nil)
		}
		if newest := cmp.Or(a.newest, a.going, a.app.runningMaster); newest != nil {
			key.Serial = ^uint64(newest.row.ID)
		}
	}
	return key
}

// compareOwners orders two containers by who holds them, the first victim
// first. Masters go last, and the claimant's own leaf after other queues.
func (s *search) compareOwners(a, b *container) int {
	if a.ask.isMaster != b.ask.isMaster {
		return lastIf(a.ask.isMaster)
	}
	if a.ask.account == b.ask.account {
		return 0
	}
	mine, theirs := fork(a.ask.account, b.ask.account)
	if own := s.ask.account.leaf(); mine == own || theirs == own {
		return lastIf(mine == own)
	}
	x, y := mine.holding.Key(), theirs.holding.Key()
	return cmp.Or(cmp.Compare(x.Ranks[0], y.Ranks[0]), cmp.Compare(x.Ranks[1], y.Ranks[1]))
}

func (s *search) compareVictims(a, b *container) int {
	return cmp.Or(s.compareOwners(a, b), cmp.Compare(b.row.ID, a.row.ID))
}

func lastIf(last bool) int {
	if last {
		return 1
	}
	return -1
}

// eachCandidate visits, in order, the containers at or below a that the policy
// might let the search take, until visit returns true. It visits masters if
// the search is down to those, and otherwise tasks.
func (s *search) eachCandidate(a *account, visit func(*container) bool) bool {
	s.work++
	if a.level == appLevel {
		return s.eachOfApp(a, visit)
	}
	own := s.ask.account
	for own != nil && own.parent != a {
		own = own.parent
	}
	// The claimant's own leaf comes last, and the way to it is never given up.
	ownLeaf := own != nil && own.isLeaf()
	for child := range a.holders.All() {
		s.work++
		switch {
		case child == own && ownLeaf:
			continue
		case child == own:
			own = nil
		case s.policy.givesUp(s, child):
			return s.eachOfOwn(own, visit)
		}
		if s.explores(child) && s.eachCandidate(child, visit) {
			return true
		}
	}
	return s.eachOfOwn(own, visit)
}

func (s *search) eachOfOwn(own *account, visit func(*container) bool) bool {
	return own != nil && own.running > 0 && s.explores(own) && s.eachCandidate(own, visit)
}

func (s *search) eachOfApp(a *account, visit func(*container) bool) bool {
	if s.masters {
		master := a.app.runningMaster
		return master != nil && master.ask.account == a && visit(master)
	}
	for v := a.newest; v != nil; v = v.older {
		if s.work++; !v.chosen && visit(v) {
			return true
		}
	}
	return false
}

func (s *search) explores(a *account) bool {
	if s.masters && a.masterCount == 0 {
		return false
	}
	return s.policy.explores(s, a)
}
