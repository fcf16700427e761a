package pack

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// maxWide is how many sizes of several devices a group keeps room for.
const maxWide = 8

// demand is a request for devices that some node could hold.
type demand struct {
	Request
	amount int64   // of the device kind
	share  float64 // its part of all the devices that are asked for
	reach  float64 // the part of the pool's devices that it can use
}

func (d *demand) canUse(i int, g Group) bool {
	return (d.Groups == nil || d.Groups[i]) && g.Capacity.Covers(d.Size)
}

// demandsOf returns the requests that say something about devices, and how far to believe them, from 0 to 1.
func demandsOf(device int, groups []Group, mix []Request) (demands []demand, trust float64) {
	var asked, count float64
	demands = make([]demand, 0, len(mix))
	for _, request := range mix {
		d := demand{Request: request, amount: request.Size[device]}
		if d.amount <= 0 || d.Count <= 0 {
			continue
		}
		var all float64
		for i, g := range groups {
			supply := float64(float64(g.Capacity[device]) * float64(g.Nodes))
			all += supply
			if d.canUse(i, g) {
				d.reach += supply
			}
		}
		if d.reach > 0 {
			d.reach /= all
			d.share = float64(float64(d.amount) * float64(d.Count))
			asked += d.share
			count += float64(d.Count)
			demands = append(demands, d)
		}
	}
	for i := range demands {
		demands[i].share /= asked
	}
	return demands, count / (count + doubt)
}

// group is what has been learned of one Group.
type group struct {
	premium  float64 // on each thousandth of a device
	supports []support
	wide     []wide
}

// support is a kind that a group has beside its devices.
type support struct {
	kind   int
	serves float64 // the devices that one of it can keep modestly supplied
}

// wide is a size of several devices.
type wide struct {
	size    vec.Vec
	devices int64
	bonus   float64 // for a node that has room for it
}

// learnGroups spreads each demand evenly over the devices that it can use, and sees how crowded that leaves each group.
func (t *Table) learnGroups(groups []Group, demands []demand, trust float64) {
	t.groups = make([]group, len(groups))
	var wides []wide
	for i, from := range groups {
		g := &t.groups[i]
		for kind, amount := range from.Capacity {
			if kind != t.device && amount > 0 {
				g.supports = append(g.supports, support{kind, float64(from.Capacity[t.device]) / unit / modestPart / float64(amount)})
			}
		}
		var crowd float64
		wides = wides[:0]
		for j := range demands {
			d := &demands[j]
			if !d.canUse(i, from) {
				continue
			}
			pressure := d.share / d.reach
			crowd += pressure - d.share
			if d.amount > unit {
				wides = append(wides, wide{d.Size, d.amount / unit, wideWeight * trust * min(pressure, 1) * float64(d.amount/unit)})
			}
		}
		g.premium = crowdWeight * trust * crowd / unit
		slices.SortStableFunc(wides, func(a, b wide) int { return cmp.Compare(b.bonus, a.bonus) })
		for _, w := range wides[:min(len(wides), maxWide)] {
			g.wide = append(g.wide, wide{slices.Clone(w.size), w.devices, w.bonus})
		}
	}
}

// broken returns the bonus that a node loses by taking size, as its whole devices go from before to after.
func (g *group) broken(free, size vec.Vec, before, after int64) float64 {
	var loss float64
	for i := range g.wide {
		w := &g.wide[i]
		if w.devices > before {
			continue
		}
		fitted, fits := true, w.devices <= after
		for _, s := range g.supports {
			if amount := w.size[s.kind]; amount > 0 {
				fitted = fitted && amount <= free[s.kind]
				fits = fits && amount <= free[s.kind]-size[s.kind]
			}
		}
		if fitted && !fits {
			loss += w.bonus
		}
	}
	return loss
}

// together grows faster with each whole device, though never by more than 1, so that the fuller node loses less.
func together(whole int64) float64 {
	return float64(whole*whole) / float64(whole+8)
}
