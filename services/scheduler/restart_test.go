package scheduler_test

import (
	"fmt"
	"net/http"
	"regexp"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
)

func TestARestartAdoptsWhatRunsAndKillsNoSecondSet(t *testing.T) {
	c := start(t, configured(t, twoQueues))
	a := c.join("x", 1, nodes(4, "n"))
	c.submit("borrower", "root.a", 5)
	borrowed := a.launched(4)
	a.exit(only(borrowed, borrowed.GetIds()[0]), "FINISHED")
	proto.Merge(borrowed, a.launched(1))
	borrowed = only(borrowed, borrowed.GetIds()[1:]...)
	claim := `request_id: "r" application {name: "claimant" queue: "root.b" requests {count: 1 %s}}`
	claimant := call(c, c.SubmitApplication, claim, oneCPU).GetApplication()
	warning := a.signal().GetPreempt()
	cursor := call(c, c.ListEvents, ``).GetCursor()
	before := a.welcome

	c = c.restart()
	requireCode(t, codes.Unavailable, a.ending(), "")
	require.True(t, c.figures().GetRecovering())
	require.Equal(t, claimant.GetId(), call(c, c.SubmitApplication, claim, oneCPU).GetApplication().GetId())

	a = c.join("x", 2, nodes(4, "n")+running(borrowed, warning))
	require.Equal(t, before.GetClusterId(), a.welcome.GetClusterId())
	require.Greater(t, a.welcome.GetEpoch(), before.GetEpoch())
	require.EqualValues(t, 4, c.app("borrower").GetRunning())
	require.EqualValues(t, 1, c.app("borrower").GetFinished())
	require.Len(t, call(c, c.ListContainers, `states: CONTAINER_STATE_WARNED`).GetContainers(), 1)

	a.exit(only(borrowed, warning.GetIds()...), "PREEMPTED")
	a.launched(1)
	require.EqualValues(t, 1, c.app("claimant").GetRunning())

	first, err := call(c, c.WatchEvents, `cursor: %q`, cursor).Recv()
	require.NoError(t, err)
	require.True(t, first.GetSnapshot(), "a cursor from before the restart")
}

func TestExitsInAnInventoryAreCountedAndAcknowledged(t *testing.T) {
	c := start(t, scheduler.Options{})
	a := c.join("x", 1, nodes(2, "n"))
	c.submit("etl", "", 2)
	both := a.launched(2)

	c = c.restart()
	c.join("x", 2, nodes(2, "n")+fmt.Sprintf(`exits {containers {%v} outcome: OUTCOME_FINISHED}`, both)).acknowledged(both)
	c = c.restart()
	require.Equal(t, heddlev1.ApplicationState_APPLICATION_STATE_FINISHED, c.app("etl").GetState())
}

func TestAnAppliedConfigurationStaysUntilTheFileChanges(t *testing.T) {
	c := start(t, configured(t, "queues: [{name: file}]"))
	call(c, c.ApplyConfig, `yaml: "queues: [{name: applied}]"`)
	c = c.restart()
	require.Contains(t, call(c, c.GetConfig, ``).GetYaml(), "applied")

	c.Options.Config = configured(t, "queues: [{name: edited}]").Config
	c = c.restart()
	c.submit("etl", "root.edited", 1)
	c.Stop()

	c.Options.Config = configured(t, "queues: [{name: other}]").Config
	server, err := scheduler.New(c.Options)
	require.NoError(t, err)
	require.ErrorContains(t, server.Run(c.ctx), "root.edited", "a file that would orphan an application")
}

func TestAFailedStartHoldsNothing(t *testing.T) {
	c := start(t, scheduler.Options{})
	second := c.Options
	second.Listen = "127.0.0.1:0"
	_, err := scheduler.New(second)
	require.ErrorContains(t, err, "in use")

	c.Stop()
	_, err = scheduler.New(scheduler.Options{NodeTimeout: time.Millisecond})
	require.ErrorIs(t, err, scheduler.ErrOptions)
	second.HTTP = "127.0.0.1:no-such-port"
	second.Listen = c.Addr()
	_, err = scheduler.New(second)
	require.ErrorContains(t, err, "no-such-port")
	start(t, c.Options)
}

func TestHealthAndReflection(t *testing.T) {
	c := start(t, scheduler.Options{HTTP: "127.0.0.1:0"})
	for _, service := range []string{"", "heddle.v1.SchedulerService", "heddle.v1.AgentService"} {
		answer := call(c, healthpb.NewHealthClient(c.conn).Check, `service: %q`, service)
		require.Equal(t, healthpb.HealthCheckResponse_SERVING, answer.GetStatus())
	}
	require.Equal(t, http.StatusOK, c.httpStatus("/readyz"))

	stream, err := reflectionpb.NewServerReflectionClient(c.conn).ServerReflectionInfo(c.ctx)
	require.NoError(t, err)
	require.NoError(t, stream.Send(parse[reflectionpb.ServerReflectionRequest](t, `file_containing_symbol: "heddle.v1.SchedulerService"`)))
	answer, err := stream.Recv()
	require.NoError(t, err)
	require.NotEmpty(t, answer.GetFileDescriptorResponse().GetFileDescriptorProto())
	require.NoError(t, stream.CloseSend())
}

func TestAStoppedSchedulerLeavesNoGoroutine(t *testing.T) {
	c := start(t, scheduler.Options{HTTP: "127.0.0.1:0"})
	c.submit("etl", "", 1)
	c.join("x", 1, nodes(1, "n")).launched(1)
	c.greet("y", 1)
	receive(t, call(c, c.WatchEvents, ``))
	receive(t, call(c, c.WatchApplication, `name: "etl"`))

	frame := regexp.MustCompile(`heddle/services/scheduler(\.|/\w+\.\()`)
	anyLeft := func() bool {
		var stacks strings.Builder
		require.NoError(t, pprof.Lookup("goroutine").WriteTo(&stacks, 1))
		return frame.MatchString(stacks.String())
	}
	require.True(t, anyLeft())
	c.Stop()
	c.until("its goroutines have ended", func() bool { return !anyLeft() })
}
