package wire_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

func parse(t *testing.T, text string) *heddlev1.ApplicationSpec {
	t.Helper()
	spec := &heddlev1.ApplicationSpec{}
	require.NoError(t, prototext.Unmarshal([]byte(text), spec))
	return spec
}

func TestEveryFieldOfASpecComesBack(t *testing.T) {
	sent := parse(t, `name: "etl" queue: "root.a" user: "ann" groups: "eng" priority {value: -2} open: true gang: true
		lifetime {seconds: 60} max_retries {value: 0} max_master_restarts {value: 7}
		labels {key: "team" value: "vision"} depends_on: "load" lease {seconds: 30} at_most_once: true
		master {name: "master" count: 1 resources {key: "cpu" value: "0.5"}}
		requests {name: "map" count: 3 resources {key: "memory" value: "4Gi"} after {seconds: 2} gang: true pool: "gpu"
			node_selector {key: "zone" value {values: ["a", "b"]}} prefer_nodes: "n1" prefer_racks: "r1"
			time_limit {seconds: 7200} checkpoint {seconds: 1800} within: "rack" command: "c" env {key: "K" value: "v"} payload: "p" inputs: "/i" workdir: "/w"
			fake {duration {} start_delay {seconds: 1} failure_rate: 0.25 seed: 9 yields: true}}`)
	for _, m := range []proto.Message{sent, sent.GetRequests()[0]} {
		fields := m.ProtoReflect().Descriptor().Fields()
		for i := range fields.Len() {
			require.True(t, m.ProtoReflect().Has(fields.Get(i)), "the test does not set %s", fields.Get(i).FullName())
		}
	}
	spec, err := wire.ParseSpec(sent)
	require.NoError(t, err)
	require.True(t, proto.Equal(sent, wire.Spec(&spec)), "got %v", wire.Spec(&spec))
}

func TestBadLabelsAndVerdictsAreRefused(t *testing.T) {
	_, err := wire.ParseSpec(parse(t, `labels {key: "" value: "v"}`))
	require.EqualError(t, err, "labels: a key is empty")
	_, err = wire.ParseSpec(&heddlev1.ApplicationSpec{Labels: map[string]string{"a": strings.Repeat("x", 2048), "b": strings.Repeat("x", 2047)}})
	require.EqualError(t, err, "labels: have 4097 bytes together; the limit is 4096")
	_, err = wire.ParseVerdicts(&heddlev1.AllocateRequest{Succeeded: []string{"c1-2", "c1-1"}, Failed: []string{"c1-2"}})
	require.EqualError(t, err, "failed: c1-2 is in succeeded too")
}

func TestABadQuantityIsLocated(t *testing.T) {
	_, err := wire.ParseSpec(parse(t, `requests {} requests {resources {key: "cpu" value: "lots"}}`))
	require.ErrorContains(t, err, `requests[1].resources: cpu: "lots" is not a quantity`)
}

func TestTheCoresWordsAreTheAPIs(t *testing.T) {
	for _, state := range []model.AppState{model.AppWaiting, model.AppRunning, model.AppFinished, model.AppFailed, model.AppKilled} {
		require.EqualValues(t, state, heddlev1.Word(wire.AppState(state)))
	}
	for _, state := range []model.NodeState{model.NodeReady, model.NodeDisconnected, model.NodeAwaited} {
		require.EqualValues(t, state, heddlev1.Word(wire.NodeState(state)))
	}
	for _, reason := range []model.Reason{
		model.ReasonGuarantee, model.ReasonFairShare, model.ReasonUserLimit, model.ReasonPriority, model.ReasonMasterDeadlock, model.ReasonOperator,
	} {
		require.EqualValues(t, reason, heddlev1.Word(wire.Reason(reason)))
	}
	for _, kind := range []model.EventType{
		model.EventAllocate, model.EventAdopt, model.EventPreempt, model.EventObserve, model.EventReprieve,
		model.EventRelease, model.EventApp, model.EventNode, model.EventNodeRemoved, model.EventConfig,
	} {
		require.EqualValues(t, kind, heddlev1.Word(wire.EventType(kind)))
	}
	for _, cause := range []model.Cause{
		model.CauseRecovery, model.CauseNoMatchingNode, model.CauseAppLimit, model.CauseMasterLimit, model.CauseUserLimit, model.CausePreemption,
		model.CauseQueueMax, model.CauseRoom, model.CauseBackoff, model.CauseMaster, model.CauseAfter, model.CauseTurn,
		model.CauseHeld, model.CauseDependency,
	} {
		app := wire.AppStatus(model.AppStatus{App: &model.App{Spec: &model.AppSpec{}}, WaitingFor: cause})
		require.EqualValues(t, cause, heddlev1.Word(app.GetWaitingFor()))
	}
}

func TestReleasesShowTheirOutcomeAndTheirOwnOrigin(t *testing.T) {
	release := func(cpu int64, outcome model.Outcome) model.Event {
		origin := &model.Origin{Resources: resource.List{{Name: "cpu", Value: cpu}}}
		return model.Event{Type: model.EventRelease, Outcome: outcome, Container: &model.Container{ID: 1, Origin: origin}}
	}
	var got []string
	for _, e := range wire.Events([]model.Event{release(1000, model.OutcomeNodeLost), release(2000, model.OutcomeRefused), release(3000, model.OutcomeTimedOut)}) {
		c := e.GetContainer()
		got = append(got, c.GetResources()["cpu"]+" "+heddlev1.Word(c.GetState())+" "+heddlev1.Word(c.GetOutcome()))
	}
	require.Equal(t, []string{"1 ended node-lost", "2 ended failed", "3 ended timed-out"}, got)
}

func TestAContainerShowsItsDevicesAndItsTimes(t *testing.T) {
	row := &model.Container{Origin: &model.Origin{TimeLimit: time.Hour}, Saved: time.Minute, Devices: model.Devices{"gpu": {0, 3}}}
	c := wire.Container(row)
	require.Equal(t, []int32{0, 3}, c.GetDevices()["gpu"].GetIndexes())
	require.Equal(t, time.Hour, c.GetTimeLimit().AsDuration())
	require.Equal(t, time.Minute, c.GetSaved().AsDuration())
}

func TestAQueueAndItsUsersShowWhatIsRemembered(t *testing.T) {
	q := wire.Queue(model.QueueStatus{
		Pools: []model.QueuePool{{RememberedUse: time.Hour, Credit: -time.Minute}},
		Users: []model.UserStatus{{Pools: []model.UserPool{{RememberedUse: 2 * time.Hour, Credit: time.Second}}}},
	})
	queue, user := q.GetPools()[0], q.GetUsers()[0].GetPools()[0]
	require.Equal(t, []time.Duration{time.Hour, -time.Minute, 2 * time.Hour, time.Second}, []time.Duration{
		queue.GetRememberedUse().AsDuration(), queue.GetCredit().AsDuration(), user.GetRememberedUse().AsDuration(), user.GetCredit().AsDuration(),
	})
}

func TestAnExpectedStartIsSetOnlyWhereItIsKnown(t *testing.T) {
	waits := wire.Explanation(model.Explanation{
		App:   model.AppStatus{App: &model.App{Spec: &model.AppSpec{}}},
		Waits: []model.Wait{{ExpectedStart: model.Time(time.Minute)}, {}},
	}).GetWaits()
	require.EqualValues(t, 60, waits[0].GetExpectedStartTime().GetSeconds())
	require.Nil(t, waits[1].GetExpectedStartTime())
}
