package hub

import (
	"sync"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// An outbox holds this many orders and acknowledgements, and more for a larger agent.
const (
	outboxBase    = 2 * model.MaxGang
	outboxPerNode = 100
)

// acknowledgementDelay lets acknowledgements, for which nothing waits, go with the next orders.
const acknowledgementDelay = 10 * time.Millisecond

type order struct {
	container *model.Container
	// role is set for the launch of a program.
	role *role
	node uint32
	kind model.OrderType
}

// outbox carries orders and acknowledgements from the writer, which never waits, to a stream's sender.
type outbox struct {
	// ready holds a token when there is something to send, if only the answer to a heartbeat.
	ready chan struct{}

	mu           sync.Mutex
	limit        int
	orders       []order
	acknowledged []uint64
}

func newOutbox() *outbox { return &outbox{ready: make(chan struct{}, 1), limit: outboxBase} }

// widen makes room for all that an inventory can lead to, or an overflow would repeat with each resync.
func (o *outbox) widen(nodes, containers int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.limit += nodes*outboxPerNode + 2*containers
}

// putOrders takes over the slice, and reports whether there was room.
func (o *outbox) putOrders(orders []order) bool {
	return o.put(len(orders), func() {
		o.wake()
		if len(o.orders) == 0 {
			o.orders = orders
		} else {
			o.orders = append(o.orders, orders...)
		}
	})
}

// putAcknowledgements reports whether there was room.
func (o *outbox) putAcknowledgements(ids []uint64) bool {
	return o.put(len(ids), func() {
		if len(o.acknowledged) == 0 {
			time.AfterFunc(acknowledgementDelay, o.wakeToAcknowledge)
		}
		o.acknowledged = append(o.acknowledged, ids...)
	})
}

func (o *outbox) put(count int, add func()) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.orders)+len(o.acknowledged)+count > o.limit {
		return false
	}
	add()
	return true
}

func (o *outbox) wakeToAcknowledge() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.acknowledged) > 0 {
		o.wake()
	}
}

func (o *outbox) wake() {
	select {
	case o.ready <- struct{}{}:
	default:
	}
}

func (o *outbox) take() (orders []order, acknowledged []uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	orders, acknowledged = o.orders, o.acknowledged
	o.orders, o.acknowledged = nil, nil
	return orders, acknowledged
}
