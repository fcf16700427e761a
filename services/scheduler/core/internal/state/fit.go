package state

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// Which nodes a unit starts on.

// Spot is room for some containers of a request on one node.
type Spot struct {
	Node    *Node
	Request *Request
	Count   int
	// Foot is what each takes in the node's ledger: its size, and then its devices.
	Foot vec.Vec
}

// Fit returns where the unit can start now, or nil. A unit that is no gang gets
// up to most starts on one node. The result is valid until the next call.
func (u *Unit) Fit(v View, most int) []Spot {
	p, s := u.Account.Pool, u.Shape
	if s.Members > 1 {
		return u.fitGang(v)
	}
	part := &s.Parts[0]
	r, deviceRoom := u.Requests[part.Request], int64(0)
	var found *Node
	take := func(n *Node) bool {
		if n.Usable() && s.Suits(part, n) && n.Short(part.Size, v) == 0 && s.inSomeDomain(n) {
			found = n
		}
		return found != nil
	}
	switch {
	case u.eachPreferred(r, v, take):
	case p.packs():
		found, deviceRoom = p.leastStranding(part, func(n *Node) bool {
			found = nil
			return take(n)
		})
	default:
		p.SearchNodes(part.Selector, part.Size, take)
	}
	if found == nil {
		return nil
	}
	spot := Spot{found, r, 1, found.foot(part.Size, v, deviceRoom)}
	if most > 1 && !found.Type.UsesDevices(part.Size) {
		spot.Count = found.Holds(part.Size, v, most)
	}
	p.spots = append(p.spots[:0], spot)
	return p.spots
}

func (s *Shape) inSomeDomain(n *Node) bool {
	if s.Within == "" {
		return true
	}
	_, labelled := n.Row.Labels[s.Within]
	return labelled
}

// eachPreferred visits the nodes that go before any other, until visit returns
// true: those that the request prefers, and then those whose kept room it may
// use, which leaves the rest to work that may not.
func (u *Unit) eachPreferred(r *Request, v View, visit func(*Node) bool) bool {
	p := u.Account.Pool
	for _, name := range r.Spec.PreferNodes {
		if n := p.Nodes[name]; n != nil && n.Pool == p && visit(n) {
			return true
		}
	}
	if r.racks != nil && p.SearchNodes(r.racks, r.Size, visit) {
		return true
	}
	for _, kept := range p.Kept {
		if kept.Unit != u && v.Ends > kept.Start {
			continue
		}
		for _, spot := range kept.Spots {
			if spot.Node.Free.Covers(r.Size) && visit(spot.Node) {
				return true
			}
		}
	}
	return false
}

// nodesCompared bounds the nodes among which a gang that fits looks for the closest.
const nodesCompared = 512

func (u *Unit) fitGang(v View) []Spot {
	p, s := u.Account.Pool, u.Shape
	for r, amount := range s.Total {
		if amount > p.Capacity[r]-p.Root.Used[r]+p.unavailable[r] {
			return nil
		}
	}
	p.NewVisit()
	nodes, places, preferred := p.nodeList[:0], 0, false
	for i := range s.Parts {
		part := &s.Parts[i]
		r := u.Requests[part.Request]
		gather := func(n *Node) bool {
			if n.visited != p.visit && n.Usable() && s.Suits(part, n) {
				if holds := n.Holds(part.Size, v, part.Count); holds > 0 {
					n.visited, nodes, places = p.visit, append(nodes, n), places+holds
				}
			}
			return len(nodes) >= nodesCompared && places >= s.Members && len(s.Parts) == 1 && s.Within == ""
		}
		preferred = preferred || len(r.Spec.PreferNodes)+len(r.Spec.PreferRacks) > 0
		_ = u.eachPreferred(r, v, gather) || p.SearchNodes(part.Selector, part.Size, gather)
	}
	if p.nodeList = nodes; len(s.Parts) == 1 && places < s.Members {
		return nil
	}
	return u.Arrange(nodes, v, !preferred)
}
