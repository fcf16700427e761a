package promises

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// The rows at one moment, in the terms of the promises.

var kinds = [...]string{"cpu", "gpu", "memory"}

const (
	gpu    = 1
	device = 1000
)

// size has an amount of each kind.
type size [len(kinds)]int64

func sizeOf(list resource.List) (s size) {
	for r, name := range kinds {
		s[r] = list.Get(name)
	}
	return s
}

func (s size) plus(other size, times int64) size {
	for r := range s {
		s[r] += other[r] * times
	}
	return s
}

// amounts is a size that need not be whole.
type amounts [len(kinds)]float64

func (s size) amounts() (a amounts) {
	for r := range s {
		a[r] = float64(s[r])
	}
	return a
}

func (a amounts) plus(other amounts, times float64) amounts {
	for r := range a {
		a[r] += other[r] * times
	}
	return a
}

// holds returns how many times another goes into it.
func (a amounts) holds(other amounts) float64 {
	times := math.Inf(1)
	for r := range a {
		if other[r] > 0 {
			times = min(times, max(a[r], 0)/other[r])
		}
	}
	return times
}

// holding is a container, or the room that a plan has reserved for one.
type holding struct {
	row *model.Container // nil for reserved room
	// plan is the one that has reserved it.
	plan model.PlanID
	// app and request are nil for a container that no task accounts for.
	app     *model.App
	request *model.Request
	node    *model.Node
	size    size
	devices []int
}

func (h *holding) leaving() bool { return h.row != nil && (h.row.Warning != nil || h.row.Stopping) }
func (h *holding) master() bool  { return h.app != nil && h.request == h.app.Spec.Master }

// holdings is what is taken to be held.
type holdings []*holding

func (all holdings) where(test func(*holding) bool) (some holdings) {
	for _, h := range all {
		if test(h) {
			some = append(some, h)
		}
	}
	return some
}

func (all holdings) without(gone holdings) holdings {
	return all.where(func(h *holding) bool { return !slices.Contains(gone, h) })
}

func (all holdings) under(pool, queue string) holdings {
	return all.where(func(h *holding) bool { return h.app != nil && h.node.Pool == pool && within(h.app.Queue, queue) })
}

func (all holdings) ofUser(name string) holdings {
	return all.where(func(h *holding) bool { return h.app.Spec.User == name })
}

func (all holdings) ofApp(app *model.App) holdings {
	return all.where(func(h *holding) bool { return h.app == app })
}

func (all holdings) sum() (total size) {
	for _, h := range all {
		total = total.plus(h.size, 1)
	}
	return total
}

func within(path, ancestor string) bool {
	rest, ok := strings.CutPrefix(path, ancestor)
	return ok && (rest == "" || rest[0] == '.')
}

type view struct {
	now   model.Time
	cfg   *config.Config
	rows  store.Reader
	nodes []*model.Node
	apps  []*model.App
	plans []*model.Reservation
	// waiting has the reservations that are not plans.
	waiting []model.Reservation
	// betweenReviews is set where those may not have been made afresh. Until they are, each keeps all the room that has come free for it.
	betweenReviews   bool
	running, planned holdings
	capacities       map[string]size
	queues           map[string]*queue
	figures          map[[2]string]*figures
}

var pools = []string{config.DefaultPool, "fast"}

func look(snapshot *store.Snapshot, now model.Time) *view {
	rows := snapshot.Read()
	v := &view{
		now: now, cfg: rows.Config(), rows: rows, capacities: map[string]size{},
		nodes: slices.Collect(rows.Nodes("")), apps: slices.Collect(rows.Apps(0)), plans: slices.Collect(rows.Plans()),
	}
	for _, n := range v.nodes {
		if !n.Draining {
			v.capacities[n.Pool] = v.capacities[n.Pool].plus(sizeOf(n.Resources), 1)
		}
	}
	for row := range rows.Containers(0) {
		h := &holding{row: row, node: v.node(row.Node), size: sizeOf(row.Resources), devices: row.Devices["gpu"]}
		if row.Queue != "" {
			h.app = v.app(row.App)
			h.request = requestOf(h.app, row.Request)
		}
		v.running = append(v.running, h)
	}
	for _, plan := range v.plans {
		v.planned = append(v.planned, v.onSpots(plan)...)
	}
	v.waiting = waitingIn(rows)
	return v
}

func (v *view) onSpots(r *model.Reservation) (reserved holdings) {
	for _, spot := range r.Spots {
		app := v.app(r.App)
		request := requestOf(app, spot.Request)
		for range spot.Count {
			reserved = append(reserved, &holding{nil, r.Plan, app, request, v.node(spot.Node), sizeOf(request.Resources), spot.Devices["gpu"]})
		}
	}
	return reserved
}

func waitingIn(rows store.Reader) (waiting []model.Reservation) {
	for _, name := range pools {
		if pool := rows.Pool(name); pool != nil {
			waiting = append(waiting, pool.Kept...)
		}
	}
	return waiting
}

func (v *view) node(name string) *model.Node {
	return v.nodes[slices.IndexFunc(v.nodes, func(n *model.Node) bool { return n.Name == name })]
}

func (v *view) app(id model.AppID) *model.App {
	if i, found := slices.BinarySearchFunc(v.apps, id, func(a *model.App, id model.AppID) int { return cmp.Compare(a.ID, id) }); found {
		return v.apps[i]
	}
	return nil
}

func (v *view) container(id model.ContainerID) *holding {
	if i := slices.IndexFunc(v.running, func(h *holding) bool { return h.row.ID == id }); i >= 0 {
		return v.running[i]
	}
	return nil
}

func requestOf(app *model.App, name string) *model.Request {
	if name == model.MasterRequest {
		return app.Spec.Master
	}
	return &app.Spec.Requests[slices.IndexFunc(app.Spec.Requests, func(r model.Request) bool { return r.Name == name })]
}

// standing is what is held for fairness: reserved room counts, and what is leaving does not.
func (v *view) standing() holdings {
	return append(v.running.where(func(h *holding) bool { return !h.leaving() }), v.planned...)
}

func (v *view) capacity(pool string) size { return v.capacities[pool] }

// share returns the largest fraction of any counted kind of a pool that so many times an amount is.
func (v *view) share(pool string, amount amounts, times float64) (dominant float64) {
	for r, capacity := range v.capacity(pool) {
		if capacity > 0 && v.counted(r) {
			dominant = max(dominant, amount[r]*times/float64(capacity))
		}
	}
	return dominant
}

func (v *view) counted(r int) bool {
	return len(v.cfg.CountedResources) == 0 || slices.Contains(v.cfg.CountedResources, kinds[r])
}

// start is what starts at once: one container, or a whole gang.
type start struct {
	app     *model.App
	members []*model.Request
	// count is how many such starts its application asks for.
	count int
}

func startOf(members holdings) start {
	s := start{app: members[0].app, count: 1}
	for _, h := range members {
		s.members = append(s.members, h.request)
	}
	return s
}

func (s start) String() string { return s.app.Spec.Name + "/" + s.members[0].Name }
func (s start) pool() string   { return s.members[0].Pool }
func (s start) master() bool   { return s.members[0] == s.app.Spec.Master }

func (s start) size() (total size) {
	for _, r := range s.members {
		total = total.plus(sizeOf(r.Resources), 1)
	}
	return total
}

// needsSome reports whether it asks for a kind that passes a test.
func (s start) needsSome(test func(r int) bool) bool {
	for r, need := range s.size() {
		if need > 0 && test(r) {
			return true
		}
	}
	return false
}

func isGang(app *model.App, r *model.Request) bool {
	return r != app.Spec.Master && (r.Gang || app.Spec.Gang)
}

// together reports whether two containers must start and stop together.
func together(a, b *holding) bool {
	return a == b || (a.app != nil && a.app == b.app && isGang(a.app, a.request) && isGang(b.app, b.request) && (a.app.Spec.Gang || a.request == b.request))
}

// unstarted returns the starts that an application's tasks need beside those that it holds.
func unstarted(app *model.App, held holdings) (starts []start) {
	for i := range app.Spec.Requests {
		r := &app.Spec.Requests[i]
		count := r.Count - app.Progress[i].Finished.Len() - len(held.where(func(h *holding) bool { return h.request == r }))
		switch {
		case count <= 0:
		case !isGang(app, r):
			starts = append(starts, start{app, []*model.Request{r}, count})
		case app.Spec.Gang && len(starts) > 0:
			starts[0].members = append(starts[0].members, slices.Repeat([]*model.Request{r}, count)...)
		default:
			starts = append(starts, start{app, slices.Repeat([]*model.Request{r}, count), 1})
		}
	}
	return starts
}

// asked returns the starts that wait for nothing but room and limits, and have no plan.
func (v *view) asked() (starts []start) {
	for _, app := range v.apps {
		waits := v.rows.Waits(app.ID)
		if app.State.Ended() || waits.Dormant || app.Held || len(app.Awaits) > 0 {
			continue
		}
		held := append(v.running.ofApp(app), v.planned.ofApp(app)...)
		wanted, from, backoffs := unstarted(app, held), max(app.Submitted, app.Ready), map[*model.Request]int{}
		for i := range app.Spec.Requests {
			backoffs[&app.Spec.Requests[i]] = len(waits.Requests[len(waits.Requests)-len(app.Spec.Requests)+i].Backoffs)
		}
		if master := app.Spec.Master; master != nil {
			switch masters := held.where((*holding).master); {
			case len(masters) == 0:
				wanted, backoffs[master] = []start{{app, []*model.Request{master}, 1}}, len(waits.Requests[0].Backoffs)
			case masters[0].row == nil || masters[0].leaving():
				continue
			default:
				from = masters[0].row.Started
			}
		}
		for _, s := range wanted {
			member := &holding{app: app, request: s.members[0]}
			regroups := slices.ContainsFunc(held, func(h *holding) bool { return h.leaving() && together(h, member) })
			for _, r := range s.members {
				if s.count -= backoffs[r]; from.Add(r.After) > v.now || regroups {
					s.count = 0
				}
			}
			if s.count > 0 {
				starts = append(starts, s)
			}
		}
	}
	return starts
}
