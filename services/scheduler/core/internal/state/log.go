package state

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/usage"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Log is the rows, the ids and the output: what stays when all else is derived again.
type Log struct {
	Rows  *store.Store
	Usage *usage.Table
	// Now is the time of the command under way. The caller sets it.
	Now model.Time
	// Inputs counts the changes to demand, nodes and configuration. See Container.Shielded.
	Inputs uint64
	// Recovering is set, by the caller, while nodes have yet to report after a restart.
	Recovering bool
	// Rehearsing is set, by the caller, in a dry run. No delay applies then.
	Rehearsing bool
	// Journaled is set, by the caller, if histories are to be saved.
	Journaled bool

	lastApp       model.AppID
	lastContainer model.ContainerID
	lastPlan      model.PlanID
	lastSerial    uint64 // of queues and nodes

	out     model.Output
	apps    changes[model.AppID, model.App]
	queues  changes[string, model.Queue]
	nodes   changes[string, model.Node]
	savedAt model.Time // of histories and usage
}

// NewLog returns the log of a leader with the given epoch.
func NewLog(rows *store.Store, epoch uint64, now model.Time) *Log {
	base := model.EpochBase(epoch)
	return &Log{
		Rows: rows, Usage: usage.New(rows), Now: now, Inputs: 1, savedAt: now,
		lastApp: model.AppID(base), lastContainer: model.ContainerID(base), lastPlan: model.PlanID(base),
	}
}

// NextAppID uses up an application id.
func (l *Log) NextAppID() model.AppID {
	l.lastApp++
	return l.lastApp
}

// NextPlanID uses up a plan id.
func (l *Log) NextPlanID() model.PlanID {
	l.lastPlan++
	return l.lastPlan
}

func (l *Log) nextSerial() uint64 {
	l.lastSerial++
	return l.lastSerial
}

// Emit publishes an event.
func (l *Log) Emit(event model.Event) {
	event.At = l.Now
	l.out.Events = append(withRoom(l.out.Events), event)
}

// Order sends an order to a container's agent.
func (l *Log) Order(kind model.OrderType, row *model.Container) {
	l.out.Orders = append(withRoom(l.out.Orders), model.Order{Type: kind, Container: row})
}

// Most flushes are small, so many share one allocation of at least outputRoom entries.
const outputRoom = 256

func withRoom[T any](list []T) []T {
	if len(list) < cap(list) {
		return list
	}
	return slices.Grow(list, max(len(list), outputRoom))
}

// cutRoom takes the unused end off a list and returns it, unless that would keep a large one alive.
func cutRoom[T any](list *[]T) (room []T) {
	if cap(*list) <= 2*outputRoom {
		room = (*list)[len(*list):]
	}
	if *list = slices.Clip(*list); len(*list) == 0 {
		*list = nil
	}
	return room
}

// changes holds the durable rows written since the last Flush, in order.
type changes[Key cmp.Ordered, Row any] []change[Key, Row]

// change has no row for a removal.
type change[Key cmp.Ordered, Row any] struct {
	key Key
	row *Row
}

func (ch *changes[Key, Row]) note(key Key, row *Row) { *ch = append(*ch, change[Key, Row]{key, row}) }

// take returns the last change to each key, by key.
func (ch *changes[Key, Row]) take() (written []*Row, removed []Key) {
	all := *ch
	slices.SortStableFunc(all, func(a, b change[Key, Row]) int { return cmp.Compare(a.key, b.key) })
	for i, c := range all {
		switch {
		case i+1 < len(all) && all[i+1].key == c.key:
		case c.row != nil:
			written = append(written, c.row)
		default:
			removed = append(removed, c.key)
		}
	}
	*ch = slices.Delete(all, 0, len(all))
	return written, removed
}

// Without a journal, the rows of up to mostChanged applications wait for a snapshot.
const mostChanged = 1 << 14

// Flush returns what has happened since the last call.
func (s *State) Flush() model.Output {
	if s.Journaled && s.Now >= s.savedAt.Add(SaveEvery) {
		s.save(appsPerSave)
	}
	if s.Journaled || len(s.changedApps) > mostChanged {
		s.writeChangedApps()
	}
	s.Rows.Rest()
	out := s.out
	s.out = model.Output{Events: cutRoom(&out.Events), Orders: cutRoom(&out.Orders)}
	out.Durable.Apps, out.Durable.RemovedApps = s.apps.take()
	out.Durable.Queues, out.Durable.RemovedQueues = s.queues.take()
	out.Durable.Nodes, out.Durable.RemovedNodes = s.nodes.take()
	return out
}

// Snapshot returns the rows that readers list.
func (s *State) Snapshot() *store.Snapshot {
	s.writeChangedApps()
	return s.Rows.Snapshot()
}

// WholeSnapshot returns the rows from which Load derives this same state. Those
// that change at every step, and that no reader lists, are written only now.
func (s *State) WholeSnapshot() *store.Snapshot {
	for _, a := range s.unnotedApps {
		if a.unnoted = false; !a.closed {
			s.Rows.Put(a.waits())
			a.noted = true
		}
	}
	s.unnotedApps = nil
	for row := range s.Snapshot().Read().Plans() {
		s.Rows.Delete(row)
	}
	for _, r := range s.Plans {
		s.Rows.Put(r.row())
	}
	for _, p := range s.Pools {
		p.Root.writeHistories()
		s.Rows.Put(p.row())
	}
	for _, h := range s.unsavedHistories {
		if h.resting() {
			s.Rows.Put(new(h.History))
		}
	}
	return s.Snapshot()
}
