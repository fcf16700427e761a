package core

import (
	"math/bits"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
)

// How the line skips what cannot move.
//
// Each shape that is waiting has a slot, and each account's entry in its
// parent's line carries the slots that wait below it. When a limit or a lack of
// room stops one ask, it stops all of that shape below the same account, so
// that account shuts the slot, and searches no longer come down for it. A
// release opens the accounts above it again. Finding the next ask therefore
// takes one descent, however much work is blocked.
//
// Three searches share the line, each on its own plane of bits.
type plane uint8

const (
	// placing has the asks that may fit.
	placing plane = iota
	// claiming has those that have waited the delay and may get a plan.
	claiming
	// holding has those that have waited the delay and may get a hold.
	holding
	planes
)

// maxSlots bounds the masks. Further shapes share slot 0, and their asks are mostly
// set aside one by one instead. Only tests change it.
var maxSlots = 2048

func (p plane) bit(slot int) int { return (slot/64*int(planes)+int(p))*64 + slot%64 }

// eachSlot visits the slots that mask has on the plane.
func (p plane) eachSlot(mask rank.Mask, visit func(slot int)) {
	for i := int(p); i < len(mask); i += int(planes) {
		for word := mask[i]; word != 0; word &= word - 1 {
			visit(i/int(planes)*64 + bits.TrailingZeros64(word))
		}
	}
}

// everySlot fills mask with all the pool's slots on the plane, and nothing else.
func (p plane) everySlot(in *pool, mask rank.Mask) rank.Mask {
	mask = mask[:0]
	for range (len(in.slots) + 63) / 64 {
		var words [planes]uint64
		words[p] = ^uint64(0)
		mask = append(mask, words[:]...)
	}
	return mask
}

// gates are the slots that an account has shut.
type gates struct {
	shutSlots rank.Mask
	setAside  []aside
	anyShut   [planes]bool
}

type aside struct {
	ask   *ask
	plane plane
}

// shut keeps searches on the planes away from k's shape below a.
func (c *Core) shut(a *account, k *ask, on ...plane) {
	for _, p := range on {
		a.anyShut[p] = true
		if k.shape.slot != 0 {
			a.shutSlots.Set(p.bit(k.shape.slot))
		} else {
			k.aside[p] = true
			a.setAside = append(a.setAside, aside{k, p})
		}
	}
	c.refresh(k.account)
}

// reopen undoes shut. The caller refreshes the line from a upwards.
func (c *Core) reopen(a *account, on ...plane) {
	for _, p := range on {
		if !a.anyShut[p] {
			continue
		}
		a.anyShut[p] = false
		for i := int(p); i < len(a.shutSlots); i += int(planes) {
			a.shutSlots[i] = 0
		}
		kept := a.setAside[:0]
		for _, s := range a.setAside {
			if s.plane != p {
				kept = append(kept, s)
			} else if s.ask.aside[p] {
				s.ask.aside[p] = false
				c.refresh(s.ask.account)
			}
		}
		clear(a.setAside[len(kept):])
		a.setAside = kept
	}
}

// reopenAbove lets searches on the planes reach k, whatever was shut for its slot before.
func (k *ask) reopenAbove(on ...plane) {
	for _, p := range on {
		k.aside[p] = false
		for a := k.account; a != nil; a = a.parent {
			a.shutSlots.Clear(p.bit(k.shape.slot))
		}
	}
}

// on reports whether the ask is on a plane.
func (k *ask) on(p plane) bool {
	if k.lined == 0 || k.aside[p] {
		return false
	}
	switch p {
	case placing:
		return k.shape.slot != 0 || !k.shape.full
	case claiming:
		return k.due
	default:
		return k.due && (k.hold == nil || k.hold.places < k.shape.members)
	}
}
