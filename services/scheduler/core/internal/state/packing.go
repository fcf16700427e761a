package state

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/pack"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// In a pool with devices, a container goes where it strands least of them. The
// package pack judges that, from the mix of the requests that are live.

const (
	// mostWeight bounds what one request counts for in the mix, and mostMixed the sizes in it.
	mostWeight = 100
	mostMixed  = 512
	// statesCompared bounds the different nodes that one container is tried on, fullest first. More pack no better.
	statesCompared = 128
)

// packing is what a pool has learned.
type packing struct {
	mix []model.MixedRequest
	// mixDue counts down the requests until the mix is taken again.
	mixDue int
	// table is for the mix and the nodes as of learnedAt.
	table       *pack.Table
	learnedAt   uint64
	groupOfType []int // by the type's ID
	// packed is the kind of device that is packed, or -1.
	packed    int
	free      vec.Vec // scratch
	inDevices []int64 // scratch
}

// reweigh sets what the unit counts for in the mix.
func (u *Unit) reweigh() {
	weight := 1
	if !u.Gang {
		weight = min(max(u.Requests[0].Spec.Count, 1), mostWeight)
	}
	u.Shape.weight, u.weight = u.Shape.weight+weight-u.weight, weight
}

func (p *Pool) packs() bool { return p.packed >= 0 }

// takeMix counts the live requests again, once a tenth as many more have arrived. Learning
// from them takes as long as some dozen starts, so a few wait for as many more.
func (p *Pool) takeMix() {
	if p.mixDue > 0 || !p.packs() {
		return
	}
	shapes := slices.DeleteFunc(slices.Clone(p.shapes), func(s *Shape) bool { return s.unknown })
	slices.SortFunc(shapes, func(a, b *Shape) int {
		return cmp.Or(cmp.Compare(b.weight, a.weight), slices.Compare(a.Total, b.Total), cmp.Compare(a.Parts[0].Selector.Key, b.Parts[0].Selector.Key))
	})
	p.mix, p.mixDue, p.table = nil, 1+max(p.Units/10, min(p.Units, 32)), nil
	for _, s := range shapes[:min(len(shapes), mostMixed)] {
		for _, part := range s.Parts {
			p.mix = append(p.mix, model.MixedRequest{Resources: p.Catalog.List(part.Size), Selector: part.Selector.Allowed(), Count: s.weight * min(part.Count, mostWeight)})
		}
	}
}

// learn groups the types of node that the mix cannot tell apart, and builds the table.
func (p *Pool) learn() {
	selectors := make([]*nodetype.Selector, len(p.mix))
	for i, r := range p.mix {
		selectors[i] = nodetype.NewSelector(r.Selector)
	}
	keys, first := map[*nodetype.Type]string{}, map[string]*nodetype.Type{}
	for _, t := range p.types.All {
		key := t.Capacity.AppendTo(nil)
		for _, s := range selectors {
			if s.Terms() > 0 {
				key = append(key, byte(count(s.MatchesLabels(t.Labels))))
			}
		}
		keys[t], first[string(key)] = string(key), t
	}
	sorted := slices.Sorted(maps.Keys(first))
	groups := make([]pack.Group, len(sorted))
	p.groupOfType = make([]int, len(p.nodesByType))
	for _, t := range p.types.All {
		i, _ := slices.BinarySearch(sorted, keys[t])
		p.groupOfType[t.ID], groups[i] = i, pack.Group{Capacity: t.Capacity, Nodes: groups[i].Nodes + t.Nodes}
	}
	mix := make([]pack.Request, len(p.mix))
	for i, r := range p.mix {
		mix[i].Size, _ = p.Catalog.Vector(r.Resources)
		if mix[i].Count = r.Count; len(r.Selector) > 0 {
			for _, key := range sorted {
				mix[i].Groups = append(mix[i].Groups, selectors[i].MatchesLabels(first[key].Labels))
			}
		}
	}
	p.table, p.learnedAt = pack.Learn(p.packed, groups, mix), p.types.Version
}

// leastStranding returns, among the nodes that pass a test, the one whose value
// falls least with a member of the part, and for a fraction the room of the device to take there.
// Of nodes that are alike it tries only the first.
func (p *Pool) leastStranding(part *Part, passes func(*Node) bool) (best *Node, room int64) {
	if p.table == nil || p.learnedAt != p.types.Version {
		p.learn()
	}
	query, least, compared := rank.Query{Size: part.Size}, math.Inf(1), 0
	p.search(part.Selector, &query, func(n *Node) bool {
		if !passes(n) {
			return false
		}
		query.Skip, p.inDevices = n.entry.Key(), p.inDevices[:0]
		for r := range p.free {
			p.free[r] = n.Room(r, View{})
		}
		if spans := n.Type.Devices; len(spans) > 0 && spans[0].Kind == p.packed {
			for d := spans[0].From; d < spans[0].To; d++ {
				p.inDevices = append(p.inDevices, max(n.Room(d, View{}), 0))
			}
		}
		slices.Sort(p.inDevices) // so that nodes that are alike lose the same to the last bit
		loss, d := p.table.Loss(p.groupOfType[n.Type.ID], p.free, p.inDevices, part.Size)
		if best == nil || loss < least || (loss == least && n.arrivedBeforeLike(best)) {
			if best, room, least = n, 0, loss; d >= 0 {
				room = p.inDevices[d]
			}
		}
		compared++
		return compared == statesCompared
	})
	return best, room
}

// arrivedBeforeLike reports whether the index has the nodes side by side but for their fingerprints, and n is the older.
func (n *Node) arrivedBeforeLike(other *Node) bool {
	mine, theirs := n.entry.Key(), other.entry.Key()
	return n.bucket == other.bucket && [3]float64(mine.Ranks[:3]) == [3]float64(theirs.Ranks[:3]) && mine.Serial < theirs.Serial
}
