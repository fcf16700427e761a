package election

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
)

// probeTimeout leaves time to renew a lease elsewhere once a member has gone silent.
const probeTimeout = time.Second

// observer asks each member of etcd who leads, and keeps a client on the members
// that answer. Left to itself that client takes them in turn, and so sends a
// share of its calls to one that is frozen or cut off for longer than a lease lasts.
// The election's watch is just as deaf when it is on such a member.
type observer struct {
	steered   *clientv3.Client
	endpoints []string
	members   []*clientv3.Client
	probes    sync.WaitGroup

	mu     sync.Mutex
	silent map[string]bool
	// leader is the leader's key as of revision, or nil.
	leader   *mvccpb.KeyValue
	revision int64
}

func observe(client *clientv3.Client, options EtcdOptions) (*observer, error) {
	o := &observer{steered: client, endpoints: client.Endpoints(), silent: map[string]bool{}}
	for _, endpoint := range o.endpoints {
		options.Endpoints = []string{endpoint}
		member, err := options.connect()
		if err != nil {
			return nil, errors.Join(err, o.close())
		}
		o.members = append(o.members, member)
		prefix := options.electionPrefix() + "/"
		o.probes.Go(func() { o.probe(member, endpoint, prefix) })
	}
	return o, nil
}

func (o *observer) probe(member *clientv3.Client, endpoint, prefix string) {
	for ok := true; ok; ok = pause(member.Ctx()) {
		ctx, cancel := context.WithTimeout(member.Ctx(), probeTimeout)
		answer, _ := member.Get(ctx, prefix, clientv3.WithFirstCreate()...)
		cancel()
		o.note(endpoint, answer)
	}
}

// note takes a member's answer, which is nil if it gave none.
func (o *observer) note(endpoint string, answer *clientv3.GetResponse) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.silent[endpoint] = answer == nil
	answering := slices.DeleteFunc(slices.Clone(o.endpoints), func(e string) bool { return o.silent[e] })
	if len(answering) == 0 {
		o.leader, o.revision = nil, 0
		return
	}
	if !slices.Equal(answering, o.steered.Endpoints()) {
		o.steered.SetEndpoints(answering...)
	}
	if answer != nil && answer.Header.Revision >= o.revision {
		o.leader, o.revision = nil, answer.Header.Revision
		if len(answer.Kvs) > 0 {
			o.leader = answer.Kvs[0]
		}
	}
}

func (o *observer) leaderKey() *mvccpb.KeyValue {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.leader
}

func (o *observer) close() (err error) {
	for _, member := range o.members {
		err = errors.Join(err, closeClient(member))
	}
	o.probes.Wait()
	return err
}
