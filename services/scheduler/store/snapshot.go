package store

import (
	"iter"
	"math"

	"github.com/hashicorp/go-memdb"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Snapshot is the store at one instant. It is safe for concurrent use.
type Snapshot struct{ db *memdb.MemDB }

// Read returns a reader for one goroutine.
func (s *Snapshot) Read() Reader { return Reader{s.db.Txn(false)} }

// Fork returns a store that starts from the snapshot and shares no later writes with it.
func (s *Snapshot) Fork() *Store {
	fork := &Store{db: s.db.Snapshot()}
	for i := range fork.batches {
		fork.batches[i].committedBelow = math.MaxUint64
	}
	return fork
}

// Reader looks rows up. Lookups return nil for a missing row, and lists run in
// key order from the given key, which is included.
type Reader struct{ txn *memdb.Txn }

// Config returns the configuration in force.
func (r Reader) Config() *config.Config { return first[config.Config](r, key{table: tableConfig}) }

// App returns the application with the id.
func (r Reader) App(id model.AppID) *model.App { return first[model.App](r, appKey(id)) }

// AppByName returns the latest application that had the name.
func (r Reader) AppByName(name string) *model.App { return appByName(r, name) }

// Node returns the node with the name.
func (r Reader) Node(name string) *model.Node {
	return first[model.Node](r, key{table: tableNodes, text: name})
}

// Container returns the container with the id.
func (r Reader) Container(id model.ContainerID) *model.Container {
	return first[model.Container](r, containerKey(id))
}

// Apps lists applications, oldest first.
func (r Reader) Apps(from model.AppID) iter.Seq[*model.App] {
	return list[model.App](r, appKey(from))
}

// AppsBackward lists applications, newest first.
func (r Reader) AppsBackward(from model.AppID) iter.Seq[*model.App] {
	return walk[model.App](r.txn.ReverseLowerBound, appKey(from))
}

// Nodes lists nodes by name.
func (r Reader) Nodes(from string) iter.Seq[*model.Node] {
	return list[model.Node](r, key{table: tableNodes, text: from})
}

// Containers lists containers, oldest first.
func (r Reader) Containers(from model.ContainerID) iter.Seq[*model.Container] {
	return list[model.Container](r, containerKey(from))
}

// Plans lists the plans in progress, oldest first.
func (r Reader) Plans() iter.Seq[*model.Reservation] {
	return list[model.Reservation](r, key{table: tablePlans})
}

// Histories lists what is remembered of queues and users.
func (r Reader) Histories() iter.Seq[*model.History] {
	return list[model.History](r, key{table: tableHistories})
}

// Usage lists what was used in the periods that end after a time.
func (r Reader) Usage(after model.Time) iter.Seq[*model.Usage] {
	return list[model.Usage](r, key{table: tableUsage, number: uint64(after + 1)})
}

// Waits returns how the application with the id has waited.
func (r Reader) Waits(id model.AppID) *model.Waits {
	return first[model.Waits](r, key{table: tableWaits, number: uint64(id)})
}

// Pool returns what the pool with the name has arranged and learned.
func (r Reader) Pool(name string) *model.Pool {
	return first[model.Pool](r, key{table: tablePools, text: name})
}

// Queues lists the dynamic queues by path.
func (r Reader) Queues() iter.Seq[*model.Queue] { return list[model.Queue](r, key{table: tableQueues}) }

// finder is a Reader, or the Store with its batch.
type finder interface{ find(key) any }

func (r Reader) find(key key) any {
	found, err := r.txn.First(tableNames[key.table], primary, key)
	must(err)
	return found
}

func first[Row any](in finder, key key) *Row {
	row, _ := in.find(key).(*Row)
	return row
}

func appByName(in finder, name string) *model.App {
	if entry := first[appName](in, key{table: tableAppNames, text: name}); entry != nil {
		return first[model.App](in, appKey(entry.id))
	}
	return nil
}

func list[Row any](r Reader, from key) iter.Seq[*Row] { return walk[Row](r.txn.LowerBound, from) }

func walk[Row any](seek func(table, index string, args ...any) (memdb.ResultIterator, error), from key) iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		rows, err := seek(tableNames[from.table], primary, from)
		must(err)
		for row := rows.Next(); row != nil; row = rows.Next() {
			if !yield(row.(*Row)) {
				return
			}
		}
	}
}
