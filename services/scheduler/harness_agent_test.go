package scheduler_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// agent is one stream, on which a test plays the agent's part by hand.
type agent struct {
	heddlev1.AgentService_ConnectClient
	t       testing.TB
	welcome *heddlev1.Welcome
	hangUp  context.CancelFunc
	sending sync.Mutex
	// received gathers the orders that the test has not yet taken.
	received heddlev1.Orders
}

func nodes(cpus int, names ...string) (text string) {
	for _, name := range names {
		text += fmt.Sprintf(`nodes {name: %q resources {key: "cpu" value: %d}} `, name, cpus*1000)
	}
	return text
}

func (c *cluster) greet(instance string, attempt int) *agent {
	c.t.Helper()
	ctx, cancel := context.WithCancel(c.ctx)
	stream, err := heddlev1.NewAgentServiceClient(c.conn).Connect(ctx)
	require.NoError(c.t, err)
	a := &agent{AgentService_ConnectClient: stream, t: c.t, hangUp: cancel}
	a.say(`hello {instance: %q attempt: %d}`, instance, attempt)
	message, err := stream.Recv()
	require.NoError(c.t, err)
	a.welcome = message.GetWelcome()
	return a
}

func (c *cluster) join(instance string, attempt int, inventory string) *agent {
	c.t.Helper()
	a := c.greet(instance, attempt)
	a.say(`inventory {%s end: true}`, inventory)
	go a.beat()
	a.receive()
	return a
}

// beat sends heartbeats until the stream ends.
func (a *agent) beat() {
	for range time.Tick(a.welcome.GetHeartbeatInterval().AsDuration()) {
		if a.send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Heartbeat{}}) != nil {
			return
		}
	}
}

func (a *agent) send(message *heddlev1.ConnectRequest) error {
	a.sending.Lock()
	defer a.sending.Unlock()
	return a.Send(message)
}

func (a *agent) say(format string, args ...any) {
	a.t.Helper()
	require.NoError(a.t, a.send(parse[heddlev1.ConnectRequest](a.t, format, args...)))
}

func (a *agent) receive() {
	a.t.Helper()
	for {
		message, err := a.Recv()
		require.NoError(a.t, err)
		if orders := message.GetOrders(); orders != nil {
			proto.Merge(&a.received, orders)
			return
		}
	}
}

// ending reads to the end of the stream, and returns its status.
func (a *agent) ending() error {
	for {
		if _, err := a.Recv(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// launched waits for the given number of launches of one request.
func (a *agent) launched(count int) *heddlev1.Containers {
	a.t.Helper()
	for all := (&heddlev1.Containers{}); ; a.receive() {
		for _, launch := range a.received.GetLaunches() {
			proto.Merge(all, launch.GetContainers())
		}
		a.received.Launches = nil
		if len(all.GetIds()) >= count {
			require.Len(a.t, all.GetIds(), count)
			return all
		}
	}
}

func (a *agent) signal() *heddlev1.Signal {
	a.t.Helper()
	for len(a.received.GetSignals()) == 0 {
		a.receive()
	}
	first := a.received.GetSignals()[0]
	a.received.Signals = a.received.GetSignals()[1:]
	return first
}

// exit reports exits and waits until they are acknowledged.
func (a *agent) exit(list *heddlev1.Containers, outcome string) {
	a.t.Helper()
	a.say(`report {exits {containers {%v} outcome: OUTCOME_%s}}`, list, outcome)
	a.acknowledged(list)
}

func (a *agent) acknowledged(list *heddlev1.Containers) {
	a.t.Helper()
	for len(a.received.GetAcknowledged()) < len(list.GetIds()) {
		a.receive()
	}
	require.Equal(a.t, list.GetIds(), a.received.GetAcknowledged())
	a.received.Acknowledged = nil
}

// only picks containers from a list.
func only(list *heddlev1.Containers, ids ...uint64) *heddlev1.Containers {
	picked := &heddlev1.Containers{Origin: list.GetOrigin(), Ids: ids}
	for _, id := range ids {
		i := slices.Index(list.GetIds(), id)
		picked.Nodes, picked.Tasks = append(picked.Nodes, list.GetNodes()[i]), append(picked.Tasks, list.GetTasks()[i])
	}
	return picked
}

// running lists containers as an inventory does.
func running(list *heddlev1.Containers, warnings ...*heddlev1.Preempt) string {
	return fmt.Sprintf("running {%v} ", &heddlev1.Running{Containers: list, AgeMillis: make([]uint64, len(list.GetIds())), Warnings: warnings})
}
