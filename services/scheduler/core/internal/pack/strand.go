package pack

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// steps is how finely a need is tabled.
const steps = 64

// need is how much of one kind the requests take beside their devices.
type need struct {
	mean float64 // for each device
	// idle is the cost of each free device, by supply / (supply + mean), where supply is the free room for each device.
	// That scale has room for any supply, and is finest around the mean.
	idle [steps + 2]float64
}

// learnNeeds tables the part of a node's devices that would stay idle if requests of one size, drawn from the mix, filled it.
func (t *Table) learnNeeds(kinds int, demands []demand, trust float64) {
	t.needs = make([]need, kinds)
	for kind := range t.needs {
		n := &t.needs[kind]
		each := func(d demand) float64 { return float64(d.Size[kind]) * unit / float64(d.amount) }
		for _, d := range demands {
			n.mean += float64(d.share * each(d))
		}
		for _, d := range demands {
			wanted := each(d)
			for step := range steps {
				supply := n.mean * float64(step) / float64(steps-step)
				if supply >= wanted {
					break
				}
				n.idle[step] += float64(idleWeight * trust * d.share * (1 - supply/wanted))
			}
		}
	}
}

// cost returns what is expected to stay idle of so many devices, with so much room beside them.
func (n *need) cost(room, devices float64) float64 {
	if n.mean == 0 || devices <= 0 {
		return 0
	}
	at := steps * room / (room + float64(n.mean*devices))
	step := int(at)
	return float64(devices * (n.idle[step] + float64((at-float64(step))*(n.idle[step+1]-n.idle[step]))))
}

// starved returns how many of the devices lack their modest part of room.
func (s support) starved(room, devices float64) float64 {
	return max(devices-float64(room*s.serves), 0)
}

// stranded returns how much more a node strands by taking size, as its usable devices go from before to after.
// Of the learned needs the scarcest decides. The modest parts are a guess, so each kind counts by itself:
// running out of one that devices do not need must not lay the others open.
func (t *Table) stranded(g *group, free, size vec.Vec, before, after float64) float64 {
	var was, is, starved float64
	for _, s := range g.supports {
		n := &t.needs[s.kind]
		room, left := float64(max(free[s.kind], 0)), float64(max(free[s.kind]-size[s.kind], 0))
		was, is = max(was, n.cost(room, before)), max(is, n.cost(left, after))
		starved += s.starved(left, after) - s.starved(room, before)
	}
	return is - was + starved
}
