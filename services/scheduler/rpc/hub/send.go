package hub

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

const (
	launchBytesPerMessage      = 1 << 20
	ordersPerMessage           = 4096
	acknowledgementsPerMessage = 65536
)

func (s *session) acknowledge(ids []uint64) {
	if !s.outbox.putAcknowledgements(ids) {
		s.end(errOverflow)
	}
}

// awaitJoin keeps the agent waiting until its inventory is in and has been applied. If it
// gave up and sent its own again, a large cluster might never finish a restart.
func (s *session) awaitJoin() error {
	for beat := time.Tick(s.hub.heartbeatInterval()); ; {
		select {
		case <-s.hasJoined:
			return nil
		case <-s.ctx.Done():
			return s.ctx.Err()
		case <-beat:
		}
		if err := s.stream.Send(&heddlev1.ConnectResponse{Message: &heddlev1.ConnectResponse_Heartbeat{Heartbeat: &heddlev1.Heartbeat{}}}); err != nil {
			return err
		}
	}
}

// send empties the outbox into the stream. Whatever gathers during one Send goes out in the next.
func (s *session) send() {
	defer s.outbox.take() // the session outlives its stream
	if err := s.awaitJoin(); err != nil {
		s.end(err)
		return
	}
	// The agent's heartbeats go unread while its reports wait for the writer, and it must not take that for silence.
	overdue := 2 * s.hub.heartbeatInterval()
	for quiet := time.NewTimer(overdue); ; quiet.Reset(overdue) {
		select {
		case <-s.outbox.ready:
		case <-quiet.C:
		case <-s.ctx.Done():
			return
		}
		orders, acknowledged := s.outbox.take()
		for first := true; first || len(orders)+len(acknowledged) > 0; first = false {
			if !s.hub.Writer.Held() {
				s.end(writer.ErrStopped)
				return
			}
			n, m := fitting(orders), min(len(acknowledged), acknowledgementsPerMessage)
			message := encode(orders[:n], s.hub.Writer.Now())
			message.Acknowledged, message.LogQuestions = acknowledged[:m], s.questions.take()
			orders, acknowledged = orders[n:], acknowledged[m:]
			if err := s.stream.Send(&heddlev1.ConnectResponse{Message: &heddlev1.ConnectResponse_Orders{Orders: message}}); err != nil {
				s.end(err)
				return
			}
		}
	}
}

// fitting returns how many of the orders go into the next message.
func fitting(orders []order) int {
	var last *model.Origin
	bytes := 0
	for n, o := range orders {
		if n == ordersPerMessage || bytes > launchBytesPerMessage {
			return n
		}
		if o.kind == model.OrderLaunch && o.container.Origin != last {
			bytes, last = bytes+launchBytes(o), o.container.Origin
		}
	}
	return len(orders)
}

// encode groups the launches by origin, which moves them ahead of the signals. That
// is safe, since no launch depends on a signal: room is reused only after an exit.
func encode(orders []order, now model.Time) *heddlev1.Orders {
	message := &heddlev1.Orders{}
	launches := map[*model.Origin]*heddlev1.Launch{}
	var previous order
	var ids *[]uint64 // of the last signal
	for _, o := range orders {
		c := o.container
		if o.kind == model.OrderLaunch {
			launch := launches[c.Origin]
			if launch == nil {
				launch = newLaunch(o)
				launches[c.Origin] = launch
				message.Launches = append(message.Launches, launch)
			}
			addToLaunch(launch, o)
			continue
		}
		if o.kind != previous.kind || o.kind == model.OrderPreempt && *c.Warning != *previous.container.Warning {
			var next *heddlev1.Signal
			next, ids = signal(o, now)
			message.Signals = append(message.Signals, next)
		}
		*ids = append(*ids, uint64(c.ID))
		previous = o
	}
	return message
}

// signal returns a signal of the order's kind, and its list of ids, which is empty.
func signal(o order, now model.Time) (*heddlev1.Signal, *[]uint64) {
	switch o.kind {
	case model.OrderPreempt:
		w := o.container.Warning
		preempt := &heddlev1.Preempt{
			TimeLeft:           durationpb.New(max(0, w.Deadline.Sub(now))),
			Plan:               uint64(w.Plan),
			Reason:             wire.Reason(w.Reason),
			ForApplication:     uint64(w.For),
			ForApplicationName: w.ForApp,
			ForQueue:           w.ForQueue,
		}
		return &heddlev1.Signal{Signal: &heddlev1.Signal_Preempt{Preempt: preempt}}, &preempt.Ids
	case model.OrderReprieve:
		reprieve := &heddlev1.Reprieve{}
		return &heddlev1.Signal{Signal: &heddlev1.Signal_Reprieve{Reprieve: reprieve}}, &reprieve.Ids
	default:
		stop := &heddlev1.Stop{}
		return &heddlev1.Signal{Signal: &heddlev1.Signal_Stop{Stop: stop}}, &stop.Ids
	}
}
