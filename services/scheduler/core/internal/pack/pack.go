// Package pack says where a container strands least. It gives a node a value
// that depends only on its group and its free room, counted in whole devices:
//
//   - what its devices' free parts are worth to the sizes that are asked for,
//   - more in a group that choosy requests crowd,
//   - less what would stay idle for want of other resources,
//   - and a bonus for room that requests of several devices could use.
//
// A container belongs where that value falls least. Finding the nodes that fit
// is the caller's job. A Table never changes, so it is safe for concurrent use.
//
// Every product that feeds a sum is wrapped in float64, which keeps the compiler
// from fusing the two, so that all processors place alike.
package pack

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// unit is the amount of the device kind that one device holds.
const unit = 1000

// The weights are fitted to Alibaba's GPU traces.
const (
	doubt       = 10.0  // a mix of this many requests is half believed
	priceWeight = 0.6   // the part of a remainder's learned worth that comes from prices
	snugWeight  = 0.03  // the part of its worth that stays with best fit, however much is learned
	crowdWeight = 0.7   // the premium on a device of a group that choosy requests would fill
	idleWeight  = 0.4   // the cost of a device that is expected to stay idle
	modestPart  = 0.25  // whatever the mix, a device needs this much of its proportional part of its node
	wideWeight  = 0.05  // the bonus on each device of room for a wide request, if all such room is asked for
	wholeWeight = 0.005 // the bonus on whole devices that are together
	doubtWeight = 0.2   // what is added to that while the mix is in doubt
	trespass    = 0.001 // what a request without devices pays on any node that has them
)

// Group is nodes that are alike: in capacity, and in which requests may use them.
type Group struct {
	Capacity vec.Vec
	Nodes    int
}

// Request is a size that has been asked for Count times. Groups[i] says whether it may use group i; nil is all.
type Request struct {
	Size   vec.Vec
	Count  int
	Groups []bool
}

// Table holds what has been learned of a pool.
type Table struct {
	device int
	whole  float64           // the weight of whole devices that are together
	worth  [unit + 1]float64 // of a device, by its free thousandths
	needs  []need            // by kind
	groups []group
}

// Learn builds the tables for a pool. device is the kind that is counted in devices of 1000 each.
func Learn(device int, groups []Group, mix []Request) *Table {
	demands, trust := demandsOf(device, groups, mix)
	t := &Table{device: device, whole: wholeWeight + float64(doubtWeight*(1-trust)*(1-trust))}
	t.learnWorth(demands, trust)
	t.learnGroups(groups, demands, trust)
	if len(groups) > 0 {
		t.learnNeeds(len(groups[0].Capacity), demands, trust)
	}
	return t
}

// Loss returns how much a node's value falls if it takes size, which fits, and for a fraction of a device the best one
// to take it from (else -1). free is the node's free room by kind, and devices each device's free thousandths (empty on
// a node without). It allocates nothing and keeps no state. A loss may be negative.
func (t *Table) Loss(group int, free vec.Vec, devices []int64, size vec.Vec) (loss float64, device int) {
	if len(devices) == 0 {
		return 0, -1
	}
	amount := size[t.device]
	fraction := 0 < amount && amount < unit
	device = -1
	spent, taken := float64(amount/unit), amount/unit
	var usable float64
	var whole int64
	for d, room := range devices {
		room = max(room, 0)
		usable += t.worth[room]
		if room == unit {
			whole++
		}
		if fraction && room >= amount {
			if fall := t.worth[room] - t.worth[room-amount]; device < 0 || fall < spent {
				device, spent, taken = d, fall, room/unit
			}
		}
	}
	g := &t.groups[group]
	loss = spent + float64(g.premium*float64(amount))
	if amount == 0 {
		loss = trespass
	}
	loss += float64(t.whole * (together(whole) - together(whole-taken)))
	return loss + t.stranded(g, free, size, usable, usable-spent) + g.broken(free, size, whole, whole-taken), device
}
