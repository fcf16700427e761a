package state

import (
	"cmp"
	"encoding/binary"
	"iter"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Shape is all that decides whether a unit fits. Units of one shape fit or fail
// together, so one test serves for all.
type Shape struct {
	Parts   []Part
	Total   vec.Vec // of all members
	Kinds   vec.Kinds
	Members int
	// Within is the label of which all members share a value.
	Within string
	traits

	pool   *Pool
	key    string
	refs   int
	inPool bag.Index
	// weight is about how many containers of it are live.
	weight int
	lined  int // units
	slot   *slot
	plans  PlanList
	// planned is set while the pool's plannedShapes has it.
	planned bool

	// What the pool's nodes could hold when empty, as of a Version of its types.
	surveyedAt       uint64
	fits, roomy      bool
	places           int
	placesAreAllSeen bool
	// unheld is a part of which no type could hold one member, as of so many Added.
	unheld   *Part
	unheldAt uint64
}

// Part is the members of a shape that come from one request.
type Part = nodetype.Part

// traits are what limits tell shapes apart by, beside their sizes.
type traits struct {
	Master bool
	// NeedsAdmission is set if a start would count against a limit on applications.
	NeedsAdmission bool
	tiny           bool
	// unknown is set if it names a resource or a pool that no node has.
	unknown bool
	// avoids is set for a master that keeps off the nodes that its own tasks need.
	avoids *Unit
}

func (t traits) appendTo(key []byte) []byte {
	return append(key, byte(1|count(t.Master)<<1|count(t.NeedsAdmission)<<2|count(t.tiny)<<3|count(t.unknown)<<4))
}

// shapeTable is a pool's shapes.
type shapeTable struct {
	shapesByKey map[string]*Shape
	shapes      []*Shape
	grain       vec.Vec // nil when out of date
	key         []byte  // scratch
}

func indexOfShape(s *Shape) *bag.Index { return &s.inPool }

// retainShape returns the shape of the members that the unit now lacks.
func (u *Unit) retainShape(t traits) *Shape {
	p, within := u.Account.Pool, u.within()
	key := append(append(t.appendTo(p.key[:0]), within...), 0)
	if t.avoids != nil {
		key = binary.AppendUvarint(key, uint64(u.App.ID))
	}
	for _, r := range u.Requests {
		key = binary.AppendUvarint(binary.AppendUvarint(r.Size.AppendTo(key), r.Selector.ID), uint64(r.members()))
	}
	p.key = key
	s := p.shapesByKey[string(key)]
	if s == nil {
		s = &Shape{pool: p, key: string(key), traits: t, Within: within, Total: make(vec.Vec, p.Catalog.Width())}
		for i, r := range u.Requests {
			if members := r.members(); members > 0 {
				s.Parts, s.Members = append(s.Parts, Part{Size: r.Size, Selector: r.Selector, Count: members, Request: i}), s.Members+members
				s.Total.Add(r.Size, members)
			}
		}
		// The hardest to place go first.
		slices.SortStableFunc(s.Parts, func(a, b Part) int {
			return cmp.Or(b.Selector.Terms()-a.Selector.Terms(), b.Size.Kinds().Len()-a.Size.Kinds().Len(), cmp.Compare(volume(b.Size), volume(a.Size)))
		})
		s.Kinds = s.Total.Kinds()
		p.shapesByKey[s.key] = s
		bag.Set(&p.shapes, s, true, indexOfShape)
		p.types.WantLabel(within, 1)
		p.noteGrain(s)
	}
	s.refs++
	return s
}

// volume orders sizes of the same kinds whatever the pool has, which may change while a shape lives.
func volume(size vec.Vec) float64 {
	product := 1.0
	for r := range size.Kinds().All() {
		product *= float64(size[r])
	}
	return product
}

func (s *Shape) release() {
	if s.refs--; s.refs > 0 {
		return
	}
	p := s.pool
	delete(p.shapesByKey, s.key)
	bag.Set(&p.shapes, s, false, indexOfShape)
	p.types.WantLabel(s.Within, -1)
	if len(p.shapes) <= fewShapes {
		p.grain = nil
	}
}

// Among more shapes than this, one that leaves hardly ever makes the grain coarser.
const fewShapes = 64

func (p *Pool) noteGrain(s *Shape) {
	for _, part := range s.Parts {
		for r := range p.grain {
			for amount := part.Size[r]; amount != 0; {
				p.grain[r], amount = amount, p.grain[r]%amount
			}
		}
	}
}

// Grain returns, for each kind, an amount that every container is a multiple of.
func (p *Pool) Grain() vec.Vec {
	if p.grain == nil {
		p.grain = make(vec.Vec, p.Catalog.Width())
		for _, s := range p.shapes {
			p.noteGrain(s)
		}
	}
	return p.grain
}

// PartOrders lists the orders in which to try placing the parts: the hardest
// first, and then with others in front, since one part can take what only another could use.
func (s *Shape) PartOrders() iter.Seq[[]Part] {
	const most = 4
	return func(yield func([]Part) bool) {
		for first, more := 1, yield(s.Parts); more && first < min(len(s.Parts), most); first++ {
			more = yield(slices.Concat(s.Parts[first:], s.Parts[:first]))
		}
	}
}

// Suits reports whether a member of the part may run on the node, were there room.
func (s *Shape) Suits(part *Part, n *Node) bool {
	return part.Selector.Matches(n.Type) && !s.unknown && (s.avoids == nil || !s.avoids.crowdsOutTasks(n.Type))
}

// AvoidsNodes reports whether it is a master that keeps off the nodes that its own tasks need.
func (s *Shape) AvoidsNodes() bool { return s.avoids != nil }
