package hub

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// A large agent's work is split into commands, so that no step is long.
const (
	// workPerJoin counts an inventory's nodes and containers.
	workPerJoin     = 2048
	nodesPerCommand = 128
	// costPerNode allows for the containers on a node that is let go.
	costPerNode = 16
)

// standing says how far a session has come in taking up its nodes.
type standing uint8

const (
	joining standing = iota
	joined
	// dismissed is a session that was refused or replaced. Nothing more from it counts.
	dismissed
)

// errDismissed fails a dismissed session's command, so that nothing is acknowledged.
var errDismissed = errors.New("the stream no longer speaks for its nodes")

// log names the agent by its first node. It writes from a goroutine of its own,
// since the writer must not wait for a terminal or a pipe.
func (s *session) log(level slog.Level, message string, args ...any) {
	go s.hub.Log.With("node", s.nodes[0]).Log(context.Background(), level, message, args...)
}

func (s *session) dismiss(cause error) {
	s.standing = dismissed
	s.end(cause)
}

// join hands the inventory to the core, and binds each node to the session in the
// same step. Orders go out once all have joined and are on the journal's roster:
// the next leader would not wait for any other node, and so start its tasks twice.
func (s *session) join(stock *inventory) {
	s.nodes = stock.names()
	s.outbox.widen(len(stock.nodes), stock.containers)
	report := s.hub.Writer.Report

	// A clash of names refuses the whole agent before any of its nodes has joined.
	report(writer.Command{Cost: len(s.nodes), Apply: func(*core.Core) error {
		for _, name := range s.nodes {
			if err := s.mayTake(name); err != nil {
				s.refuse(err)
				break
			}
		}
		return nil
	}})
	for from, part := range stock.parts(workPerJoin) {
		// An order from before the inventory must not reach the new stream.
		report(writer.Command{Cost: workOf(part), Fresh: true, Apply: func(c *core.Core) error {
			for i := 0; i < len(part) && s.standing == joining; i++ {
				if err := s.take(c, from+i, part[i]); err != nil {
					s.refuse(err)
				}
			}
			return nil
		}})
	}
	exited, logged := stock.exited, stock.logged
	report(writer.Command{Cost: len(logged), Apply: func(c *core.Core) error {
		if s.standing != joining {
			return errDismissed
		}
		s.standing = joined
		for _, app := range logged {
			if _, known := c.AppStatus(model.AppID(app)); known {
				s.hub.noteLogs(model.AppID(app), s)
			}
		}
		s.log(slog.LevelInfo, "agent joined", "nodes", len(s.nodes))
		if !s.enrolling {
			s.startOrders()
		}
		return nil
	}, View: func(*core.Core) error {
		if s.enrolling {
			s.enrolling = false
			s.startOrders()
		}
		if len(exited) > 0 {
			s.acknowledge(exited)
		}
		return nil
	}})
}

func (s *session) startOrders() {
	s.outbox.wake()
	close(s.hasJoined)
}

func (s *session) refuse(cause error) {
	if !errors.Is(cause, errReplaced) {
		s.log(slog.LevelWarn, "agent refused", "error", cause)
	}
	s.dismiss(cause)
}

// mayTake refuses a node that another agent speaks for, or a newer stream of the same one.
func (s *session) mayTake(name string) error {
	holder := s.hub.nodes[name].session
	switch {
	case holder == nil:
		return nil
	case holder.owner == s.owner && holder.hello.GetInstance() == s.hello.GetInstance():
		if holder.hello.GetAttempt() > s.hello.GetAttempt() {
			return errReplaced
		}
		return nil
	case holder.owner == s.owner && holder.ctx.Err() != nil:
		return nil
	}
	return status.Errorf(codes.AlreadyExists, "another agent has a node named %q", name)
}

func (s *session) take(c *core.Core, index int, node *nodeStock) error {
	name := node.spec.Name
	if err := s.mayTake(name); err != nil {
		return err
	}
	holder := s.hub.nodes[name].session
	if holder != nil {
		s.enrolling = s.enrolling || holder.enrolling
	} else if !s.enrolling {
		_, restored := c.NodeStatus(name)
		s.enrolling = !restored
	}
	if err := c.ReportNode(node.spec, node.running, node.exits); err != nil {
		return err
	}
	if holder != nil {
		holder.dismiss(errReplaced)
	}
	s.hub.nodes[name] = binding{s, uint32(index), node.host}
	return nil
}

// eachNode has the writer call do for the nodes that are still the session's. It
// passes over those that a newer stream has taken, and then calls last with the count.
func (s *session) eachNode(do func(c *core.Core, name string), last func(count int)) {
	count := 0
	for from := 0; from < len(s.nodes); from += nodesPerCommand {
		part := s.nodes[from:min(from+nodesPerCommand, len(s.nodes))]
		s.hub.Writer.Report(writer.Command{Cost: costPerNode * len(part), Apply: func(c *core.Core) error {
			for _, name := range part {
				if s.hub.nodes[name].session == s {
					do(c, name)
					count++
				}
			}
			if from+len(part) == len(s.nodes) && count > 0 {
				last(count)
			}
			return nil
		}})
	}
}

func (s *session) remove(c *core.Core, name string) {
	delete(s.hub.nodes, name)
	if err := c.RemoveNode(name); err != nil {
		s.log(slog.LevelWarn, "node not removed", "error", err)
	}
}

// leave removes the nodes, and ends the stream when that and all before it is durable.
func (s *session) leave() {
	s.eachNode((*core.Core).Disconnect, func(int) {})
	s.eachNode(s.remove, func(count int) { s.log(slog.LevelInfo, "agent left", "nodes", count) })
	s.hub.Writer.Report(writer.Command{View: func(*core.Core) error {
		s.end(errLeft)
		return nil
	}})
}

// release stops placing on the nodes of a stream that has ended, and gives them up
// unless they report again in time.
func (s *session) release() {
	if s.endedBy(errLeft) || s.endedBy(writer.ErrStopped) {
		return
	}
	// Time is counted from now, so nodes have a chance even if it was the scheduler that stood still.
	left := s.hub.NodeTimeout
	if s.endedBy(errSilent) {
		left -= s.hub.patience()
	}
	s.eachNode((*core.Core).Disconnect, func(count int) {
		s.log(slog.LevelInfo, "agent disconnected", "nodes", count, "cause", context.Cause(s.ctx))
		time.AfterFunc(left, func() {
			s.eachNode(s.remove, func(count int) { s.log(slog.LevelWarn, "nodes lost", "nodes", count) })
		})
	})
}
