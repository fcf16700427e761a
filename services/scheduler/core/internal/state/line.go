package state

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The line finds the next unit to serve in one descent, however much is blocked.
//
// Each shape that waits has a slot, and each account's entry in its parent's
// line carries the slots that wait below it. What stops one unit usually stops
// all of its slot below the same account, so that account shuts the slot, and
// searches no longer come down for it. Otherwise the unit alone is set aside.

// Pass is one of the searches that share the line, each with its own bits.
type Pass uint8

const (
	// Placing has the units that may fit.
	Placing Pass = iota
	// Claiming has those that have waited the delay and may get a plan.
	Claiming
	passes
)

func (pass Pass) bit(slot int) int { return (slot/64*int(passes)+int(pass))*64 + slot%64 }

// gates are what a queue or a user has shut.
type gates struct {
	shutSlots rank.Mask
	aside     [passes][]*Unit
	anyShut   [passes]bool
	// listed is set while the pool's list of shut accounts has it.
	listed bool
}

// Next returns the first unit in line that the pass has not ruled out, or nil.
// With blocked set, it includes those that are known to find no room.
func (p *Pool) Next(pass Pass, blocked bool) *Unit {
	if pass == Placing {
		p.followFreed()
	}
	open := p.openSlots[:0]
	for i, word := range p.Root.line.Union() {
		if i%int(passes) != int(pass) {
			word = 0
		}
		open = append(open, word)
	}
	if p.openSlots = open; pass == Placing && !blocked {
		open.Subtract(p.fullSlots)
	}
	a := p.Root
	for a.Level != AppLevel {
		open.Subtract(a.shutSlots)
		next := a.line.FirstMeeting(open)
		if next == nil {
			p.freedUsedUp(pass)
			return nil
		}
		a = next.Value
	}
	for _, u := range a.Units {
		if u.on(pass) && open.Has(pass.bit(u.Shape.slot.index)) {
			return u
		}
	}
	panic("state: the line leads to an application with nothing to serve")
}

func (u *Unit) on(pass Pass) bool {
	return u.Lined > 0 && !u.aside[pass] && (pass == Placing || u.Due)
}

// refresh moves an account and all above it to their places in line.
func (a *Account) refresh() {
	for ; a != nil; a = a.Parent {
		a.requeue()
	}
}

func (a *Account) requeue() {
	if a.front = a.findFront(); a.Parent == nil {
		return
	}
	if a.Tenant != nil {
		a.updateActive()
	}
	if a.front == nil {
		a.inLine.Remove()
		return
	}
	a.Parent.line.Put(&a.inLine, a.key(), a.findSlots(), nil)
}

// showSlots is refresh for when slots have been shut or opened, which moves nobody.
func (a *Account) showSlots() {
	for a.inLine.In() != nil && a.inLine.Remask(a.findSlots()) {
		a = a.Parent
	}
}

// findFront returns the first unit in line at or below the account, or nil.
func (a *Account) findFront() *Unit {
	for _, u := range a.Units {
		if u.Lined > 0 {
			return u
		}
	}
	if first := a.line.First(); first != nil {
		return first.Value.front
	}
	return nil
}

// findSlots returns scratch space holding the slots that searches may find at or below the account.
func (a *Account) findSlots() rank.Mask {
	mask := a.Pool.mask[:0]
	for _, u := range a.Units {
		for pass := range passes {
			if u.on(pass) {
				mask.Set(pass.bit(u.Shape.slot.index))
			}
		}
	}
	if a.Tenant != nil {
		mask = append(mask, a.line.Union()...)
		mask.Subtract(a.shutSlots)
	}
	a.Pool.mask = mask
	return mask
}

// Entitle follows new entitlements: it sets the rates at which credit is earned from now on, and
// moves every queue and user to the place that its figures give it. It returns the work that took.
func (p *Pool) Entitle() (work int) {
	p.Debtors = false
	work = p.Root.entitle()
	p.Contended = p.Lined > 0 || p.Root.Reserved.Kinds() != 0
	return work
}

func (a *Account) entitle() (work int) {
	a.owe(a.Pool.ShareOf(a.deciding.Entitlement))
	a.Pool.Debtors = a.Pool.Debtors || a.DeepInDebt()
	for _, child := range a.Active {
		work += child.entitle()
	}
	if len(a.Active) > 1 {
		a.line.Resort()
	}
	if a.front != nil {
		if a.front = a.findFront(); a.Parent != nil {
			a.inLine.Rekey(a.key())
		}
	}
	return work + 1
}

// Front returns the first unit in line at or below the account, whatever is shut, or nil.
func (a *Account) Front() *Unit { return a.front }

// Line lists the children that have something in line, in the order of service.
func (a *Account) Line() iter.Seq[*Account] { return a.line.All() }

// Precedes reports whether an account is ahead of a sibling in line.
func (a *Account) Precedes(sibling *Account) bool { return a.inLine.Key().Less(sibling.inLine.Key()) }

func (a *Account) noteShut(pass Pass) {
	if a.anyShut[pass] = true; !a.listed {
		a.listed, a.Pool.shut = true, append(a.Pool.shut, a)
	}
}

// Shut keeps the pass away from u, and below the account from all of its shape.
// For Placing that lasts until a release below the account, and for both until the next review.
func (a *Account) Shut(u *Unit, pass Pass) {
	if slot := u.Shape.slot; a.Tenant != nil && slot.only != nil {
		a.shutSlots.Set(pass.bit(slot.index))
		a.noteShut(pass)
		a.showSlots()
		return
	}
	if a.Tenant == nil {
		a = a.Parent
	}
	a.noteShut(pass)
	a.aside[pass] = append(a.aside[pass], u)
	u.setAside(pass)
}

// ShutAll keeps the pass away from all that waits below the account, as Shut does for one shape.
func (a *Account) ShutAll(pass Pass) { a.shutWhere(pass, func(*slot) bool { return true }) }

func (a *Account) shutWhere(pass Pass, blocked func(*slot) bool) {
	waiting := a.line.Union()
	for i := int(pass); i < len(waiting); i += int(passes) {
		for word := waiting[i]; word != 0; word &= word - 1 {
			if slot := a.Pool.slots[i/int(passes)*64+bits.TrailingZeros64(word)]; blocked(slot) {
				a.shutSlots.Set(pass.bit(slot.index))
			}
		}
	}
	a.noteShut(pass)
	a.showSlots()
}

// ShutAtLimit keeps placement away from u, and from all else that the same limit stops.
func (u *Unit) ShutAtLimit(o Obstacle) {
	a, own := o.At, u.Shape.slot
	if o.Cause == model.CauseMasterLimit && a.Level == UserLevel && !a.anyShut[Placing] {
		a.Parent.atMasterLimit = append(a.Parent.atMasterLimit, a)
	}
	// A cap lets some units pass whatever their size.
	bySize := o.Ledger == &a.Ledger && (a.Level == QueueLevel || a.Tasks > 0)
	bySlot := o.Ledger == nil || (own.only != nil && len(o.Ledger.kept) == 0) || own.tiresOut()
	a.shutWhere(Placing, func(s *slot) bool {
		return (s == own && bySlot) || (bySize && a.Short(s.leastTotal, View{}) != 0)
	})
	if !a.shutSlots.Has(Placing.bit(own.index)) {
		a.aside[Placing] = append(a.aside[Placing], u)
		u.setAside(Placing)
	}
}

func (u *Unit) setAside(pass Pass) {
	u.aside[pass] = true
	u.Account.showSlots()
}

// bringBack undoes setAside, and returns the list emptied.
func bringBack(units []*Unit, pass Pass) []*Unit {
	for _, u := range units {
		if u.aside[pass] {
			u.aside[pass] = false
			u.Account.showSlots()
		}
	}
	return slices.Delete(units, 0, len(units))
}

// reopen undoes what a queue or a user has shut. The caller refreshes the line from there upwards.
func (a *Account) reopen(pass Pass) {
	if !a.anyShut[pass] {
		return
	}
	for i := int(pass); i < len(a.shutSlots); i += int(passes) {
		a.shutSlots[i] = 0
	}
	a.anyShut[pass], a.aside[pass] = false, bringBack(a.aside[pass], pass)
}

// ease reopens placement below a limit that has eased.
func (a *Account) ease() {
	a.reopen(Placing)
	a.refresh()
	a.noteDemand()
}

// reopenAbove lets the pass reach u, whatever was shut for its slot before.
func (u *Unit) reopenAbove(pass Pass) {
	u.aside[pass] = false
	for a := u.Account.Parent; a != nil; a = a.Parent {
		a.shutSlots.Clear(pass.bit(u.Shape.slot.index))
	}
}

// ReopenAll undoes all that was shut on the strength of anything but a lack of room, and returns the work that took.
func (p *Pool) ReopenAll() (work int) {
	for _, a := range p.shut {
		work += 1 + len(a.aside[Placing]) + len(a.aside[Claiming])
		if a.listed = false; a.Level == UserLevel {
			a.Parent.atMasterLimit = nil
		}
		a.reopen(Placing)
		a.reopen(Claiming)
		a.showSlots()
	}
	clear(p.shut)
	p.shut = p.shut[:0]
	return work + p.reopenDoubtful()
}
