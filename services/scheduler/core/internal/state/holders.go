package state

import (
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/rank"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Who holds what, in the order in which a search looks for victims: the branch
// with the highest weighted dominant share, then the lowest priority, then the
// newest. It is brought up to date only when a search needs it.

// mostUnranked bounds the backlog of that work in a pool where nothing is preempted.
const mostUnranked = 1 << 14

func (a *Account) markUnranked() {
	if p := a.Pool; !a.unranked {
		a.unranked, p.unranked = true, append(p.unranked, a)
	}
}

func (p *Pool) rankHolders() {
	for _, a := range p.unranked {
		switch a.unranked = false; {
		case a.Parent == nil:
		case a.Running > 0:
			if a.holding == nil {
				a.holding = &rank.Entry[*Account]{Value: a}
			}
			a.Parent.holders.Put(a.holding, a.holderKey(), nil, nil)
		case a.holding != nil:
			a.holding.Remove()
		}
	}
	clear(p.unranked)
	p.unranked = p.unranked[:0]
}

func (a *Account) holderKey() (key rank.Key) {
	share := -a.Share(a.trial, 1) // as without any trial
	if a.Level != AppLevel {
		key.Ranks[0], key.Serial = share, ^a.Queue.Serial
		if a.Level == UserLevel {
			key.Serial = a.History.hash
		}
		return key
	}
	if key.Ranks[0] = float64(a.App.Priority); a.Queue.Settings.Order == config.OrderFair {
		key.Ranks[1] = share
	}
	key.Serial = uint64(a.App.ID) // for one that has only what is leaving
	var newest model.ContainerID
	for _, u := range a.Units {
		for _, r := range u.Requests {
			if c := r.Newest(); c != nil && c.Row.ID > newest {
				newest, key.Serial = c.Row.ID, ^uint64(c.Row.ID)
			}
		}
	}
	return key
}

// FirstHolder returns the first child that holds something, or nil. The books must not change while the rest are gone through.
func (a *Account) FirstHolder() *Account {
	if len(a.Pool.unranked) > 0 {
		a.Pool.rankHolders()
	}
	return holderAt(a.holders.First())
}

// NextHolder returns the next sibling that holds something, or nil.
func (a *Account) NextHolder() *Account { return holderAt(a.holding.Next()) }

func holderAt(e *rank.Entry[*Account]) *Account {
	if e == nil {
		return nil
	}
	return e.Value
}

// HeldShare returns a queue's or a user's share as the holders are ordered by it. No later sibling has more.
func (a *Account) HeldShare() float64 { return -a.holding.Key().Ranks[0] }
