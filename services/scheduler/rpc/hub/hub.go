// Package hub serves the agents' streams for one term. It turns their inventories
// and reports into commands for the writer, carries the core's orders back, and
// gives up the nodes that stay silent. agent.proto has the protocol.
//
// Which stream speaks for which node is decided on the writer's goroutine alone,
// in the same step as the core learns of it.
package hub

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// Limits on agents.
const (
	MaxStreams = 100_000
	// MaxNodes and MaxContainers bound one stream's inventory.
	MaxNodes      = 100_000
	MaxContainers = 5_000_000
)

const (
	longestHeartbeat = 2 * time.Second
	silenceLimit     = 3 * longestHeartbeat
	// openingPatience is long, since no work waits on a stream that has yet to send
	// its inventory, and thousands may be sending theirs at once.
	openingPatience = time.Minute
)

// Options describes the term.
type Options struct {
	Writer  *writer.Writer
	Cluster string
	Epoch   uint64
	// NodeTimeout is how long a node may be out of touch before its tasks run elsewhere.
	NodeTimeout time.Duration
	Log         *slog.Logger
}

// Hub is the agents' side of one term.
type Hub struct {
	Options
	streams, starts atomic.Int64

	// These belong to the writer's goroutine.
	nodes   map[string]binding
	touched []*session // by the present call of Deliver
	// logged has, for each application, the first node of each agent that may have its logs.
	logged map[model.AppID]map[string]bool
}

// binding names the stream that last spoke for a node. It may have ended.
type binding struct {
	session *session
	index   uint32
	host    string
}

// New returns a hub with no agents.
func New(opts Options) *Hub {
	return &Hub{Options: opts, nodes: map[string]binding{}, logged: map[model.AppID]map[string]bool{}}
}

// ConfirmedStarts counts the starts that agents have confirmed.
func (h *Hub) ConfirmedStarts() int64 { return h.starts.Load() }

// Connect serves one agent's stream until either side ends it.
func (h *Hub) Connect(stream heddlev1.AgentService_ConnectServer) error {
	defer h.streams.Add(-1)
	if h.streams.Add(1) > MaxStreams {
		return status.Errorf(codes.ResourceExhausted, "the limit of %d agents has been reached", MaxStreams)
	}
	s := &session{hub: h, stream: stream, owner: auth.Caller(stream.Context()).Owner(), outbox: newOutbox(), questions: newQuestions(), hasJoined: make(chan struct{})}
	s.ctx, s.end = context.WithCancelCause(stream.Context())

	// Only the handler's return breaks off a Recv or a Send, so neither happens here.
	go s.receive()
	select {
	case <-s.ctx.Done():
	case <-h.Writer.Stopped():
		s.end(writer.ErrStopped)
	}
	if s.endedBy(errLeft) {
		return nil
	}
	return rpcerror.From(context.Cause(s.ctx))
}

// Deliver queues orders for their nodes' agents. It belongs to the writer's goroutine.
func (h *Hub) Deliver(orders []model.Order) {
	roles := h.roles(orders)
	for _, o := range orders {
		b, bound := h.nodes[o.Container.Node]
		if !bound {
			continue
		}
		if len(b.session.batch) == 0 {
			h.touched = append(h.touched, b.session)
		}
		role := roles[o.Container]
		if role != nil {
			h.noteLogs(o.Container.App, b.session)
		}
		b.session.batch = append(b.session.batch, order{o.Container, role, b.index, o.Type})
	}
	for _, s := range h.touched {
		if s.ctx.Err() == nil && !s.outbox.putOrders(s.batch) {
			s.end(errOverflow)
		}
		s.batch = nil
	}
	clear(h.touched)
	h.touched = h.touched[:0]
}
