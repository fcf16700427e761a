package agent

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/oklog/run"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/agent/runtime"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// welcomeLimit bounds the wait for a scheduler's first message.
	welcomeLimit = 10 * time.Second
	// leaveLimit bounds the goodbye.
	leaveLimit = 2 * time.Second
	// backlog is how many messages of orders may wait while a report is being sent.
	backlog = 16
	// startsDelay lets a short program's start share a message with its exit.
	startsDelay = 20 * time.Millisecond
)

var (
	errSilent = status.Error(codes.Unavailable, "the scheduler has gone silent")
	errEnded  = status.Error(codes.Unavailable, "the scheduler ended the stream")
)

// session is one stream. Only the goroutine in serve touches the agent.
type session struct {
	*agent
	stream  grpc.BidiStreamingClient[heddlev1.ConnectRequest, heddlev1.ConnectResponse]
	address string
	welcome chan *heddlev1.Welcome
	orders  chan *heddlev1.Orders
	answers chan *heddlev1.LogAnswer
	// wake fires when the host next has something to report.
	wake *time.Timer
	// started has the starts of programs that wait for the next report.
	started []runtime.Event
	// ended is closed when nothing more will be received.
	ended chan struct{}
}

// connect runs one stream to its end. It says goodbye when leave is closed.
func (a *agent) connect(ctx context.Context, conn *grpc.ClientConn, address string, leave <-chan struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s := &session{
		agent: a, address: address, ended: make(chan struct{}),
		welcome: make(chan *heddlev1.Welcome, 1), orders: make(chan *heddlev1.Orders, backlog), answers: make(chan *heddlev1.LogAnswer),
	}
	silence := time.NewTimer(welcomeLimit)
	opened := make(chan struct{})

	var g run.Group
	interrupt := func(error) { cancel() }
	g.Add(func() (err error) {
		defer close(s.ended)
		if s.stream, err = heddlev1.NewAgentServiceClient(conn).Connect(ctx); err != nil {
			return err
		}
		close(opened)
		return s.receive(ctx, silence)
	}, interrupt)
	g.Add(func() error {
		select {
		case <-opened:
		case <-leave:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
		err := s.serve(ctx, leave)
		if errors.Is(err, io.EOF) {
			// A failed send does not say why; the receiver does, and ends the group.
			s.discardOrders()
			<-ctx.Done()
		}
		return err
	}, interrupt)
	// The watchdog is an actor of its own because a send to a dead scheduler blocks.
	g.Add(func() error {
		select {
		case <-silence.C:
			return errSilent
		case <-leave:
		case <-ctx.Done():
			return ctx.Err()
		}
		select {
		case <-time.After(leaveLimit):
		case <-ctx.Done():
		}
		return errSilent
	}, interrupt)
	return g.Run()
}

func (s *session) receive(ctx context.Context, silence *time.Timer) error {
	var limit time.Duration
	for {
		message, err := s.stream.Recv()
		if errors.Is(err, io.EOF) {
			return errEnded
		}
		if err != nil {
			return err
		}
		if limit == 0 {
			w := message.GetWelcome()
			if limit = w.GetSilenceLimit().AsDuration(); limit <= 0 || w.GetHeartbeatInterval().AsDuration() <= 0 {
				return refusal("its first message is not a valid welcome")
			}
			s.welcome <- w
		} else if orders := message.GetOrders(); orders != nil {
			select {
			case s.orders <- orders:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		silence.Reset(limit)
	}
}

func (s *session) serve(ctx context.Context, leave <-chan struct{}) error {
	s.attempt++
	hello := &heddlev1.Hello{Instance: s.instance, Attempt: s.attempt, KeepsLogs: s.logs != nil}
	if err := s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Hello{Hello: hello}}); err != nil {
		return err
	}
	var welcome *heddlev1.Welcome
	select {
	case welcome = <-s.welcome:
	case <-leave:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
	if err := s.admit(welcome); err != nil {
		return err
	}
	if err := s.sendInventory(); err != nil {
		return err
	}
	return s.work(ctx, leave, welcome.GetHeartbeatInterval().AsDuration())
}

// work obeys and reports. Orders that arrive during one report are all answered by the next.
func (s *session) work(ctx context.Context, leave <-chan struct{}, interval time.Duration) error {
	heartbeat := time.NewTicker(interval)
	s.wake = time.NewTimer(0)
	for {
		var err error
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-leave:
			return s.depart()
		case <-heartbeat.C:
			err = s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Heartbeat{Heartbeat: &heddlev1.Heartbeat{}}})
		case <-s.wake.C:
			err = s.step(nil)
		case <-s.host.News():
			err = s.step(nil)
		case answer := <-s.answers:
			err = s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_LogAnswer{LogAnswer: answer}})
		case first := <-s.orders:
			s.joined()
			batch := []*heddlev1.Orders{first}
			for range len(s.orders) {
				batch = append(batch, <-s.orders)
			}
			for _, orders := range batch {
				for _, question := range orders.GetLogQuestions() {
					s.answer(ctx, question)
				}
			}
			err = s.step(batch)
		}
		if err != nil {
			return err
		}
	}
}

// step carries out the orders at the present time, and reports all that has happened.
func (s *session) step(batch []*heddlev1.Orders) error {
	reports, err := s.carryOut(batch)
	for i := 0; i < len(reports) && err == nil; i++ {
		err = s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Report{Report: reports[i]}})
	}
	return err
}

func (s *session) carryOut(batch []*heddlev1.Orders) ([]*heddlev1.Report, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	news := s.newReport()
	news.add(s.started)
	news.add(s.advance())
	for _, orders := range batch {
		if err := s.obey(orders); err != nil {
			return nil, err
		}
	}
	events := s.advance()
	at, ok := s.host.NextWake()
	if s.started = s.started[:0]; len(events) > 0 && !slices.ContainsFunc(events, func(e runtime.Event) bool { return e.Exit || e.Program == nil }) {
		s.started, events = append(s.started, events...), nil
		if soon := s.now + startsDelay; !ok || soon < at {
			at, ok = soon, true
		}
	}
	news.add(events)
	if ok {
		s.wake.Reset(at - time.Since(s.born))
	}
	return news.messages, nil
}

func (s *session) joined() {
	if s.stats.Joined {
		return
	}
	s.stats.Joined, s.everJoined = true, true
	clear(s.logged)
	s.Log.Info("joined", "scheduler", s.address, "epoch", s.epoch, "nodes", len(s.Nodes), "running", s.stats.Running)
	s.publish()
}

// depart reports the last exits, so that finished work is not done again, and gives up the nodes.
func (s *session) depart() error {
	s.Log.Info("leaving", "running", s.stats.Running)
	if err := s.step(nil); err != nil {
		return err
	}
	s.dropPrograms()
	if err := s.stream.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Leave{Leave: &heddlev1.Leave{}}}); err != nil {
		return err
	}
	// Hanging up before the scheduler does could lose what has just been sent.
	s.discardOrders()
	return nil
}

// discardOrders lets the receiver reach the end of the stream.
func (s *session) discardOrders() {
	for {
		select {
		case <-s.orders:
		case <-s.ended:
			return
		}
	}
}
