// Package store holds the scheduler's rows in go-memdb: the configuration,
// dynamic queues, applications, nodes, containers, plans, histories and usage.
//
// A row is never modified once written; a change writes a copy. One goroutine
// writes, and any number read snapshots. A transaction ends only between
// commands, so nobody sees half of one. The store knows no policy.
package store

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/hashicorp/go-memdb"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const (
	tableConfig     = "config"
	tableQueues     = "queues"
	tableApps       = "apps"
	tableAppNames   = "app-names"
	tableNodes      = "nodes"
	tableContainers = "containers"
	tablePlans      = "plans"
	tableHistories  = "histories"
	tableWaits      = "waits"
	tablePools      = "pools"
	tableUsage      = "usage"

	primary = "id"

	// A transaction copies each tree node once, so long ones are cheap; but until
	// it ends, the rows that it replaced stay in memory.
	rowsPerTxn = 4096
)

// appName points from a name to the latest application that had it. A table of
// its own spares every update of an application the cost of a second index.
type appName struct {
	name string
	id   model.AppID
}

// Store is the writer's handle. It is not safe for concurrent use.
type Store struct {
	db   *memdb.MemDB
	txn  *memdb.Txn
	rows int // written in txn
}

// New returns an empty store.
func New() *Store {
	schema := &memdb.DBSchema{Tables: map[string]*memdb.TableSchema{}}
	for _, table := range []string{tableConfig, tableQueues, tableApps, tableAppNames, tableNodes, tableContainers, tablePlans, tableHistories, tableWaits, tablePools, tableUsage} {
		schema.Tables[table] = &memdb.TableSchema{
			Name:    table,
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
func (s *Store) Put(row any) { must(s.write().Insert(tableOf(row), row)) }

// Delete removes the row that has the same key as row.
func (s *Store) Delete(row any) { must(s.write().Delete(tableOf(row), row)) }

// AddApp writes a new application, which takes over its name.
func (s *Store) AddApp(app *model.App) {
	s.Put(app)
	s.Put(&appName{app.Spec.Name, app.ID})
}

// RemoveApp forgets an application, and its name unless a later one has it.
func (s *Store) RemoveApp(app *model.App) {
	if name := first[appName](s.write(), tableAppNames, app.Spec.Name); name != nil && name.id == app.ID {
		s.Delete(name)
	}
	s.Delete(app)
}

// Read returns the writer's own view, which is valid until its next write.
func (s *Store) Read() Reader { return Reader{s.write()} }

// Rest tells the store that no command is under way, so that it may end a long transaction.
func (s *Store) Rest() {
	if s.rows >= rowsPerTxn {
		s.commit()
	}
}

// Snapshot commits what has been written and returns a view that never changes.
func (s *Store) Snapshot() *Snapshot {
	s.commit()
	return &Snapshot{s.db.Snapshot()}
}

func (s *Store) write() *memdb.Txn {
	if s.txn == nil {
		s.txn = s.db.Txn(true)
	}
	s.rows++
	return s.txn
}

func (s *Store) commit() {
	if s.txn != nil {
		s.txn.Commit()
		s.txn, s.rows = nil, 0
	}
}

// must stops the state machine: go-memdb fails only when the code misuses its
// schema or deletes a missing row, and may leave the transaction half applied.
func must(err error) {
	if err != nil {
		panic(fmt.Errorf("store: %w", err))
	}
}

func tableOf(row any) string {
	switch row.(type) {
	case *model.Container:
		return tableContainers
	case *model.App:
		return tableApps
	case *appName:
		return tableAppNames
	case *model.Node:
		return tableNodes
	case *model.Reservation:
		return tablePlans
	case *model.History:
		return tableHistories
	case *model.Waits:
		return tableWaits
	case *model.Pool:
		return tablePools
	case *model.Usage:
		return tableUsage
	case *model.Queue:
		return tableQueues
	case *config.Config:
		return tableConfig
	}
	panic(fmt.Sprintf("store: %T is not a row", row))
}

// keyIndexer encodes primary keys without reflection. Ids are big-endian, so
// rows written together are neighbours in the radix tree.
type keyIndexer struct{}

func (keyIndexer) FromObject(row any) (bool, []byte, error) {
	switch row := row.(type) {
	case *model.Container:
		return true, numberKey(uint64(row.ID)), nil
	case *model.App:
		return true, numberKey(uint64(row.ID)), nil
	case *model.Reservation:
		return true, numberKey(uint64(row.Plan)), nil
	case *model.Waits:
		return true, numberKey(uint64(row.App)), nil
	case *model.History:
		return true, textKey(row.Pool + "\x00" + row.Queue + "\x00" + row.User), nil
	case *model.Pool:
		return true, textKey(row.Name), nil
	case *model.Usage: // the latest to end come last
		return true, slices.Concat(numberKey(uint64(row.To)), numberKey(uint64(row.From)), textKey(row.Queue+"\x00"+row.User)), nil
	case *appName:
		return true, textKey(row.name), nil
	case *model.Node:
		return true, textKey(row.Name), nil
	case *model.Queue:
		return true, textKey(row.Path), nil
	case *config.Config:
		return true, textKey(""), nil
	}
	return false, nil, fmt.Errorf("%T is not a row", row)
}

func (keyIndexer) FromArgs(args ...any) ([]byte, error) {
	switch key := args[0].(type) {
	case uint64:
		return numberKey(key), nil
	case string:
		return textKey(key), nil
	}
	return nil, fmt.Errorf("%T is not a key", args[0])
}

func numberKey(n uint64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, 8), n) }
func textKey(s string) []byte   { return append([]byte(s), 0) }
