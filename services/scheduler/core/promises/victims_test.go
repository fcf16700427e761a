package promises

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Who surely may be taken for a start, and the cheapest of those that make room for it, by brute force.

// groups parts containers into those that go together: a task, a gang, or a master with its tasks.
func groups(all holdings) (groups []holdings) {
	for len(all) > 0 {
		first := all[0]
		group := all.where(func(h *holding) bool { return together(h, first) })
		if own := all.ofApp(first.app); slices.ContainsFunc(own, (*holding).master) {
			group = own
		}
		groups, all = append(groups, group), all.without(group)
	}
	return groups
}

// unsaved returns the time since a container's start or last checkpoint.
func unsaved(row *model.Container, at model.Time) time.Duration {
	ran := at.Sub(row.Started)
	if row.Checkpoint > 0 {
		return ran % row.Checkpoint
	}
	return ran
}

// loss returns the work that victims warned now would lose, in time of the whole pool. A start costs a second.
func (v *view) loss(victims holdings) (lost time.Duration) {
	for _, h := range victims {
		lost += time.Duration(v.share(h.node.Pool, h.size.amounts(), 1) * float64(unsaved(h.row, v.now.Add(v.cfg.Preemption.Grace))+time.Second))
	}
	return lost
}

// rule says whether a group may go, while so much is still held.
type rule func(group, held holdings) bool

// choice is some victims that make room.
type choice struct {
	victims holdings
	loss    time.Duration
}

// cheapest tries the sets of at most so many groups of tasks that a rule lets go one after another, the smallest first.
func (o *oracle) cheapest(v *view, s start, kept []model.Reservation, allowed rule, most int) (best choice, found bool) {
	held := v.standing()
	candidates := slices.DeleteFunc(groups(held.where(func(h *holding) bool {
		return h.row != nil && h.app != nil && h.app != s.app && !h.master() && h.node.Pool == s.pool()
	})), func(group holdings) bool {
		return slices.ContainsFunc(group, func(h *holding) bool { return o.safe(v, h) }) || !allowed(group, held)
	})
	if len(candidates) == 0 {
		return best, false
	}
	slices.SortStableFunc(candidates, func(a, b holdings) int {
		x, y := a.sum(), b.sum()
		return cmp.Or(slices.Compare(x[:], y[:]), cmp.Compare(v.loss(a), v.loss(b)))
	})
	best.loss = math.MaxInt64
	tries := 3000 // which a plain world does not reach
	var try func(taken, held holdings, candidates []holdings, most int)
	try = func(taken, held holdings, candidates []holdings, most int) {
		if tries--; tries < 0 || v.loss(taken) >= best.loss {
			return
		}
		if v.fits(s, held, kept) {
			best, found = choice{taken, v.loss(taken)}, true
			return
		}
		for i, group := range candidates {
			if most == 0 || !v.fits(s, held.without(slices.Concat(candidates[i:]...)), kept) {
				return
			}
			if allowed(group, held) {
				try(slices.Concat(taken, group), held.without(group), candidates[i+1:], most-1)
			}
		}
	}
	try(nil, held, candidates, most)
	return best, found
}

// safe reports whether no ordinary plan takes a container, whatever the shares are: its queue is not preemptible, it is within
// minRuntime, no warning could reach it, or a plan has started it or is to start more of its gang.
func (o *oracle) safe(v *view, h *holding) bool {
	return !v.queue(h.app.Queue).preemptible || v.now.Sub(h.row.Started) < v.cfg.Preemption.MinRuntime || h.node.State != model.NodeReady ||
		o.shielded[h.row.Plan] || slices.ContainsFunc(v.planned, func(other *holding) bool { return together(h, other) })
}

func favoured(group holdings) bool {
	return slices.ContainsFunc(group, func(h *holding) bool { return slices.Contains(h.app.Favoured, h.row.ID) })
}

// barred reports whether the settings stop all ordinary plans in a pool.
func (v *view) barred(pool string) bool {
	settings, used, reached := v.cfg.Preemption, v.running.under(pool, config.RootName).sum(), false
	for r, capacity := range v.capacity(pool) {
		reached = reached || float64(used[r]) > settings.UtilizationThreshold*float64(capacity)
	}
	return settings.Scope == config.ScopeOff || settings.ObserveOnly || !reached
}

// withinGuarantee reports whether a queue stays within its guarantee of all that the start asks for.
func (v *view) withinGuarantee(s start, q *queue) bool {
	need := s.size()
	for r := range need {
		if !v.counted(r) {
			need[r] = 0
		}
	}
	return !passes(v.standing().under(s.pool(), q.path), need, v.of(s.pool(), q).guarantee)
}

// entitled reports whether a start surely leaves its leaf within its entitlement.
func (s *shares) entitled(st start) bool {
	return !passes(s.standing.under(onlyPool, st.app.Queue), st.size(), s.entitlement(s.queue(st.app.Queue)).least.plus(s.rounding(), toTheLine))
}

// withinUserLimit reports whether a start surely leaves its user within the user limit.
func (s *shares) withinUserLimit(st start) bool {
	leaf, user := s.queue(st.app.Queue), st.app.Spec.User
	return s.amount(s.standing.under(onlyPool, leaf.path).ofUser(user))+float64(st.size()[s.kind]) <= s.userLimit(leaf, user).least+toTheLine*slack
}

// aboveGuarantee reports, for each kind, whether what runs in a queue is above its guarantee.
func (v *view) aboveGuarantee(pool string, q *queue, held holdings) (above [len(kinds)]bool) {
	for r, used := range held.under(pool, q.path).where(func(h *holding) bool { return h.row != nil }).sum() {
		above[r] = float64(used) > v.of(pool, q).guarantee[r]+0.01
	}
	return above
}

// forGuarantee lets a group go whose leaf and branch are above their guarantees of all that it holds.
func (v *view) forGuarantee(s start) rule {
	return func(group, held holdings) bool {
		own, leaf := v.queue(s.app.Queue), v.queue(group[0].app.Queue)
		if leaf == own {
			return false
		}
		ofLeaf, ofBranch := v.aboveGuarantee(s.pool(), leaf, held), v.aboveGuarantee(s.pool(), leaf.branch(own), held)
		for r, amount := range group.sum() {
			if amount > 0 && v.counted(r) && (!ofLeaf[r] || !ofBranch[r]) {
				return false
			}
		}
		return true
	}
}

// fromBorrowers lets a group go whose leaf is above both its guarantee and its entitlement, in all that the group holds.
func (s *shares) fromBorrowers(st start) rule {
	return func(group, held holdings) bool {
		leaf := s.queue(group[0].app.Queue)
		above, used := s.aboveGuarantee(onlyPool, leaf, held), held.under(onlyPool, leaf.path).sum().amounts()
		for r, amount := range group.sum() {
			if amount > 0 && (!above[r] || used[r] <= s.entitlement(leaf).most[r]) {
				return false
			}
		}
		return leaf.path != st.app.Queue
	}
}

// forFairShare also compares weighted dominant shares where the two branches meet.
func (s *shares) forFairShare(st start) rule {
	borrows, own := s.fromBorrowers(st), s.queue(st.app.Queue)
	return func(group, held holdings) bool {
		if !borrows(group, held) {
			return false
		}
		leaf := s.queue(group[0].app.Queue)
		mine, theirs := own.branch(leaf), leaf.branch(own)
		with, theirHeld := held.under(onlyPool, mine.path).sum().plus(st.size(), 1), held.under(onlyPool, theirs.path).sum()
		return s.share(onlyPool, with.amounts(), theirs.Weight) < s.share(onlyPool, theirHeld.amounts(), mine.Weight)
	}
}

// forUserLimit lets a group go whose user is above the limit, and has the higher weighted share.
func (s *shares) forUserLimit(st start) rule {
	leaf, user := s.queue(st.app.Queue), st.app.Spec.User
	return func(group, held holdings) bool {
		from := group[0].app
		if from.Queue != leaf.path || from.Spec.User == user || (leaf.PreemptionOrder == config.PriorityFirst && outranks(from, st.app)) {
			return false
		}
		inLeaf := held.under(onlyPool, leaf.path)
		mine, theirs := s.amount(inLeaf.ofUser(user))+float64(st.size()[s.kind]), s.amount(inLeaf.ofUser(from.Spec.User))
		return s.aboveLimit(leaf, from.Spec.User, theirs) && mine/leaf.userWeight(user) < theirs/leaf.userWeight(from.Spec.User)
	}
}

func (s *shares) aboveLimit(leaf *queue, user string, held float64) bool {
	return held > s.userLimit(leaf, user).most
}

// forLevelling lets a group go of the user's own application that has more, and is left with no less than the claimant has now.
func (s *shares) forLevelling(st start) rule {
	return func(group, held holdings) bool {
		from := group[0].app
		mine, theirs := s.amount(held.ofApp(st.app)), s.amount(held.ofApp(from))
		return from.Queue == st.app.Queue && from.Spec.User == st.app.Spec.User && !outranks(from, st.app) &&
			mine+float64(st.size()[s.kind]) < theirs && theirs-s.amount(group) >= mine
	}
}

func outranks(a, b *model.App) bool { return *a.Spec.Priority > *b.Spec.Priority }

// forPriority lets a lower priority in the same leaf go: the user's own, or under priority-first anybody's.
func (v *view) forPriority(s start) rule {
	return func(group, _ holdings) bool {
		from := group[0].app
		return from.Queue == s.app.Queue && outranks(s.app, from) && !favoured(group) &&
			(from.Spec.User == s.app.Spec.User || v.queue(from.Queue).PreemptionOrder == config.PriorityFirst)
	}
}

// thrifty narrows a rule of fairness to the kills that thrift surely allows. Work that started
// on credit is not taken, nor is what an operator made room for, nor room that would go to a reservation.
func (o *oracle) thrifty(v *view, allowed rule) rule {
	standing := v.standing()
	return func(group, held holdings) bool {
		if favoured(group) || slices.ContainsFunc(group, func(h *holding) bool {
			return h.row.ProtectedUntil > v.now || slices.ContainsFunc(v.waiting, func(r model.Reservation) bool {
				return slices.ContainsFunc(r.Spots, func(spot model.Spot) bool { return spot.Node == h.node.Name })
			})
		}) {
			return false
		}
		cheap := o.lost+v.loss(standing.without(held))+v.loss(group) < allowance && !slices.ContainsFunc(group, func(h *holding) bool {
			return v.endsSoon(h) && v.now.Sub(h.row.Started) > young // a checkpoint sets off no review
		})
		return (cheap || !v.cfg.Preemption.Thrift) && allowed(group, held)
	}
}

const (
	// allowance is what kills for fairness may lately have cost a pool.
	allowance = 2 * time.Hour
	// young is the most that work may have to lose and count as cheap.
	young = 15 * time.Minute
)

func (v *view) endsSoon(h *holding) bool {
	return h.leftBy(v.now.Add(soon))
}
