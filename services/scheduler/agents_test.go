package scheduler_test

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

func TestABatchApplicationRunsToItsEnd(t *testing.T) {
	c := start(t, scheduler.Options{})
	a := c.join("x", 1, nodes(1, "n0", "n1"))
	call(c, c.SubmitApplication, `application {name: "etl" requests {count: 3 %s fake {duration {seconds: 7}}}}`, oneCPU)

	for len(a.received.GetLaunches()) == 0 {
		a.receive()
	}
	fake, err := wire.Fake(a.received.GetLaunches()[0].GetPayload())
	require.NoError(t, err)
	require.Equal(t, 7*time.Second, fake.GetDuration().AsDuration())
	first := a.launched(2)
	require.ElementsMatch(t, []uint32{0, 1}, first.GetNodes())
	require.Equal(t, map[string]int64{"cpu": 1000}, first.GetOrigin().GetResources())
	require.Equal(t, heddlev1.WaitCause_WAIT_CAUSE_ROOM, c.app("etl").GetWaitingFor())

	a.say(`report {started: %d}`, first.GetIds()[0])
	a.exit(first, "FINISHED")
	a.exit(first, "FINISHED")
	require.EqualValues(t, 2, c.app("etl").GetFinished(), "a repeated exit counts once")
	a.exit(a.launched(1), "FINISHED")
	require.Equal(t, heddlev1.ApplicationState_APPLICATION_STATE_FINISHED, c.app("etl").GetState())
	require.EqualValues(t, 1, c.figures().GetConfirmedStarts())
	require.Empty(t, c.figures().GetUsed())
}

func TestAWarningNamesItsBeneficiaryWhoThenGetsTheRoom(t *testing.T) {
	c := start(t, configured(t, twoQueues))
	a := c.join("x", 1, nodes(2, "n"))
	c.submit("borrower", "root.a", 2)
	borrowed := a.launched(2)

	c.submit("first", "root.b", 1)
	warning := a.signal().GetPreempt()
	require.Equal(t, "first", warning.GetForApplicationName())
	require.Equal(t, heddlev1.PreemptionReason_PREEMPTION_REASON_GUARANTEE, warning.GetReason())
	require.InDelta(t, time.Hour, warning.GetTimeLeft().AsDuration(), float64(patience))
	call(c, c.KillApplication, `name: "first"`)
	require.Equal(t, warning.GetIds(), a.signal().GetReprieve().GetIds())

	c.submit("second", "root.b", 1)
	victim := only(borrowed, a.signal().GetPreempt().GetIds()...)
	a.exit(victim, "PREEMPTED")
	a.launched(1)
	require.EqualValues(t, 1, c.app("second").GetRunning())
	losses := call(c, c.Explain, `name: "borrower"`).GetExplanation().GetLosses()
	require.Len(t, losses, 1)
	require.Equal(t, "second", losses[0].GetWarning().GetForApplication())
}

func TestANewStreamTakesOverAndOutlivesTheOld(t *testing.T) {
	c := start(t, scheduler.Options{})
	old := c.join("x", 1, nodes(2, "n"))
	c.submit("etl", "", 2)
	sent := old.launched(2)
	delayed := c.greet("x", 2)

	// The agent only ever got one of the two launches.
	a := c.join("x", 3, nodes(2, "n")+running(only(sent, sent.GetIds()[0])))
	requireCode(t, codes.Aborted, old.ending(), "newer stream")
	again := a.launched(1)
	require.Equal(t, sent.GetTasks()[1:], again.GetTasks())

	delayed.say(`inventory {%s end: true}`, nodes(2, "n"))
	requireCode(t, codes.Aborted, delayed.ending(), "newer stream")

	a.exit(again, "FINISHED")
	node := call(c, c.GetNode, `name: "n"`).GetNode()
	require.Equal(t, heddlev1.NodeState_NODE_STATE_READY, node.GetState())
	require.EqualValues(t, 1, node.GetRunning())
}

func TestASecondAgentGetsANodesNameOnlyWhenTheFirstHasGone(t *testing.T) {
	c := start(t, scheduler.Options{})
	first := c.join("x", 1, nodes(1, "n"))
	second := c.greet("y", 1)
	second.say(`inventory {%s end: true}`, nodes(1, "other", "n"))
	requireCode(t, codes.AlreadyExists, second.ending(), `"n"`)
	require.EqualValues(t, 1, c.figures().GetNodes())

	first.hangUp()
	c.until("the node is disconnected", func() bool { return c.figures().GetDisconnectedNodes() == 1 })
	c.join("y", 2, nodes(1, "other", "n"))
	require.EqualValues(t, 2, c.figures().GetNodes())
	require.Zero(t, c.figures().GetDisconnectedNodes())
}

func TestASilentNodeExpiresAndOneThatBeatsDoesNot(t *testing.T) {
	t.Parallel()
	c := start(t, scheduler.Options{NodeTimeout: time.Second})
	c.submit("etl", "", 1)
	silent := c.greet("x", 1)
	silent.say(`inventory {%s end: true}`, nodes(1, "silent"))
	silent.launched(1)

	beating := c.join("y", 1, nodes(1, "beating"))
	beating.launched(1)
	for range 10 { // answers to heartbeats, for twice the timeout
		beating.receive()
	}
	require.EqualValues(t, 1, c.app("etl").GetRunning())
	requireCode(t, codes.DeadlineExceeded, silent.ending(), "silent")
	_, err := try(c, c.GetNode, `name: "silent"`)
	requireCode(t, codes.NotFound, err, "silent")
}

func TestAnAgentThatLeavesIsGoneAtOnce(t *testing.T) {
	c := start(t, scheduler.Options{})
	a := c.join("x", 1, nodes(1, "n0", "n1"))
	c.submit("etl", "", 2)
	both := a.launched(2)
	a.say(`report {exits {containers {%v} outcome: OUTCOME_FINISHED}}`, only(both, both.GetIds()[0]))
	a.say(`leave {}`)
	require.NoError(t, a.ending())

	require.Zero(t, c.figures().GetNodes())
	require.EqualValues(t, 1, c.app("etl").GetFinished())
	require.EqualValues(t, 1, c.app("etl").GetPending())
}

func TestABadInventoryIsRefusedWhole(t *testing.T) {
	c := start(t, scheduler.Options{})
	n := nodes(1, "n")
	for inventory, want := range map[string]string{
		``:    "no node",
		n + n: "listed twice",
		n + `nodes {name: "m" resources {key: "cpu" value: -1}}`:                                 "at least 0",
		n + `nodes {name: "m" resources {key: "cpu" value: 9000000000000000000}}`:                "above the limit",
		n + `nodes {name: "m" resources {key: "two words" value: 1}}`:                            "not a resource name",
		n + `running {containers {origin {} ids: 1 nodes: 1 tasks: 0} age_millis: 0}`:            "node 1 is not in the inventory",
		n + `running {containers {origin {} ids: 1 nodes: 0 tasks: 0}}`:                          "age_millis",
		n + `exits {containers {origin {} ids: 1 nodes: 0} outcome: OUTCOME_FAILED}`:             "differ in length",
		n + `exits {containers {origin {} ids: 1 nodes: 0 tasks: 0}}`:                            "outcome: is required",
		n + `exits {containers {origin {} ids: 1 nodes: 0 tasks: 0} outcome: OUTCOME_NODE_LOST}`: "only the scheduler",
	} {
		a := c.greet("x", 1)
		a.say(`inventory {%s end: true}`, inventory)
		requireCode(t, codes.InvalidArgument, a.ending(), want)
	}
	a := c.greet("x", 1)
	a.say(`heartbeat {}`)
	requireCode(t, codes.InvalidArgument, a.ending(), "inventory must follow")
	require.Zero(t, c.figures().GetNodes())
}

func TestAnInventoryCountsOnlyFromItsEnd(t *testing.T) {
	c := start(t, scheduler.Options{})
	a := c.greet("x", 1)
	names := make([]string, 2500)
	for i := range names {
		names[i] = fmt.Sprint("n", i)
	}
	a.say(`inventory {%s}`, nodes(1, names[:2000]...))
	c.submit("etl", "", len(names))
	require.Zero(t, c.figures().GetNodes())

	a.say(`inventory {%s end: true}`, nodes(1, names[2000:]...))
	used := a.launched(len(names)).GetNodes()
	slices.Sort(used)
	require.Len(t, slices.Compact(used), len(names))
}

// stall holds the writer up for as long as it is locked.
type stall struct{ sync.Mutex }

func (s *stall) Events([]model.Event) {}
func (s *stall) Commit(time.Duration) {}
func (s *stall) Step(time.Duration) {
	s.Lock()
	defer s.Unlock()
}

func TestAnAgentIsKeptWaitingWhileTheWriterIsBusy(t *testing.T) {
	busy := &stall{}
	busy.Lock()
	resume := sync.OnceFunc(busy.Unlock)
	defer resume()
	c := start(t, scheduler.Options{NodeTimeout: time.Second, Observer: busy})
	a := c.greet("x", 1)
	a.say(`inventory {%s end: true}`, nodes(1, "n"))
	message, err := a.Recv()
	require.NoError(t, err)
	require.NotNil(t, message.GetHeartbeat())

	resume()
	a.receive()
	require.EqualValues(t, 1, c.figures().GetNodes())
}

func TestAnAgentIsKeptWaitingWhileItsInventoryArrives(t *testing.T) {
	c := start(t, scheduler.Options{NodeTimeout: time.Second})
	a := c.greet("x", 1)
	a.say(`inventory {%s}`, nodes(1, "n"))
	message, err := a.Recv()
	require.NoError(t, err)
	require.NotNil(t, message.GetHeartbeat())

	a.say(`inventory {end: true}`)
	a.receive()
	require.EqualValues(t, 1, c.figures().GetNodes())
}

func TestAnAgentWhoseReportsAreHeldBackStillHearsFromTheScheduler(t *testing.T) {
	t.Parallel()
	busy := &stall{}
	c := start(t, scheduler.Options{NodeTimeout: time.Second, Observer: busy})
	a := c.join("x", 1, nodes(1, "n"))
	busy.Lock()
	defer busy.Unlock()
	for range 3000 { // more than a step and the writer's queue hold, so that heartbeats wait behind them
		a.say(`report {exits {containers {origin {} ids: 1 nodes: 0 tasks: 0} outcome: OUTCOME_KILLED}}`)
	}
	for range 6 { // for twice the timeout
		a.receive()
	}
}
