package agent_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/agent"
)

var errDown = status.Error(codes.Unavailable, "down")

const twoNodes = `nodes {name: "n-0" resources {key: "cpu" value: 2000}} nodes {name: "n-1" resources {key: "cpu" value: 2000}} end: true `

func TestObeysOrders(t *testing.T) {
	s := newScripted(t)
	a := start(t, nodes(2, 2), s.address)
	st, chunks := s.join("a", 1)
	requireText(t, twoNodes, chunks[0])

	st.launch(``, 1, 1, 2, 3)
	st.expect(`report {started: [1, 2] ` + exited(3, 1, "REFUSED") + `}`)
	st.launch(`duration {}`, 0, 4)
	st.expect(`report {started: 4 ` + exited(4, 0, "FINISHED") + `}`)
	st.launch(`start_delay {nanos: 1000000} failure_rate: 1`, 0, 5)
	st.expect(`report {started: 5 ` + exited(5, 0, "FAILED") + `}`)
	st.launch(`yields: true`, 0, 6)
	st.expect(`report {started: 6}`)

	st.say(`orders {signals {preempt {ids: [1, 6] plan: 1 time_left {seconds: 3600}}}}`)
	st.expect(`report {` + exited(6, 0, "PREEMPTED") + `}`)
	st.say(`orders {signals {preempt {ids: [1, 2] plan: 2 time_left {nanos: 1000000}}} signals {reprieve {ids: 1}}}`)
	st.expect(`report {` + exited(2, 1, "PREEMPTED") + `}`)
	st.say(`orders {signals {stop {ids: [1, 2, 99]}}}`)
	st.expect(`report {` + exited(1, 1, "KILLED") + `}`)

	_, stats := a.seen()
	assert.Equal(t, agent.Stats{Joined: true, Started: 5, Exited: 6}, stats)
}

func TestInventoryAfterABrokenStream(t *testing.T) {
	s := newScripted(t)
	start(t, nodes(2, 2), s.address)
	first, _ := s.join("a", 1)
	first.launch(``, 0, 1, 2)
	first.expect(`report {started: [1, 2]}`)
	first.launch(``, 1, 3, 4, 5)
	first.next()
	// The grace of container 4 ends while there is no stream: the pause before the next is 50 ms or more.
	first.say(`orders {acknowledged: 5
		signals {preempt {ids: 4 plan: 8 time_left {nanos: 40000000}}} signals {stop {ids: 2}}
		signals {preempt {ids: 3 plan: 9 reason: PREEMPTION_REASON_FAIR_SHARE time_left {seconds: 3600}
			for_application: 6 for_application_name: "urgent" for_queue: "root.q"}}}`)
	first.next()
	first.end <- errDown

	second, chunks := s.join("a", 2)
	assert.Equal(t, first.hello.GetInstance(), second.hello.GetInstance())
	assert.Greater(t, second.hello.GetAttempt(), first.hello.GetAttempt())
	group := chunks[0].GetRunning()[0]
	assert.GreaterOrEqual(t, group.GetAgeMillis()[1], uint64(50))
	assert.InDelta(t, time.Hour-patience, group.GetWarnings()[0].GetTimeLeft().AsDuration(), float64(patience-50*time.Millisecond))
	group.AgeMillis, group.Warnings[0].TimeLeft = nil, nil
	takeTimes(t, chunks[0].GetExits())
	requireText(t, twoNodes+listed(2, 0, "KILLED")+listed(4, 1, "PREEMPTED")+`running {
		containers {origin {application: 7 request: "r" resources {key: "cpu" value: 1000}} ids: [1, 3] nodes: [0, 1] tasks: [11, 13]}
		warnings {ids: 3 plan: 9 reason: PREEMPTION_REASON_FAIR_SHARE for_application: 6 for_application_name: "urgent" for_queue: "root.q"}}`,
		chunks[0])
}

func TestAnInventoryKeepsApartTheSizesOfOneRequest(t *testing.T) {
	s := newScripted(t)
	start(t, nodes(2, 4), s.address)
	st, _ := s.join("a", 1)
	container := func(id, cpu int) string {
		return fmt.Sprintf(`containers {origin {application: 7 request: "r" resources {key: "cpu" value: %d}} ids: %d nodes: 0 tasks: %[2]d}`, cpu, id)
	}
	for i, cpu := range []int{250, 500, 250, 500} {
		st.say(`orders {launches {%s}}`, container(i+1, cpu))
		st.expect(fmt.Sprintf(`report {started: %d}`, i+1))
	}
	for _, id := range []int{3, 4} {
		st.say(`orders {signals {stop {ids: %d}}}`, id)
		st.next()
	}
	st.end <- errDown

	_, chunks := s.join("a", 2)
	takeTimes(t, chunks[0].GetExits())
	for _, group := range chunks[0].GetRunning() {
		group.AgeMillis = nil
	}
	chunks[0].Nodes = nil
	requireText(t, fmt.Sprintf(`running {%s} running {%s} exits {%s outcome: OUTCOME_KILLED} exits {%s outcome: OUTCOME_KILLED} end: true`,
		container(1, 250), container(2, 500), container(3, 250), container(4, 500)), chunks[0])
}

func TestKeepsTimeLimitsSavedWorkAndDevices(t *testing.T) {
	s := newScripted(t)
	start(t, nodes(1, 1), s.address)
	st, _ := s.join("a", 1)
	const origin, devices = `origin {application: 7 request: "r"}`, `devices {resource: "gpu" counts: 2 numbers: [1, 3]}`
	st.say(`orders {launches {containers {%s ids: 1 nodes: 0 tasks: 11 %s}}}`, origin, devices)
	st.expect(`report {started: 1}`)
	st.say(`orders {launches {containers {%s ids: 2 nodes: 0 tasks: 12} time_limit {nanos: 1}}}`, origin)
	st.expect(`report {started: 2 ` + exited(2, 0, "TIMED_OUT") + `}`)
	// The payload is a duration of 100 s.
	st.say(`orders {launches {containers {%s ids: 3 nodes: 0 tasks: 13} payload: "\x0a\x02\x08\x64" saved_nanos: %d}}`, origin, 100*time.Second)
	st.expect(`report {started: 3 ` + exited(3, 0, "FINISHED") + `}`)
	st.end <- errDown

	_, chunks := s.join("a", 1)
	requireText(t, origin+`ids: 1 nodes: 0 tasks: 11 `+devices, chunks[0].GetRunning()[0].GetContainers())
}

func TestLargeMessagesAreSplit(t *testing.T) {
	const count = 30_000
	s := newScripted(t)
	start(t, nodes(count, count), s.address)
	st, _ := s.join("a", 1)
	ids := make([]uint64, count)
	for i := range ids {
		ids[i] = uint64(i + 1)
	}
	st.launch(``, count-1, ids...)
	var started []uint64
	for len(started) < count {
		report := st.next().GetReport()
		require.Less(t, len(report.GetStarted()), count/2)
		started = append(started, report.GetStarted()...)
	}
	require.Equal(t, ids, started)
	st.end <- errDown

	_, chunks := s.join("a", 1)
	var listed []uint64
	named := 0
	for _, chunk := range chunks {
		require.Less(t, proto.Size(chunk), 300<<10)
		named += len(chunk.GetNodes())
		for _, group := range chunk.GetRunning() {
			require.Equal(t, count, named, "containers came before their node")
			listed = append(listed, group.GetContainers().GetIds()...)
		}
	}
	require.Equal(t, ids, listed)
}

func TestRefusesAnOlderEpoch(t *testing.T) {
	current, old := newScripted(t), newScripted(t)
	a := start(t, nodes(1, 1), current.address, old.address)
	st, _ := current.join("a", 5)
	st.end <- errDown
	old.welcome("a", 4).expectHangUp()
	current.join("a", 5)
	log, _ := a.seen()
	assert.Contains(t, log, "its epoch is 4, but this agent has obeyed epoch 5")
}

func TestJoinsAnotherClusterOnlyWhenEmpty(t *testing.T) {
	s := newScripted(t)
	a := start(t, nodes(2, 2), s.address)
	st, _ := s.join("a", 5)
	st.launch(``, 0, 1)
	st.next()
	st.end <- errDown

	s.welcome("b", 9).expectHangUp()
	s.welcome("b", 9).expectHangUp()
	st, _ = s.join("a", 6)
	log, _ := a.seen()
	assert.Equal(t, 1, strings.Count(log, "runs 1 containers of cluster a: start the scheduler with its former journal, or restart this agent"), log)

	st.say(`orders {signals {stop {ids: 1}}}`)
	st.next()
	st.end <- errDown
	st, chunks := s.join("b", 1)
	requireText(t, twoNodes, chunks[0])
	st.launch(``, 0, 1)
	st.expect(`report {started: 1}`)
}

func TestSendsHeartbeats(t *testing.T) {
	s := newScripted(t)
	start(t, nodes(1, 1), s.address)
	st := s.accept()
	st.say(`welcome {heartbeat_interval {nanos: 1000000} silence_limit {seconds: 3600}}`)
	require.True(t, st.next().GetInventory().GetEnd())
	st.expect(`heartbeat {}`)
}

func TestLeavesASilentScheduler(t *testing.T) {
	silent, other := newScripted(t), newScripted(t)
	a := start(t, nodes(1, 1), silent.address, other.address)
	silent.accept().say(`welcome {heartbeat_interval {seconds: 3600} silence_limit {nanos: 1000000}}`)
	other.accept()
	log, _ := a.seen()
	assert.Contains(t, log, "the scheduler has gone silent")
}

func TestASchedulersHeartbeatIsNotAnAcceptance(t *testing.T) {
	s := newScripted(t)
	a := start(t, nodes(1, 1), s.address)
	st := s.accept()
	st.say(`welcome {heartbeat_interval {nanos: 1000000} silence_limit {seconds: 3600}}`)
	st.say(`heartbeat {}`)
	for range 20 {
		st.next()
	}
	_, stats := a.seen()
	assert.False(t, stats.Joined)
}

func TestHangsUpOnMalformedMessages(t *testing.T) {
	s := newScripted(t)
	start(t, nodes(1, 1), s.address)
	for _, launch := range []string{
		`containers {ids: 1}`, `containers {ids: 1 tasks: 0 nodes: 1}`, `containers {ids: 1 tasks: 0 nodes: 0} payload: "\xff"`,
	} {
		st, _ := s.join("a", 1)
		st.say(`orders {launches {%s}}`, launch)
		st.expectHangUp()
	}
	for _, first := range []string{`orders {}`, `welcome {silence_limit {seconds: 1}}`} {
		st := s.accept()
		st.say("%s", first)
		st.expectHangUp()
	}
}

func TestLeaving(t *testing.T) {
	t.Run("says goodbye and waits for the answer", func(t *testing.T) {
		s := newScripted(t)
		a := start(t, nodes(1, 1), s.address)
		st, _ := s.join("a", 1)
		a.leave()
		st.expect(`leave {}`)
		require.Empty(t, a.result)
		st.end <- nil
		require.NoError(t, receive(t, a.result))
	})
	t.Run("does not wait for ever", func(t *testing.T) {
		s := newScripted(t)
		a := start(t, nodes(1, 1), s.address)
		s.join("a", 1)
		a.leave()
		require.NoError(t, receive(t, a.result))
	})
	t.Run("before the welcome", func(t *testing.T) {
		s := newScripted(t)
		a := start(t, nodes(1, 1), s.address)
		s.accept()
		a.leave()
		require.NoError(t, receive(t, a.result))
	})
}

func TestARefusalEndsOnlyAnAgentThatNeverJoined(t *testing.T) {
	denied := status.Error(codes.PermissionDenied, "not an agent")
	s := newScripted(t)
	a := start(t, nodes(1, 1), s.address)
	s.accept().end <- status.Error(codes.AlreadyExists, "taken")
	s.accept().end <- denied
	require.EqualError(t, receive(t, a.result), "the scheduler at "+s.address+" refused this agent: not an agent")

	start(t, nodes(1, 1), s.address)
	st, _ := s.join("a", 1)
	st.launch(``, 0, 1)
	st.next()
	st.end <- denied
	_, chunks := s.join("a", 1)
	require.Len(t, chunks[0].GetRunning(), 1)
}

func TestWrongOptions(t *testing.T) {
	address := []string{newScripted(t).address}
	for _, tc := range []struct {
		options agent.Options
		want    string
	}{
		{agent.Options{Schedulers: address, Nodes: nodes(-1, 1)}, "from 1 to 100000 nodes"},
		{agent.Options{Schedulers: address, Nodes: nodes(1<<40, 1)}, "from 1 to 100000 nodes"},
		{agent.Options{Schedulers: address, Nodes: append(nodes(1, 1), nodes(1, 1)...)}, `two nodes are named "n"`},
		{agent.Options{Schedulers: address, Nodes: []agent.Node{{}}}, "no name"},
		{agent.Options{Schedulers: address, Nodes: []agent.Node{{Name: "n"}}}, "no resources"},
		{agent.Options{Schedulers: []string{"localhost"}, Nodes: nodes(1, 1)}, "not host:port"},
		{agent.Options{Schedulers: address, Nodes: nodes(1, 1), Credentials: t.TempDir() + "/missing"}, "missing"},
	} {
		err := agent.Run(t.Context(), tc.options)
		assert.ErrorIs(t, err, agent.ErrOptions)
		assert.ErrorContains(t, err, tc.want)
	}
}

// BenchmarkLaunch times 100,000 launches over 5,000 nodes until all are
// confirmed, with the scheduler's side of the stream in the same process.
func BenchmarkLaunch(b *testing.B) {
	const nodeCount, each = 5000, 20
	for b.Loop() {
		b.StopTimer()
		s := newScripted(b)
		a := start(b, nodes(nodeCount, each), s.address)
		st, _ := s.join("a", 1)
		b.StartTimer()
		go func() {
			ids := make([]uint64, each)
			for node := range uint32(nodeCount) {
				for i := range ids {
					ids[i] = uint64(node)*each + uint64(i) + 1
				}
				st.launch(`duration {seconds: 3600}`, node, ids...)
			}
		}()
		for started := 0; started < nodeCount*each; {
			started += len(st.next().GetReport().GetStarted())
		}
		st.end <- nil
		a.leave()
	}
}
