package state

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const (
	// halfLife is how fast use and credit are forgotten.
	halfLife = 7 * 24 * time.Hour
	// Lost work is remembered so many times as long. A pool that is always
	// busy loses as much as it forgets, which is then a quarter of a percent.
	lossMemory = 4
)

// History is what is remembered of a queue or a user, present or absent.
type History struct {
	model.History
	// owed is the share of the pool that it is entitled to, and idle the share that is kept idle for it.
	owed, idle float64
	account    *Account
	unsaved    bool
	// hash orders users that are otherwise alike.
	hash uint64
}

// resting reports whether its tenant holds and wants nothing, so that it only fades.
func (h *History) resting() bool { return h.account == nil || h.account.Running+h.account.Pending == 0 }

// fade returns what is left of a memory after a time, and what a steady rate of one has added by then.
func fade(d time.Duration) (left, added float64) {
	const meanLife = float64(halfLife/time.Second) / math.Ln2
	// A series, since math.Exp differs between processors; the conversions keep them from fusing operations.
	x := d.Seconds() / meanLife
	grown := float64(x * (1 + float64(x*(1./2+float64(x*(1./6+x/24))))))
	return 1 / (1 + grown), meanLife * grown / (1 + grown)
}

// Remembered returns the account's history as of now.
func (a *Account) Remembered() model.History {
	now := a.History.History
	a.age(&now)
	return now
}

// age brings the account's history, or a copy, up to now.
func (a *Account) age(h *model.History) {
	p := a.Pool
	if h.At >= p.Now {
		return
	}
	left, added := fade(p.Now.Sub(h.At))
	held, gain := p.ShareOf(a.Used)+a.History.idle, 0.0
	if p.Contended {
		gain = a.History.owed - held
	}
	if a.Parent == nil {
		lostLeft, _ := fade(p.Now.Sub(h.At) / lossMemory)
		h.Lost *= lostLeft
		h.Task, h.Master = time.Duration(math.Ceil(float64(h.Task)*left)), time.Duration(math.Ceil(float64(h.Master)*left))
	}
	h.At, h.Use, h.Credit = p.Now, float64(h.Use*left)+float64(held*added), float64(h.Credit*left)+float64(gain*added)
}

// remember brings the history up to now. Whatever changes its rates calls it first.
func (a *Account) remember() {
	a.Pool.noteUnsaved(a.History)
	a.age(&a.History.History)
}

func (s *State) noteUnsaved(h *History) {
	if !h.unsaved {
		h.unsaved, s.unsavedHistories = true, append(s.unsavedHistories, h)
	}
}

// owe sets the share of the pool that the account is entitled to from now on.
func (a *Account) owe(share float64) {
	a.remember()
	a.History.owed = share
}

// DeepInDebt reports whether the account has held so much more than it was due that its work loses its protection.
func (a *Account) DeepInDebt() bool {
	credit := a.History.Credit
	if a.History.At < a.Pool.Now {
		credit = a.Remembered().Credit
	}
	return credit <= -deepDebt.Seconds()
}

// chargeIdle adds to the share that is kept idle for an application's user and queues.
func (a *Account) chargeIdle(share float64) {
	for a = a.Parent; a != nil; a = a.Parent {
		a.remember()
		a.History.idle = max(a.History.idle+share, 0)
	}
}

// Lost returns the seconds of the whole pool that kills for fairness have
// lately cost, and what that was before the plans of this instant.
func (p *Pool) Lost() (now, before float64) {
	now = p.Root.Remembered().Lost
	if p.lostAt == p.Now {
		return now, p.lostBefore
	}
	return now, now
}

func (p *Pool) lose(seconds float64) {
	_, p.lostBefore = p.Lost()
	p.lostAt = p.Now
	p.Root.remember()
	p.Root.History.Lost = max(p.Root.History.Lost+seconds, 0)
}

func (a *Account) openHistory() {
	s, key := a.Pool.State, model.HistoryKey{Pool: a.Pool.Name, Queue: a.Queue.Path}
	if a.Level == UserLevel {
		key.User = a.User.Name
	}
	if s.histories[key] == nil {
		s.forgetAbsent()
		s.histories[key] = &History{History: model.History{HistoryKey: key, At: s.Now}}
	}
	a.History = s.histories[key]
	a.History.account, a.History.owed, a.History.idle = a, 0, 0
	hash := fnv.New64a()
	hash.Write([]byte(key.User))
	a.History.hash = hash.Sum64()
}

func (a *Account) closeHistory() {
	a.History.account = nil
	a.Pool.departures++
}

// mostAbsent bounds the histories of the queues and users that have left.
const mostAbsent = 50_000

// forgetAbsent makes room for histories by dropping the absent that have used least.
func (s *State) forgetAbsent() {
	if s.departures < mostAbsent {
		return
	}
	s.departures = 0
	var absent []*History
	for _, h := range s.histories {
		if h.account == nil {
			absent = append(absent, h)
		}
	}
	use := func(h *History) float64 {
		left, _ := fade(s.Now.Sub(h.At))
		return h.Use * left
	}
	slices.SortFunc(absent, func(a, b *History) int {
		return cmp.Or(cmp.Compare(use(b), use(a)), cmp.Compare(a.User, b.User), cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.Pool, b.Pool))
	})
	for _, h := range absent[min(len(absent), mostAbsent):] {
		delete(s.histories, h.HistoryKey)
		s.Rows.Delete(&h.History)
		s.out.Durable.RemovedHistories = append(s.out.Durable.RemovedHistories, h.HistoryKey)
	}
	s.unsavedHistories = slices.DeleteFunc(s.unsavedHistories, func(h *History) bool { return s.histories[h.HistoryKey] != h })
}

func (a *Account) writeHistories() {
	a.Pool.Rows.Put(new(a.Remembered()))
	for _, child := range a.Active {
		child.writeHistories()
	}
}

func (s *State) saveHistories() {
	for _, h := range s.unsavedHistories {
		if h.unsaved = false; h.resting() {
			s.Rows.Put(new(h.History))
			s.out.Durable.Histories = append(s.out.Durable.Histories, new(h.History))
		}
	}
	s.unsavedHistories = nil
	for _, p := range s.Pools {
		p.Root.saveHistories()
	}
}

func (a *Account) saveHistories() {
	if a.Running+a.Pending > 0 {
		out := &a.Pool.out.Durable
		out.Histories = append(out.Histories, new(a.Remembered()))
	}
	for _, child := range a.Active {
		child.saveHistories()
	}
}
