package state

import (
	"cmp"
	"iter"
	"math"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Limits on running applications. An application is admitted when it starts, or when room is
// reserved for it. So admission goes in the order of service, and passes over one that cannot start.

// AppCounts counts the applications of a queue, of a user, or of a user in a leaf.
type AppCounts struct {
	// Apps includes ended ones whose containers have yet to exit.
	Apps, WaitingApps, RunningApps int
	Admitted                       int
	// Bytes is the size of their specs.
	Bytes int
}

// User is a user across all queues.
type User struct {
	AppCounts
	leaves []*LeafUser
}

// LeafUser is a user in one leaf.
type LeafUser struct {
	AppCounts
	Name       string
	Everywhere *User
	Accounts   []*Account
	inUser     bag.Index
}

// AppLimit is one limit on running applications.
type AppLimit struct {
	*AppCounts
	Most *int // nil for none
	// Queue is nil for a user's limit across all queues, and User empty for a queue's.
	Queue *Queue
	User  string
}

// Free returns how many more applications may be admitted.
func (l AppLimit) Free() int { return max(ValueOr(l.Most, math.MaxInt32)-l.Admitted, 0) }

// AppLimits lists every count that the user's applications in a leaf are part of, with its limit.
func (s *State) AppLimits(leaf *Queue, m *LeafUser) iter.Seq[AppLimit] {
	return func(yield func(AppLimit) bool) {
		everywhere := cmp.Or(s.Config.Users[m.Name].MaxRunningApps, s.Config.MaxRunningAppsPerUser)
		if !yield(AppLimit{&m.Everywhere.AppCounts, everywhere, nil, m.Name}) || !yield(AppLimit{&m.AppCounts, leaf.Settings.MaxRunningAppsPerUser, leaf, m.Name}) {
			return
		}
		for q := leaf; q != nil; q = q.Parent {
			if !yield(AppLimit{&q.AppCounts, q.Settings.MaxRunningApps, q, ""}) {
				return
			}
		}
	}
}

// ReachedLimit returns the first limit that does not admit the application.
func (a *App) ReachedLimit() (AppLimit, bool) {
	if a.limited && !a.admitted {
		for limit := range a.state.AppLimits(a.Queue, a.User) {
			if limit.Free() == 0 {
				return limit, true
			}
		}
	}
	return AppLimit{}, false
}

func (a *App) noteLimits() {
	a.limited = false
	for limit := range a.state.AppLimits(a.Queue, a.User) {
		a.limited = a.limited || limit.Most != nil
	}
}

// count adds the application, in its present state, to every count (sign 1) or takes it out (-1).
func (a *App) count(sign int) {
	for limit := range a.state.AppLimits(a.Queue, a.User) {
		limit.Apps += sign
		limit.Bytes += sign * a.bytes
		limit.WaitingApps += sign * count(a.State == model.AppWaiting)
		limit.RunningApps += sign * count(a.State == model.AppRunning)
	}
}

// updateAdmitted admits the application, or ends that. Another is then admitted at once, and with review set, may also claim.
func (a *App) updateAdmitted(review bool) {
	a.setAdmitted(a.State == model.AppRunning || (a.reservations > 0 && !a.State.Ended()), review)
}

func (a *App) setAdmitted(admitted, review bool) {
	s := a.state
	if admitted == a.admitted {
		return
	}
	a.admitted = admitted
	for limit := range s.AppLimits(a.Queue, a.User) {
		wasFull := limit.Free() == 0
		if limit.Admitted += 2*count(admitted) - 1; limit.Most != nil {
			s.AppLimitsVersion++
		}
		if !wasFull || admitted {
			continue
		}
		for _, account := range a.accountsAt(limit) {
			account.ease()
			if account.Pool.Changed(LookAgain); review {
				account.Pool.Changed(DemandChanged)
			}
		}
	}
}

// accountsAt returns the accounts, in all pools, at which a limit stops applications.
func (a *App) accountsAt(limit AppLimit) (accounts []*Account) {
	switch {
	case limit.Queue == nil:
		for _, m := range a.User.Everywhere.leaves {
			accounts = append(accounts, m.Accounts...)
		}
	case limit.User != "":
		return a.User.Accounts
	default:
		for _, p := range a.state.Pools {
			accounts = append(accounts, p.Accounts[limit.Queue])
		}
	}
	return accounts
}

func indexInUser(m *LeafUser) *bag.Index { return &m.inUser }

func (s *State) leafUser(leaf *Queue, name string) *LeafUser {
	m := leaf.Users[name]
	if m == nil {
		if s.Users[name] == nil {
			s.Users[name] = &User{}
		}
		if leaf.Users == nil {
			leaf.Users = map[string]*LeafUser{}
		}
		user := s.Users[name]
		m = &LeafUser{Name: name, Everywhere: user}
		leaf.Users[name] = m
		bag.Set(&user.leaves, m, true, indexInUser)
	}
	return m
}

// dropLeafUser removes a user from a leaf, which raises the others' master limits.
func (s *State) dropLeafUser(leaf *Queue, m *LeafUser) {
	delete(leaf.Users, m.Name)
	if bag.Set(&m.Everywhere.leaves, m, false, indexInUser); m.Everywhere.Apps == 0 {
		delete(s.Users, m.Name)
	}
	for _, p := range s.Pools {
		account := p.Accounts[leaf]
		for _, user := range account.atMasterLimit {
			user.ease()
			p.Changed(DemandChanged)
		}
		account.atMasterLimit = nil
	}
}
