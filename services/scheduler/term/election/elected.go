package election

import (
	"context"
	"crypto/tls"
	"errors"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"

	"github.com/heddle-sched/heddle/internal/sleep"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/journal/etcd"
)

const (
	// A dead leader is replaced within leaseSeconds and etcd's half-second sweep.
	leaseSeconds = 5
	// holdFor runs from the moment that a renewal is sent, which is before etcd
	// restarts the lease. The second in hand covers orders that are on their way.
	holdFor = (leaseSeconds - 1) * time.Second

	pollEvery   = 250 * time.Millisecond
	pollTimeout = 2 * time.Second
)

// elected is one of the schedulers that share an etcd prefix.
type elected struct {
	options  Options
	client   *clientv3.Client
	security *tls.Config
	observer *observer
}

func newElected(options Options) (Candidate, error) {
	client, err := options.Etcd.connect()
	if err != nil {
		return nil, err
	}
	security, err := options.Etcd.security()
	if err != nil {
		return nil, errors.Join(err, closeClient(client))
	}
	observer, err := observe(client, options.Etcd)
	if err != nil {
		return nil, errors.Join(err, closeClient(client))
	}
	return &elected{options, client, security, observer}, nil
}

func (e *elected) Leader() string { return string(e.observer.leaderKey().GetValue()) }

func (e *elected) Close() error { return errors.Join(e.observer.close(), closeClient(e.client)) }

func (e *elected) Campaign(ctx context.Context) (*Term, error) {
	for attempt := 0; ; attempt++ {
		term, backend, err := e.win(ctx)
		if err == nil {
			err = term.open(ctx, backend)
		}
		switch {
		case err == nil:
			term.Admit = backend.Admit
			backend.Watch(e.security)
			return term, nil
		case errors.Is(err, journal.ErrDamaged), errors.Is(err, journal.ErrNewer):
			return nil, located(e.options.Etcd.String(), err)
		case !pause(ctx):
			return nil, ctx.Err()
		case attempt%10 == 0:
			e.options.Log.Warn("cannot stand for election; trying again", "etcd", e.options.Etcd.Endpoints, "error", err)
		}
	}
}

// win waits for its turn, and returns a term whose journal is not yet open.
func (e *elected) win(ctx context.Context) (*Term, *etcd.Backend, error) {
	grantCtx, cancel := context.WithTimeout(ctx, pollTimeout)
	defer cancel()
	lease, err := e.client.Grant(grantCtx, leaseSeconds)
	if err != nil {
		return nil, nil, err
	}
	session, err := concurrency.NewSession(e.client, concurrency.WithLease(lease.ID), concurrency.WithTTL(leaseSeconds))
	if err != nil {
		return nil, nil, err
	}
	fence, err := e.awaitTurn(ctx, session)
	if err != nil {
		e.giveUp(session)
		return nil, nil, err
	}
	backend := etcd.New(e.client, e.options.Etcd.journalPrefix(), fence, e.options.Log)
	term := newTerm(e.options.Log)
	term.resign = func() {
		backend.Close()
		e.giveUp(session)
	}
	// The election does not notice a lease that ended while it waited.
	if err := e.renew(term, lease.ID, fence); err != nil {
		term.Close()
		return nil, nil, err
	}
	term.workers.Go(func() { e.hold(term, lease.ID, fence) })
	return term, backend, nil
}

// awaitTurn returns, once the session leads, the comparison that holds for as long as it does.
func (e *elected) awaitTurn(ctx context.Context, session *concurrency.Session) (clientv3.Cmp, error) {
	election := concurrency.NewElection(session, e.options.Etcd.electionPrefix())
	// A cancelled Campaign resigns with no deadline, so it is not waited for.
	won := make(chan error, 1)
	go func() { won <- election.Campaign(clientv3.WithRequireLeader(session.Ctx()), e.options.Advertise) }()
	for {
		select {
		case err := <-won:
			return stillHas(election.Key(), election.Rev()), err
		case <-time.After(pollEvery):
			if first := e.observer.leaderKey(); first.GetLease() == int64(session.Lease()) {
				return stillHas(string(first.Key), first.CreateRevision), nil
			}
		case <-session.Done():
			return clientv3.Cmp{}, errLapsed
		case <-ctx.Done():
			return clientv3.Cmp{}, ctx.Err()
		}
	}
}

func stillHas(key string, created int64) clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(key), "=", created)
}

// hold ends the term before its lease can. The session renews the lease too,
// but does not say when it sent the renewal, and learns of a loss only afterwards.
// Renewals overlap, so that a member that has stopped answering delays none but its own.
func (e *elected) hold(term *Term, lease clientv3.LeaseID, fence clientv3.Cmp) {
	for pause(term.ctx) && term.Held() {
		term.workers.Go(func() {
			if err := e.renew(term, lease, fence); errors.Is(err, journal.ErrDeposed) {
				term.end(err)
			}
		})
	}
}

func (e *elected) renew(term *Term, lease clientv3.LeaseID, fence clientv3.Cmp) error {
	until := time.Now().Add(holdFor)
	ctx, cancel := context.WithTimeout(term.ctx, pollTimeout)
	defer cancel()
	if err := confirm(ctx, e.client, fence); err != nil {
		return err
	}
	if _, err := e.client.KeepAliveOnce(ctx, lease); err != nil {
		return err
	}
	if last := term.heldUntil.Load(); last == nil || last.Before(until) {
		term.heldUntil.CompareAndSwap(last, &until)
	}
	return nil
}

// confirm asks a quorum whether the fence holds, and so sees a key that was deleted by hand.
func confirm(ctx context.Context, client *clientv3.Client, fence clientv3.Cmp) error {
	// Without the read, one member would answer by itself, however stale or cut off.
	compared, err := client.Txn(ctx).If(fence).Then(clientv3.OpGet(string(fence.KeyBytes()))).Commit()
	if err != nil {
		return err
	}
	if !compared.Succeeded {
		return journal.ErrDeposed
	}
	return nil
}

// giveUp ends a lease at once if etcd can be reached; otherwise it runs out.
func (e *elected) giveUp(session *concurrency.Session) {
	session.Orphan()
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_, _ = e.client.Revoke(ctx, session.Lease())
}

// pause waits for the next poll and reports whether ctx is still live.
func pause(ctx context.Context) bool { return sleep.For(ctx, pollEvery) == nil }
