package hub

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// Why a session ends.
var (
	errLeft     = errors.New("the agent has left")
	errHungUp   = status.Error(codes.Canceled, "the agent closed its stream")
	errSilent   = status.Error(codes.DeadlineExceeded, "the agent has been silent for too long")
	errOverflow = status.Error(codes.ResourceExhausted, "the agent has fallen too far behind its orders")
	errReplaced = status.Error(codes.Aborted, "a newer stream of this agent has taken over")
)

// exitsPerCommand keeps one large report from making one long step.
const exitsPerCommand = 2048

// session is one stream.
type session struct {
	hub    *Hub
	stream heddlev1.AgentService_ConnectServer
	ctx    context.Context
	// end ends the stream. The first cause counts.
	end       context.CancelCauseFunc
	outbox    *outbox
	questions *questions
	// hasJoined is closed when the agent may be given orders.
	hasJoined chan struct{}
	// silence runs only while the session waits for the agent, so a busy writer expires nobody.
	silence *time.Timer

	// These do not change once the inventory is in.
	owner string
	hello *heddlev1.Hello
	nodes []string

	// These belong to the writer's goroutine.
	standing standing
	batch    []order
	// enrolling is set while the journal's roster may lack one of the nodes.
	enrolling bool
}

func (s *session) endedBy(cause error) bool { return errors.Is(context.Cause(s.ctx), cause) }

func (h *Hub) heartbeatInterval() time.Duration { return min(longestHeartbeat, h.NodeTimeout/5) }

// patience is how long a stream that speaks for nodes may be silent.
func (h *Hub) patience() time.Duration { return min(silenceLimit, h.NodeTimeout) }

// receive reads the stream to its end, and then lets go of the nodes.
func (s *session) receive() {
	s.silence = time.AfterFunc(openingPatience, func() { s.end(errSilent) })
	stock, err := s.open()
	if err != nil {
		s.end(err)
		return
	}
	s.join(stock)
	if err := s.serve(); err != nil {
		s.end(err)
	}
	<-s.ctx.Done()
	s.release()
}

func (s *session) next(patience time.Duration) (*heddlev1.ConnectRequest, error) {
	s.silence.Reset(patience)
	message, err := s.stream.Recv()
	s.silence.Stop()
	if errors.Is(err, io.EOF) {
		return nil, errHungUp
	}
	if err != nil {
		return nil, err
	}
	if err := rules.Check(message); err != nil {
		return nil, rpcerror.Invalid(err)
	}
	return message, nil
}

// open greets the agent and reads its whole inventory.
func (s *session) open() (*inventory, error) {
	message, err := s.next(openingPatience)
	if err != nil {
		return nil, err
	}
	if s.hello = message.GetHello(); s.hello == nil {
		return nil, status.Error(codes.InvalidArgument, "a stream must start with a hello")
	}
	err = s.stream.Send(&heddlev1.ConnectResponse{Message: &heddlev1.ConnectResponse_Welcome{Welcome: &heddlev1.Welcome{
		ClusterId:         s.hub.Cluster,
		Epoch:             s.hub.Epoch,
		HeartbeatInterval: durationpb.New(s.hub.heartbeatInterval()),
		SilenceLimit:      durationpb.New(silenceLimit),
	}}})
	if err != nil {
		return nil, err
	}
	// The agent counts silence from the welcome, however long its inventory takes.
	go s.send()

	stock := &inventory{owner: s.owner, named: map[string]bool{}}
	for ended := false; !ended; {
		if message, err = s.next(openingPatience); err != nil {
			return nil, err
		}
		chunk := message.GetInventory()
		if chunk == nil {
			return nil, status.Error(codes.InvalidArgument, "a whole inventory must follow the hello")
		}
		if err := stock.add(chunk, s.hub.Writer.Now()); err != nil {
			return nil, rpcerror.Invalid(err)
		}
		ended = chunk.GetEnd()
	}
	if len(stock.nodes) == 0 {
		return nil, status.Error(codes.InvalidArgument, "the inventory has no node")
	}
	return stock, nil
}

// serve handles what follows the inventory. It returns nil when the agent asks to leave.
func (s *session) serve() error {
	for {
		message, err := s.next(s.hub.patience())
		if err != nil {
			return err
		}
		switch m := message.GetMessage().(type) {
		case *heddlev1.ConnectRequest_Report:
			if err := s.report(m.Report); err != nil {
				return rpcerror.Invalid(err)
			}
		case *heddlev1.ConnectRequest_Heartbeat:
			s.outbox.wake()
		case *heddlev1.ConnectRequest_LogAnswer:
			s.questions.answer(m.LogAnswer)
		case *heddlev1.ConnectRequest_Leave:
			s.leave()
			return nil
		case *heddlev1.ConnectRequest_Hello, *heddlev1.ConnectRequest_Inventory:
			return status.Error(codes.InvalidArgument, "a stream has only one hello and one inventory")
		}
	}
}

func (s *session) report(report *heddlev1.Report) error {
	s.hub.starts.Add(int64(len(report.GetStarted())))
	exits, err := parseExits(report.GetExits(), len(s.nodes), 0) // a report has no times
	if err != nil {
		return err
	}
	for part := range slices.Chunk(exits, exitsPerCommand) {
		ids := make([]uint64, len(part))
		for i, e := range part {
			ids[i] = uint64(e.ID)
		}
		s.hub.Writer.Report(writer.Command{
			Cost: len(part),
			Apply: func(c *core.Core) error {
				if s.standing != joined {
					return errDismissed
				}
				for _, e := range part {
					c.Exited(s.nodes[e.node], e.Exit)
				}
				return nil
			},
			View: func(*core.Core) error {
				s.acknowledge(ids)
				return nil
			},
		})
	}
	return nil
}
