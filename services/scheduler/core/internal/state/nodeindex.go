package state

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// nodeIndex finds a node with room without visiting those that have none.
//
// Nodes are in buckets by the kinds that they still have free. A search takes
// the buckets with the fewest kinds first, so work goes where it strands least,
// and empty nodes after those in use, so that they stay whole. Within a bucket
// the fullest node comes first.
type nodeIndex struct {
	buckets []*bucket
	// vacating has the nodes on which a plan could find room that placement cannot, because containers are leaving.
	vacating rank.Tree[*Node]
	visit    uint64
	later    vec.Vec // scratch
}

type bucket struct {
	rank.Tree[*Node]
	kinds vec.Kinds
	empty bool
}

// fullnessBands groups nodes coarsely, and within a band they are sorted by the
// kind that is tightest. Neighbours then lack the same thing, which is what
// lets a search skip them together.
const fullnessBands = 4

// reindex files a node under the room that it has now.
func (n *Node) reindex() {
	p, usable := n.Pool, n.Usable()
	gained, vacating := false, false
	spans := n.Type.Devices
	for r := range n.Free {
		free := max(n.Limit[r]-n.Used[r]-n.Earmarked[r], 0)
		if len(spans) > 0 && spans[0].Kind == r {
			free, spans = min(free, spans[0].Largest(func(d int) int64 { return n.Limit[d] - n.Used[d] - n.Earmarked[d] })), spans[1:]
		}
		if !usable {
			free = 0
		}
		gained, vacating = gained || free > n.Free[r], vacating || n.Leaving[r]+n.Earmarked[r] > n.Reserved[r]
		n.Free[r] = free
	}
	for d := len(n.Free); d < len(n.Limit); d++ { // a plan may take a free device, and leave its victim's
		vacating = vacating || n.Leaving[d]+n.Earmarked[d] > n.Reserved[d]
	}
	if gained {
		p.noteFreed(n)
	}
	n.fileVacating(vacating && usable)
	kinds, empty := n.Free.Kinds(), len(n.Containers) == 0
	if kinds == 0 {
		n.entry.Remove()
		return
	}
	if n.bucket == nil || n.bucket.kinds != kinds || n.bucket.empty != empty {
		n.bucket = p.bucket(kinds, empty)
	}
	key := n.keyFor(n.Free)
	if p.Catalog.Devices != 0 {
		key.Ranks[3] = n.fingerprint()
	}
	n.bucket.Put(&n.entry, key, n.Type.Mask, n.Free)
}

func (n *Node) fileVacating(vacating bool) {
	x := &n.Pool.nodeIndex
	if !vacating {
		if n.inVacating != nil {
			n.inVacating.Remove()
		}
		return
	}
	if n.inVacating == nil {
		n.inVacating = &rank.Entry[*Node]{Value: n}
	}
	x.later = x.later[:0]
	for r := range n.Free {
		x.later = append(x.later, max(n.Limit[r]-n.Used[r]+n.Leaving[r]-n.Reserved[r], 0))
	}
	x.vacating.Put(n.inVacating, n.keyFor(x.later), n.Type.Mask, x.later)
}

// keyFor returns the node's place among others, with so much room.
func (n *Node) keyFor(room vec.Vec) rank.Key {
	tightest, least := 0, 2.0
	for r, free := range room {
		if part := float64(free) / float64(n.Limit[r]); free > 0 && part < least {
			tightest, least = r, part
		}
	}
	band := float64(int(least * fullnessBands))
	return rank.Key{Ranks: [4]float64{band, float64(tightest), float64(room[tightest])}, Serial: n.Row.Serial}
}

// SearchVacating is SearchNodes for the room that nodes will have once containers have left.
func (x *nodeIndex) SearchVacating(s *nodetype.Selector, size vec.Vec, visit func(*Node) bool) bool {
	return x.vacating.Search(&rank.Query{Mask: s.Mask, Size: size}, visit)
}

// fingerprint is the same for nodes of one type that have the same room.
func (n *Node) fingerprint() float64 {
	const odd = 0x9e3779b97f4a7c15
	sum := n.Type.LabelHash
	for r, limit := range n.Limit {
		if limit > 0 { // so that the kinds of other nodes do not matter
			sum = (sum ^ sum>>29 ^ (uint64(limit)*odd + uint64(n.Used[r]+n.Earmarked[r]))) * odd
		}
	}
	return float64(sum >> 11)
}

func (x *nodeIndex) bucket(kinds vec.Kinds, empty bool) *bucket {
	order := func(kinds vec.Kinds, empty bool) int { return 2*kinds.Len() + count(empty) }
	i, found := slices.BinarySearchFunc(x.buckets, kinds, func(b *bucket, kinds vec.Kinds) int {
		return cmp.Or(order(b.kinds, b.empty)-order(kinds, empty), cmp.Compare(b.kinds, kinds))
	})
	if !found {
		x.buckets = slices.Insert(x.buckets, i, &bucket{kinds: kinds, empty: empty})
	}
	return x.buckets[i]
}

// SearchNodes visits, best first, the matching nodes that have size free, kept
// room included, until visit returns true. It reports whether one did.
func (x *nodeIndex) SearchNodes(s *nodetype.Selector, size vec.Vec, visit func(*Node) bool) bool {
	return x.search(s, &rank.Query{Size: size}, visit)
}

func (x *nodeIndex) search(s *nodetype.Selector, query *rank.Query, visit func(*Node) bool) bool {
	kinds, matching := query.Size.Kinds(), func(n *Node) bool { return s.Matches(n.Type) && visit(n) }
	query.Mask = s.Mask
	for _, b := range x.buckets {
		if query.Skip = nil; b.kinds&kinds == kinds && b.Search(query, matching) {
			return true
		}
	}
	return false
}

// MostFree returns the most that any one node has free of kind r.
func (x *nodeIndex) MostFree(r int) (most int64) {
	for _, b := range x.buckets {
		if !b.Empty() {
			most = max(most, b.Most()[r])
		}
	}
	return most
}

// FewMatching returns the nodes that a selector allows, or nil if it allows more than most.
func (p *Pool) FewMatching(s *nodetype.Selector, most int) (nodes []*Node) {
	if s.Terms() == 0 {
		return nil
	}
	for t := range p.types.Candidates(s) {
		alike := p.nodesByType[t.ID]
		if !s.Matches(t) || slices.Contains(nodes, alike[0]) {
			continue
		}
		if len(nodes)+len(alike) > most {
			return nil
		}
		nodes = append(nodes, alike...)
	}
	return nodes
}
