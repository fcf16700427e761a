package promises

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Whether a start fits, by trying.

// room is what a node has free, in all and on each device.
type room struct {
	node    *model.Node
	free    size
	devices [8]int64
}

func roomOn(n *model.Node, held holdings) room {
	rest := room{node: n, free: sizeOf(n.Resources)}
	for i := range rest.free[gpu] / device {
		rest.devices[i] = device
	}
	for _, h := range held {
		if h.node == n {
			rest = rest.less(h.size, h.devices...)
		}
	}
	return rest
}

func (rest room) less(taken size, devices ...int) room {
	rest.free = rest.free.plus(taken, -1)
	for _, i := range devices {
		rest.devices[i] -= min(taken[gpu], device)
	}
	return rest
}

func (rest room) atMost(other room) room {
	for r := range rest.free {
		rest.free[r] = min(rest.free[r], other.free[r])
	}
	for i := range rest.devices {
		rest.devices[i] = min(rest.devices[i], other.devices[i])
	}
	return rest
}

// overfull reports whether the node has too little of what a container on it uses.
func (rest room) overfull(h *holding) bool {
	for r, amount := range h.size {
		if amount > 0 && rest.free[r] < 0 {
			return true
		}
	}
	return slices.ContainsFunc(h.devices, func(i int) bool { return rest.devices[i] < 0 })
}

func suits(n *model.Node, r *model.Request) bool {
	for label, values := range r.Selector {
		if !slices.Contains(values, n.Labels[label]) {
			return false
		}
	}
	return n.Pool == r.Pool && !n.Draining
}

// ways returns what would be left by each way of putting a container on the node.
func (rest room) ways(r *model.Request) (ways []room) {
	need := sizeOf(r.Resources)
	if !suits(rest.node, r) || rest.less(need).overfull(&holding{size: need}) {
		return nil
	}
	var whole []int
	for i, free := range rest.devices {
		if need[gpu] > 0 && need[gpu] < device && free >= need[gpu] {
			ways = append(ways, rest.less(need, i))
		} else if free == device {
			whole = append(whole, i)
		}
	}
	if count := int(need[gpu] / device); need[gpu]%device == 0 && count <= len(whole) {
		return []room{rest.less(need, whole[:count]...)}
	}
	return ways
}

func places(rooms []room, r *model.Request, most int) (count int) {
	for _, rest := range rooms {
		for ways := rest.ways(r); len(ways) > 0 && count < most; ways = ways[0].ways(r) {
			count++
		}
	}
	return count
}

// holds reports whether the rooms hold the members wherever each in turn is put.
// For members that are alike that is simply whether they fit. For others it leaves
// out the cases that only solving a bin packing would find, which no scheduler is asked to do.
func holds(rooms []room, members []*model.Request) bool {
	if members[0] == members[len(members)-1] {
		return places(rooms, members[0], len(members)) == len(members)
	}
	found := false
	for i, rest := range rooms {
		for _, left := range rest.ways(members[0]) {
			next := slices.Clone(rooms)
			if next[i], found = left, true; !holds(next, members[1:]) {
				return false
			}
		}
	}
	return found
}

func (s start) within() (label string) {
	for _, r := range s.members {
		label = cmp.Or(label, r.Within)
	}
	return label
}

func (s start) fitsIn(rooms []room) bool {
	label, reversed := s.within(), slices.Clone(s.members)
	slices.Reverse(reversed)
	domains := map[string][]room{}
	for _, rest := range rooms {
		domains[rest.node.Labels[label]] = append(domains[rest.node.Labels[label]], rest)
	}
	for _, domain := range domains {
		if holds(domain, s.members) && holds(domain, reversed) {
			return true
		}
	}
	return false
}

func (v *view) rooms(held holdings) (rooms []room) {
	for _, n := range v.nodes {
		rooms = append(rooms, roomOn(n, held))
	}
	return rooms
}

// couldRun reports whether the start fits a cluster that holds only so much, within every hard limit.
func (v *view) couldRun(s start, beside holdings) bool {
	return s.fitsIn(v.rooms(beside)) && v.overLimit(s, beside) == ""
}

// tasksCouldRun reports whether all of an application's tasks could run, one start at a time, with its master on a node.
func (v *view) tasksCouldRun(app *model.App, mastersNode *model.Node) bool {
	var beside holdings
	if master := app.Spec.Master; master != nil {
		beside = holdings{{app: app, request: master, node: mastersNode, size: sizeOf(master.Resources)}}
	}
	return !slices.ContainsFunc(unstarted(app, nil), func(s start) bool { return !v.couldRun(s, beside) })
}

// keptFrom returns the waiting reservations that the start must leave alone. A guarantee heeds only those of its own leaf.
func (v *view) keptFrom(s start, guaranteed bool) []model.Reservation {
	return slices.DeleteFunc(slices.Clone(v.waiting), func(r model.Reservation) bool {
		own := r.App == s.app.ID && slices.Contains(s.members, requestOf(s.app, r.Request))
		return own || (guaranteed && v.app(r.App).Queue != s.app.Queue)
	})
}

// fits reports whether the start passes every limit and has room beside what is held, now and
// at the start of each reservation that it may outlast. A master does not go where its own tasks must.
func (v *view) fits(s start, held holdings, kept []model.Reservation) bool {
	rooms := slices.DeleteFunc(v.rooms(held), func(rest room) bool {
		return rest.node.State != model.NodeReady || (s.master() && !v.tasksCouldRun(s.app, rest.node))
	})
	if !s.fitsIn(rooms) || !v.withinLimits(s, held) || (!runs(s.app) && v.overAppLimit(s.app, v.hasPlace)) {
		return false
	}
	for _, r := range kept {
		if s.leftBy(v.now, r.Start) {
			continue
		}
		staying, theirs := held.where(func(h *holding) bool { return v.betweenReviews || !h.leftBy(r.Start) }), v.keptBy(r)
		then := slices.Concat(staying, theirs)
		for i, rest := range rooms {
			rooms[i] = rest.atMost(roomOn(rest.node, then))
		}
		// Each is tried beside the other, since either may need to be the one start that a limit always leaves.
		crowds := v.sharesLimit(s, v.app(r.App)) && (!v.withinLimits(s, then) || !v.withinLimits(startOf(theirs), append(staying, s.unplaced()...)))
		if crowds || !s.fitsIn(rooms) {
			return false
		}
	}
	return true
}

func (v *view) withinLimits(s start, held holdings) bool {
	return v.overLimit(s, held) == "" && !v.overUserMasterLimit(s, held)
}

func (v *view) sharesLimit(s start, other *model.App) bool {
	leaf := v.queue(s.app.Queue)
	for q := leaf; q != nil; q = q.parent {
		if v.limited(s.pool(), q) && within(other.Queue, q.path) {
			return true
		}
	}
	return other.Queue == leaf.path && (s.master() || (other.Spec.User == s.app.Spec.User && leaf.UserLimitFactor > 0))
}
