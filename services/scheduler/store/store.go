// Package store holds the scheduler's rows in go-memdb: the configuration,
// dynamic queues, applications, nodes, containers, plans, histories and usage.
//
// A row is never modified once written; a change writes a copy. One goroutine
// writes, and any number read snapshots. Writes gather in a batch, which becomes
// a transaction only between commands, so nobody sees half of one. The store knows no policy.
package store

import (
	"errors"
	"fmt"

	"github.com/hashicorp/go-memdb"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

type table uint8

const (
	tableConfig table = iota
	tableQueues
	tableApps
	tableAppNames
	tableNodes
	tableContainers
	tablePlans
	tableHistories
	tableWaits
	tablePools
	tableUsage
)

var tableNames = [...]string{"config", "queues", "apps", "app-names", "nodes", "containers", "plans", "histories", "waits", "pools", "usage"}

const (
	primary = "id"
	// rowsPerTxn bounds the pause for a transaction, to about 10 ms.
	rowsPerTxn = 1 << 14
)

// appName points from a name to the latest application that had it. A table of
// its own spares every update of an application the cost of a second index.
type appName struct {
	name string
	id   model.AppID
}

// Store is the writer's handle. It is not safe for concurrent use.
type Store struct {
	db      *memdb.MemDB
	batches [len(tableNames)]batch
	// committed reads db, and is nil after a commit.
	committed *memdb.Txn
}

// New returns an empty store.
func New() *Store {
	schema := &memdb.DBSchema{Tables: map[string]*memdb.TableSchema{}}
	for _, name := range tableNames {
		schema.Tables[name] = &memdb.TableSchema{
			Name:    name,
			Indexes: map[string]*memdb.IndexSchema{primary: {Name: primary, Unique: true, Indexer: keyIndexer{}}},
		}
	}
	db, err := memdb.NewMemDB(schema)
	must(err)
	// A snapshot is a whole database that keeps no watches, which nothing here
	// uses and which slow every write.
	return &Store{db: db.Snapshot()}
}

// Put writes a row: a *config.Config, or a pointer to one of the model's.
func (s *Store) Put(row any) {
	key := keyOf(row)
	s.batches[key.table].set(write{key: key, row: row})
}

// Delete removes the row that has the same key as row, if there is one.
func (s *Store) Delete(row any) {
	key := keyOf(row)
	b := &s.batches[key.table]
	if at, found := b.indexOf(key); found && s.findCommitted(key) == nil {
		b.drop(at)
	} else {
		b.set(write{key: key, row: row, deleted: true})
	}
}

// AddApp writes a new application, which takes over its name.
func (s *Store) AddApp(app *model.App) {
	s.Put(app)
	s.Put(&appName{app.Spec.Name, app.ID})
}

// RemoveApp forgets an application, and its name unless a later one has it.
func (s *Store) RemoveApp(app *model.App) {
	if name := first[appName](s, key{table: tableAppNames, text: app.Spec.Name}); name != nil && name.id == app.ID {
		s.Delete(name)
	}
	s.Delete(app)
}

// App returns the application with the id, as last written, or nil.
func (s *Store) App(id model.AppID) *model.App { return first[model.App](s, appKey(id)) }

// AppByName returns the latest application that had the name, or nil.
func (s *Store) AppByName(name string) *model.App { return appByName(s, name) }

// Container returns the container with the id, as last written, or nil.
func (s *Store) Container(id model.ContainerID) *model.Container {
	return first[model.Container](s, containerKey(id))
}

func (s *Store) find(key key) any {
	b := &s.batches[key.table]
	switch at, found := b.indexOf(key); {
	case !found:
		return s.findCommitted(key)
	case b.writes[at].deleted:
		return nil
	default:
		return b.writes[at].row
	}
}

func (s *Store) findCommitted(key key) any {
	if key.number >= s.batches[key.table].committedBelow {
		return nil
	}
	if s.committed == nil {
		s.committed = s.db.Txn(false)
	}
	return Reader{s.committed}.find(key)
}

// Rest tells the store that no command is under way, so that it may commit a large batch.
func (s *Store) Rest() {
	if s.written() >= rowsPerTxn {
		s.commit()
	}
}

// Snapshot commits what has been written and returns a view that never changes.
func (s *Store) Snapshot() *Snapshot {
	s.commit()
	return &Snapshot{s.db.Snapshot()}
}

func (s *Store) written() (rows int) {
	for i := range s.batches {
		rows += len(s.batches[i].writes)
	}
	return rows
}

func (s *Store) commit() {
	if s.written() == 0 {
		return
	}
	txn := s.db.Txn(true)
	for i, name := range tableNames {
		s.batches[i].drain(func(w *write) {
			if !w.deleted {
				must(txn.Insert(name, w.row))
			} else if err := txn.Delete(name, w.row); !errors.Is(err, memdb.ErrNotFound) {
				must(err)
			}
		})
	}
	txn.Commit()
	s.committed = nil
}

// must stops the state machine: go-memdb fails only when the code misuses its
// schema, and may leave the transaction half applied.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("store: %w", err))
	}
}
