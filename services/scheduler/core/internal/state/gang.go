package state

import (
	"cmp"
	"math"
	"slices"
)

// How a gang's members are spread over nodes.

// Arrange returns room for the whole unit on the nodes, or nil. With closest set
// it takes the fewest racks and nodes, and otherwise the first that will do.
// The result is valid until the next call, and the nodes are reordered.
func (u *Unit) Arrange(nodes []*Node, v View, closest bool) []Spot {
	label := u.Shape.Within
	if label == "" {
		return u.spread(nodes, v, closest)
	}
	domains := u.Domains(nodes, label, v)
	if closest {
		slices.SortStableFunc(domains, byPlaces) // which leaves the large gaps to large gangs
	}
	for _, d := range domains {
		if d.Labelled && d.Places >= u.Shape.Members {
			if spots := u.spread(d.Nodes, v, closest); spots != nil {
				return spots
			}
		}
	}
	return nil
}

// spread is Arrange for nodes that may all be used together.
func (u *Unit) spread(nodes []*Node, v View, closest bool) []Spot {
	if closest && u.Shape.Within != rackLabel && u.Account.Pool.types.HasLabel(rackLabel) {
		return u.acrossRacks(nodes, v)
	}
	return u.fill(nodes, v, closest)
}

// Domain is the nodes that share one value of a label, and how many members they have room for at most.
type Domain struct {
	Nodes  []*Node
	Places int
	// Labelled is false for the nodes that lack the label.
	Labelled bool
}

func byPlaces(a, b Domain) int { return cmp.Compare(a.Places, b.Places) }

// Domains groups nodes by a label, in the order of their first nodes. Those without it are a group too.
func (u *Unit) Domains(nodes []*Node, label string, v View) (domains []Domain) {
	type value struct {
		text     string
		labelled bool
	}
	index := map[value]int{}
	for _, n := range nodes {
		var key value
		key.text, key.labelled = n.Row.Labels[label]
		i, known := index[key]
		if !known {
			i, index[key], domains = len(domains), len(domains), append(domains, Domain{Labelled: key.labelled})
		}
		domains[i].Nodes = append(domains[i].Nodes, n)
		for j := range u.Shape.Parts {
			if part := &u.Shape.Parts[j]; u.Shape.Suits(part, n) {
				domains[i].Places += n.Holds(part.Size, v, part.Count)
			}
		}
	}
	return domains
}

// acrossRacks takes the smallest rack that has room for all, or else the largest until they have.
func (u *Unit) acrossRacks(nodes []*Node, v View) []Spot {
	racks := u.Domains(nodes, rackLabel, v)
	slices.SortStableFunc(racks, byPlaces)
	for _, rack := range racks {
		if rack.Places >= u.Shape.Members {
			if spots := u.fill(rack.Nodes, v, true); spots != nil {
				return spots
			}
		}
	}
	slices.SortStableFunc(racks, func(a, b Domain) int { return byPlaces(b, a) })
	var chosen []*Node
	places, enough := 0, u.Shape.Members
	for i, rack := range racks {
		if chosen, places = append(chosen, rack.Nodes...), places+rack.Places; places >= enough || i == len(racks)-1 {
			if spots := u.fill(chosen, v, true); spots != nil {
				return spots
			}
			enough = places + places/4 // the parts compete for the same room
		}
	}
	return nil
}

// opening is a node with how many members of a part it has room for.
type opening struct {
	node   *Node
	places int
}

func (u *Unit) fill(nodes []*Node, v View, fewest bool) []Spot {
	for parts := range u.Shape.PartOrders() {
		if spots := u.fillInOrder(parts, nodes, v, fewest); spots != nil {
			return spots
		}
	}
	return nil
}

// fillInOrder places each part in turn. With fewest set it takes the roomiest nodes
// first, and for the last members the tightest that has room for them.
func (u *Unit) fillInOrder(parts []Part, nodes []*Node, v View, fewest bool) []Spot {
	p, s := u.Account.Pool, u.Shape
	defer p.trial.Rollback(0)
	p.spots = p.spots[:0]
	for i := range parts {
		part, open, places := &parts[i], p.openings[:0], 0
		for _, n := range nodes {
			if holds := n.Holds(part.Size, v, math.MaxInt32); holds > 0 && s.Suits(part, n) {
				open, places = append(open, opening{n, holds}), places+holds
			}
		}
		if p.openings = open; places < part.Count {
			return nil
		}
		if fewest {
			slices.SortStableFunc(open, func(a, b opening) int { return cmp.Compare(b.places, a.places) })
		}
		for missing := part.Count; missing > 0; open = open[1:] {
			next := open[0]
			for j := 1; fewest && j < len(open) && open[j].places >= missing; j++ {
				if open[j].places < next.places {
					next = open[j]
				}
			}
			members := min(next.places, missing)
			p.spots, missing = p.trial.Occupy(p.spots, next.node, u.Requests[part.Request], members, v), missing-members
		}
	}
	return p.spots
}
