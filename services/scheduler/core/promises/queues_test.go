package promises

import (
	"cmp"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The tree of queues, with each one's guarantee, max and limits.

type queue struct {
	*config.Queue
	path                 string
	parent               *queue
	children             []*queue
	dynamic, preemptible bool
}

func (v *view) queue(path string) *queue {
	if v.queues == nil {
		v.queues = map[string]*queue{}
		v.addQueue(nil, config.RootName, &v.cfg.Root)
		for _, row := range slices.SortedFunc(v.rows.Queues(), func(a, b *model.Queue) int { return cmp.Compare(a.Serial, b.Serial) }) {
			parent := v.queues[config.ParentPath(row.Path)]
			v.addQueue(parent, row.Path, parent.Template).dynamic = true
		}
	}
	return v.queues[path]
}

func (v *view) addQueue(parent *queue, path string, settings *config.Queue) *queue {
	q := &queue{Queue: settings, path: path, parent: parent, preemptible: parent == nil || parent.preemptible}
	if settings.Preemptible != nil {
		q.preemptible = *settings.Preemptible
	}
	if v.queues[path] = q; parent != nil {
		parent.children = append(parent.children, q)
	}
	for _, child := range settings.Queues {
		v.addQueue(q, path+"."+child.Name, child)
	}
	return q
}

// branch returns the queue's ancestor, or itself, that is a sibling of one of the other's.
func (q *queue) branch(other *queue) *queue {
	for !within(other.path, q.parent.path) {
		q = q.parent
	}
	return q
}

func (q *queue) userWeight(name string) float64 { return cmp.Or(q.UserWeights[name], 1) }

type figures struct{ guarantee, max amounts }

// slack covers rounding. It is far below the smallest request.
const slack = 1.5

// toTheLine times the slack takes a lower bound back to the figure itself, so that what lands exactly on that is within it.
const toTheLine = 1.01

func (v *view) of(pool string, q *queue) *figures {
	key := [2]string{pool, q.path}
	if v.figures[key] == nil {
		f := &figures{}
		for r := range kinds {
			if f.max[r] = v.max(pool, q, r); v.counted(r) {
				f.guarantee[r] = v.guarantee(pool, q, r)
			}
		}
		if v.figures == nil {
			v.figures = map[[2]string]*figures{}
		}
		v.figures[key] = f
	}
	return v.figures[key]
}

func amount(share config.Share, r int, whole float64) (value float64, stated bool) {
	term, stated := share.Term(kinds[r])
	if term.Kind == config.Percent {
		return whole * term.Percent / 100, stated
	}
	return float64(term.Value), stated
}

func (v *view) max(pool string, q *queue, r int) float64 {
	if q.parent == nil {
		return float64(v.capacity(pool)[r])
	}
	above, share := v.of(pool, q.parent).max[r], q.Pools[pool].Max
	if share.IsZero() {
		share = q.Max
	}
	if own, stated := amount(share, r, above); stated && (share.All == nil || v.counted(r)) {
		return min(own, above)
	}
	return above
}

// stated returns a guarantee before any scaling. A parent that states none has the sum of its children's absolute ones.
func (q *queue) stated(pool string, r int, whole float64) float64 {
	share := q.Pools[pool].Guarantee
	if pool == config.DefaultPool {
		share = q.Guarantee
	}
	value, _ := amount(share, r, whole)
	for _, child := range q.children {
		if share.IsZero() && !child.dynamic {
			value += child.stated(pool, r, 0)
		}
	}
	return value
}

func (v *view) guarantee(pool string, q *queue, r int) float64 {
	if q.parent == nil {
		return float64(v.capacity(pool)[r])
	}
	whole, promised := v.of(pool, q.parent).guarantee[r], 0.0
	for _, sibling := range q.parent.children {
		own := sibling.stated(pool, r, whole)
		if sibling.dynamic && promised+own > whole {
			own = 0
		}
		if promised += own; sibling == q && q.dynamic {
			return own
		}
	}
	return q.stated(pool, r, whole) * min(1, whole/max(promised, 1))
}

// userCap is hard. With no factor, or no guarantee of the kind, it is the queue's max.
func (v *view) userCap(pool string, leaf *queue) (most amounts) {
	f := v.of(pool, leaf)
	for r := range most {
		if most[r] = f.max[r]; leaf.UserLimitFactor > 0 && f.guarantee[r] >= 1 {
			most[r] = min(most[r], leaf.UserLimitFactor*f.guarantee[r])
		}
	}
	return most
}

func (v *view) masterLimits(pool string, leaf *queue) (ofLeaf, ofUser amounts) {
	users := map[string]bool{}
	for _, app := range v.apps {
		if app.Queue == leaf.path && (!app.State.Ended() || len(v.running.ofApp(app)) > 0) {
			users[app.Spec.User] = true
		}
	}
	part := max(leaf.MinUserPercent/100, 1/float64(len(users)))
	for r, most := range v.userCap(pool, leaf) {
		if ofLeaf[r], ofUser[r] = math.Inf(1), math.Inf(1); v.counted(r) {
			ofLeaf[r], ofUser[r] = v.of(pool, leaf).max[r]*leaf.MaxMasterPercent/100, most*leaf.MaxMasterPercent/100*part
		}
	}
	return ofLeaf, ofUser
}

// passes reports whether need, on top of what is held, would pass a limit in some kind that it asks for.
func passes(held holdings, need size, limit amounts) bool {
	for r, used := range held.sum() {
		if need[r] > 0 && float64(used+need[r]) > limit[r]+0.01 {
			return true
		}
	}
	return false
}

// limited reports whether the queue's own max is below its parent's.
func (v *view) limited(pool string, q *queue) bool {
	return q.parent != nil && v.of(pool, q).max != v.of(pool, q.parent).max
}

const userCap = "the user's cap"

// overLimit names a max, a cap or a leaf's master limit that the start would pass beside what is held.
func (v *view) overLimit(s start, held holdings) string {
	pool, leaf, need := s.pool(), v.queue(s.app.Queue), s.size()
	for q := leaf; q.parent != nil; q = q.parent {
		limit := v.of(pool, q).max
		for r := range limit { // the pool's own size is for its nodes to enforce
			if limit[r] == v.of(pool, q.parent).max[r] {
				limit[r] = math.Inf(1)
			}
		}
		if passes(held.under(pool, q.path), need, limit) {
			return "the max of " + q.path
		}
	}
	inLeaf := held.under(pool, leaf.path)
	own := inLeaf.ofUser(s.app.Spec.User)
	alwaysLeft := len(own) == 0 || (len(own) == 1 && own[0].master() && !s.master())
	limit := v.userCap(pool, leaf)
	for r := range limit {
		if limit[r] == v.of(pool, leaf).max[r] && limit[r] != leaf.UserLimitFactor*v.of(pool, leaf).guarantee[r] {
			limit[r] = math.Inf(1)
		}
	}
	if !alwaysLeft && passes(own, need, limit) {
		return userCap
	}
	if masters := inLeaf.where((*holding).master); s.master() && len(masters) > 0 {
		if ofLeaf, _ := v.masterLimits(pool, leaf); passes(masters, need, ofLeaf) {
			return "the leaf's master limit"
		}
	}
	return ""
}

func (v *view) overUserMasterLimit(s start, held holdings) bool {
	if !s.master() {
		return false
	}
	_, ofUser := v.masterLimits(s.pool(), v.queue(s.app.Queue))
	masters := held.under(s.pool(), s.app.Queue).ofUser(s.app.Spec.User).where((*holding).master)
	return len(masters) > 0 && passes(masters, s.size(), ofUser)
}

// overAppLimit reports whether the others that have a place leave none for the application.
func (v *view) overAppLimit(app *model.App, hasPlace func(*model.App) bool) bool {
	full := func(most *int, counts func(*model.App) bool) bool {
		places := 0
		for _, other := range v.apps {
			if most != nil && other != app && hasPlace(other) && counts(other) {
				places++
			}
		}
		return most != nil && places >= *most
	}
	leaf := v.queue(app.Queue)
	for q := leaf; q != nil; q = q.parent {
		if full(q.MaxRunningApps, func(other *model.App) bool { return within(other.Queue, q.path) }) {
			return true
		}
	}
	return full(leaf.MaxRunningAppsPerUser, func(other *model.App) bool { return other.Queue == app.Queue && other.Spec.User == app.Spec.User })
}

func runs(app *model.App) bool { return app.State == model.AppRunning }

// hasPlace reports whether an application runs, or has room reserved.
func (v *view) hasPlace(app *model.App) bool {
	return runs(app) || len(v.planned.ofApp(app)) > 0 || slices.ContainsFunc(v.waiting, func(r model.Reservation) bool { return r.App == app.ID })
}
