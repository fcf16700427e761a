package state

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Devices. A fraction lies within one device, and more than one means whole
// devices. Each device is an entry of its node's ledger, so victims,
// reservations and trials need know nothing of them.

// Device is one whole device, in thousandths.
const Device = 1000

// deviceSpan is where the devices of one kind are in a node's ledger.
type deviceSpan struct{ kind, from, to int }

// split returns how many devices an amount takes, and how much of each.
func split(amount int64) (devices int, each int64) {
	if amount < Device {
		return 1, amount
	}
	return int((amount + Device - 1) / Device), Device
}

// RoundToDevices returns the list with every amount of more than one device rounded up to whole ones.
func RoundToDevices(list resource.List, devices []string) resource.List {
	for i, amount := range list {
		if amount.Value > Device && amount.Value%Device != 0 && slices.Contains(devices, amount.Name) {
			list = slices.Clone(list)
			list[i].Value += Device - amount.Value%Device
		}
	}
	return list
}

func (t *NodeType) usesDevices(size vec.Vec) bool {
	return slices.ContainsFunc(t.devices, func(span deviceSpan) bool { return size[span.kind] > 0 })
}

// holds returns how many of size fit in what an otherwise empty node has free.
func (t *NodeType) holds(free, size vec.Vec) int {
	most := free.Holds(size)
	for _, span := range t.devices {
		if amount := size[span.kind]; amount > 0 && amount < Device {
			most = min(most, int(free[span.kind]/Device*(Device/amount)+free[span.kind]%Device/amount))
		}
	}
	return max(most, 0)
}

// Holds returns how many of size fit on the node, up to most.
func (n *Node) Holds(size vec.Vec, v View, most int) int {
	most = n.Ledger.Holds(size, v, most)
	for _, span := range n.Type.devices {
		if most > 0 && size[span.kind] > 0 {
			most = min(most, n.devicesHold(span, size[span.kind], v))
		}
	}
	return most
}

// Short returns the kinds of which the node has too little for one of size.
func (n *Node) Short(size vec.Vec, v View) vec.Kinds {
	short := n.Ledger.Short(size, v)
	for _, span := range n.Type.devices {
		if size[span.kind] > 0 && !short.Has(span.kind) && n.devicesHold(span, size[span.kind], v) == 0 {
			short |= 1 << span.kind
		}
	}
	return short
}

func (n *Node) devicesHold(span deviceSpan, amount int64, v View) int {
	devices, each := split(amount)
	places := 0
	for d := span.from; d < span.to; d++ {
		places += int(max(n.Room(d, v), 0) / each)
	}
	return places / devices
}

// largest returns the most of the kind that one container could have, given each device's room.
func (span deviceSpan) largest(roomOf func(device int) int64) int64 {
	var whole, fraction int64
	for d := span.from; d < span.to; d++ {
		room := roomOf(d)
		whole, fraction = whole+room/Device*Device*int64(count(room > 0)), max(fraction, room)
	}
	return max(whole, fraction)
}

// Unused returns the largest container that the node would have room for, were none of it kept.
func (n *Node) Unused() vec.Vec {
	unused := slices.Clone(n.Type.Capacity)
	unused.Add(n.Used[:len(unused)], -1)
	for _, span := range n.Type.devices {
		unused[span.kind] = min(unused[span.kind], span.largest(func(d int) int64 { return n.Limit[d] - n.Used[d] }))
	}
	return unused
}

// foot chooses the devices for one of size: one of the node's first kind that
// has just the given room, if that is enough, and otherwise the tightest.
// Where none has room it takes the emptiest, for a container that runs already.
func (n *Node) foot(size vec.Vec, v View, room int64) vec.Vec {
	if !n.Type.usesDevices(size) {
		return size
	}
	foot := make(vec.Vec, len(n.Limit))
	copy(foot, size)
	for i, span := range n.Type.devices {
		devices, each := split(size[span.kind])
		for d := span.from; i == 0 && each > 0 && room >= each && d < span.to && devices > 0; d++ {
			if n.Room(d, v) == room {
				foot[d], devices = each, devices-1
			}
		}
		for ; devices > 0 && each > 0; devices-- {
			best, bestLeft := -1, int64(0)
			for d := span.from; d < span.to && (best < 0 || bestLeft != 0); d++ {
				left := n.Room(d, v) - each
				if foot[d] == 0 && (best < 0 || (left >= 0 && left < bestLeft) || (bestLeft < 0 && left > bestLeft)) {
					best, bestLeft = d, left
				}
			}
			if best >= 0 {
				foot[best] = each
			}
		}
	}
	return foot
}

// footOf returns the foot of a container that holds the named devices. If they do not suit its size and the node, it chooses others.
func (n *Node) footOf(size vec.Vec, named model.Devices) vec.Vec {
	if !n.Type.usesDevices(size) {
		return size
	}
	foot := make(vec.Vec, len(n.Limit))
	copy(foot, size)
	for _, span := range n.Type.devices {
		devices, each := split(size[span.kind])
		for _, d := range named[n.Pool.Kinds.Names[span.kind]] {
			if d >= 0 && d < span.to-span.from && foot[span.from+d] == 0 {
				foot[span.from+d], devices = each, devices-1
			}
		}
		if each > 0 && devices != 0 {
			return n.foot(size, View{}, 0)
		}
	}
	return foot
}

func (n *Node) devicesOf(foot vec.Vec) (devices model.Devices) {
	if len(foot) == len(n.Free) {
		return nil
	}
	devices = model.Devices{}
	for _, span := range n.Type.devices {
		name := n.Pool.Kinds.Names[span.kind]
		for d, amount := range foot[span.from:span.to] {
			if amount > 0 {
				devices[name] = append(devices[name], d)
			}
		}
	}
	return devices
}

// FirstDevice returns the entry of the node's ledger for the first device that the container holds, or -1.
func (c *Container) FirstDevice() int {
	foot, width := c.Foot(), len(c.Node.Free)
	if i := slices.IndexFunc(foot[width:], func(amount int64) bool { return amount > 0 }); i >= 0 {
		return width + i
	}
	return -1
}
