// Package state keeps the scheduler's books: queues, nodes, applications,
// containers and reservations, the totals over them, and the indexes that make a
// decision cheap. It also has the checks that a start must pass.
//
// It alone writes rows and totals. Every method that changes something leaves
// every index current, and notes in the pool what may have become possible.
// Exported fields are for reading, unless their comment says otherwise.
// Nothing here is safe for concurrent use.
//
// Start with account.go and ledger.go for the books, unit.go for what waits,
// order.go for who is served first, limit.go and fit.go for what may start
// where, and reservation.go for room that is kept.
package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/internal/serial"
	"github.com/heddle-sched/heddle/internal/timers"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// State is all that is derived from the rows.
type State struct {
	*Log
	Config  *config.Config
	Catalog vec.Catalog

	Root       *Queue
	Queues     map[string]*Queue
	Pools      []*Pool // by name
	Nodes      map[string]*Node
	Apps       map[model.AppID]*App // live, or ended with containers still to exit
	Containers serial.Map[model.ContainerID, Container]
	Plans      map[model.PlanID]*Reservation
	Users      map[string]*User
	// Creators counts the dynamic queues that each user's applications have created.
	Creators map[string]int
	NodeCounts

	queueNames map[string][]*Queue
	histories  map[model.HistoryKey]*History
	// departures is at least the number of histories of the absent, less mostAbsent.
	departures int
	// homeless counts the requests for each pool that does not exist.
	homeless map[string]int
	// dependents has, for each application that is awaited, the live ones that wait for it.
	dependents map[model.AppID]map[*App]bool
	timers     timers.Heap[model.Time, any]
	// AppLimitsVersion counts the changes to what limits on applications allow.
	AppLimitsVersion uint64

	changedApps, unnotedApps []*App
	unsavedHistories         []*History
	// metered has the applications that have run since they were last booked.
	metered []*App
	// used and lost are scratch space for booking them.
	used, lost model.Work
	waitLists
	// trial is for the books' own questions, none of which asks another.
	trial Trial
	// changedStandings has the queues whose standing has changed, if tracking is set.
	changedStandings []*Account
	tracking         bool
}

type timer = timers.Timer[any]

// The timers that Due hands to its caller.
type (
	// Expired is an application that has reached its lifetime, or the end of its lease.
	Expired struct{ *App }
	// Overran is a request with a container that may have passed its time limit.
	Overran struct{ *Request }
	// Stranded is a running application with no container, some of whose requests have ceased to fit.
	Stranded struct{ *App }
)

// alarm is a timer that the books see to themselves.
type alarm func()

// Due fires the timers that are due, up to the next one that is not the books'
// own, and returns that, or nil.
func (s *State) Due() any {
	for {
		switch due := s.timers.Pop(s.Now).(type) {
		case alarm:
			due()
		case *Unit:
			due.sync()
		default:
			return due
		}
	}
}

// NextWake returns when the next timer is due, or histories and usage are to be saved.
func (s *State) NextWake() (model.Time, bool) {
	at, ok := s.timers.Next()
	if save := s.savedAt.Add(SaveEvery); s.Journaled && s.Containers.Len()+len(s.unsavedHistories)+s.Usage.Unsaved()+len(s.metered)+len(s.Hindered) > 0 && (!ok || save < at) {
		return save, true
	}
	return at, ok
}

// AppsByAge returns the applications, oldest first.
func (s *State) AppsByAge() []*App {
	return slices.SortedFunc(maps.Values(s.Apps), func(a, b *App) int { return cmp.Compare(a.ID, b.ID) })
}

// ValueOr returns what value points to, or the fallback for nil.
func ValueOr[T any](value *T, fallback T) T {
	if value == nil {
		return fallback
	}
	return *value
}

func count(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// addCount changes a count, and keeps none that is zero.
func addCount[Key comparable](counts map[Key]int, key Key, more int) {
	if counts[key] += more; counts[key] == 0 {
		delete(counts, key)
	}
}
