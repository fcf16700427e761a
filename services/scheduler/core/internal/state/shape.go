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
type Part struct {
	Size     vec.Vec
	Selector *nodetype.Selector
	Count    int
	// Request is its index in Unit.Requests.
	Request int
}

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
				s.Parts, s.Members = append(s.Parts, Part{r.Size, r.Selector, members, i}), s.Members+members
				s.Total.Add(r.Size, members)
			}
		}
		// The hardest to place go first.
		slices.SortStableFunc(s.Parts, func(a, b Part) int {
			return cmp.Or(cmp.Compare(b.Selector.Terms(), a.Selector.Terms()), cmp.Compare(p.ShareOf(b.Size), p.ShareOf(a.Size)))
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

// Fits reports whether the pool's nodes could hold the shape if they were empty.
func (s *Shape) Fits() bool {
	s.survey()
	return s.fits
}

func (s *Shape) survey() {
	p := s.pool
	if s.surveyedAt == p.types.Version {
		return
	}
	s.surveyedAt, s.places, s.placesAreAllSeen = p.types.Version, 0, false
	s.fits, s.roomy = !s.unknown && !s.stillUnheld() && p.Capacity.Covers(s.Total), s.Within == ""
	for i := 0; i < len(s.Parts) && s.fits; i++ {
		part, places, mostOnOne := &s.Parts[i], 0, 0
		for t, each := range p.typesFor(part) {
			if places, mostOnOne = places+each*t.Nodes, max(mostOnOne, each); places-mostOnOne >= part.Count {
				break
			}
		}
		if s.fits, s.roomy = places >= part.Count, s.roomy && places-mostOnOne >= part.Count; places == 0 {
			s.unheld, s.unheldAt = part, p.types.Added
		}
	}
	s.fits = s.fits && (s.Within == "" || s.fitsOneDomain(nil, nil))
}

// stillUnheld spares a shape that fits no type a look at them all, when nodes arrive one by one.
func (s *Shape) stillUnheld() bool {
	p := s.pool
	if added := p.types.Added - s.unheldAt; s.unheld != nil && (added > 1 || (added == 1 && p.types.Newest.Places(s.unheld.Selector, s.unheld.Size) > 0)) {
		s.unheld = nil
	}
	s.unheldAt = p.types.Added
	return s.unheld != nil
}

// fitsOneDomain reports whether some empty domain has places for each part, if one node of a type has only so much room.
func (s *Shape) fitsOneDomain(taken *nodetype.Type, rest vec.Vec) bool {
	partsThatFit := map[string]int{}
	for i := range s.Parts {
		places := map[string]int{}
		for t, each := range s.pool.typesFor(&s.Parts[i]) {
			value, labelled := t.Labels[s.Within]
			if count := s.Parts[i].Count; labelled && places[value] < count {
				if places[value] += each * t.Nodes; t == taken {
					places[value] -= each - t.Holds(rest, s.Parts[i].Size)
				}
				if places[value] >= count {
					partsThatFit[value]++
				}
				if partsThatFit[value] == len(s.Parts) {
					return true
				}
			}
		}
	}
	return false
}

// typesFor lists the types of node that could hold a member of the part, with how many each node could.
func (p *Pool) typesFor(part *Part) iter.Seq2[*nodetype.Type, int] {
	return func(yield func(*nodetype.Type, int) bool) {
		for _, t := range p.types.All {
			if each := t.Places(part.Selector, part.Size); each > 0 && !yield(t, each) {
				return
			}
		}
	}
}

// Places returns how many members of the shape's first part the empty pool could hold, up to most.
func (s *Shape) Places(most int) int {
	if s.survey(); s.places < most && !s.placesAreAllSeen && !s.unknown {
		s.places, s.placesAreAllSeen = 0, true
		for t, each := range s.pool.typesFor(&s.Parts[0]) {
			if s.places += each * t.Nodes; s.places >= most {
				s.placesAreAllSeen = false
				break
			}
		}
	}
	return min(s.places, most)
}
