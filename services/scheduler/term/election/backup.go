package election

import (
	"context"
	"errors"
	"fmt"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/journal/bolt"
	"github.com/heddle-sched/heddle/services/scheduler/journal/etcd"
)

// reachTimeout is how long a backup or a restore waits for etcd's first answer.
const reachTimeout = 5 * time.Second

// Backup returns a backup file's contents and the state in it. Schedulers may be running.
// It needs a scratch directory with room for a copy of a data directory's journal.
func Backup(ctx context.Context, options Options, scratch string) ([]byte, journal.State, error) {
	place, read := options.DataDir, func() (journal.Records, error) { return bolt.Read(options.DataDir, scratch) }
	if options.usesEtcd() {
		place, read = options.Etcd.String(), func() (journal.Records, error) { return readEtcd(ctx, options.Etcd) }
	}
	records, err := read()
	if err != nil {
		return nil, journal.State{}, located(place, err)
	}
	file, state, err := journal.Backup(records, time.Now())
	return file, state, located(place, err)
}

func readEtcd(ctx context.Context, options EtcdOptions) (journal.Records, error) {
	client, err := options.connect()
	if err != nil {
		return nil, err
	}
	defer func() { _ = client.Close() }()
	if _, err := countCandidates(ctx, client, options); err != nil {
		return nil, err
	}
	return etcd.Read(ctx, client, options.journalPrefix())
}

// Restore writes a backup's records where there is no journal and no scheduler.
func Restore(ctx context.Context, options Options, records journal.Records) error {
	candidate, err := New(options)
	if err != nil {
		return err
	}
	return errors.Join(candidate.restore(ctx, records), candidate.Close())
}

func (e *elected) restore(ctx context.Context, records journal.Records) error {
	place := e.options.Etcd.String()
	switch candidates, err := countCandidates(ctx, e.client, e.options.Etcd); {
	case err != nil:
		return located(place, err)
	case candidates > 0:
		return located(place, fmt.Errorf("%w by a scheduler", journal.ErrInUse))
	}
	term, backend, err := e.win(ctx)
	if err != nil {
		return located(place, err)
	}
	defer term.Close()
	return located(place, journal.Restore(ctx, backend, records))
}

func countCandidates(ctx context.Context, client *clientv3.Client, options EtcdOptions) (int64, error) {
	ctx, cancel := context.WithTimeout(ctx, reachTimeout)
	defer cancel()
	keys, err := client.Get(ctx, options.electionPrefix()+"/", clientv3.WithPrefix(), clientv3.WithCountOnly())
	if err != nil {
		return 0, fmt.Errorf("no answer from %v: %w", options.Endpoints, err)
	}
	return keys.Count, nil
}
