package client_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/client"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestARepeatedSubmissionKeepsItsRequestID(t *testing.T) {
	t.Parallel()
	m := newMock(t, fail(errCutOff), fail(errOverloaded), reply(`application {id: "a1-1" name: "etl"}`))
	c := connect(t, client.Options{}, m)
	app, err := c.Submit(t.Context(), &heddlev1.ApplicationSpec{})
	require.NoError(t, err)
	assert.Equal(t, []string{"a1-1", "etl"}, []string{app.ID, app.Name})
	for _, request := range []*heddlev1.SubmitApplicationRequest{{}, {RequestId: "mine"}} {
		_, err = c.API().SubmitApplication(t.Context(), request)
		require.NoError(t, err)
	}
	ids := m.seen("request_id")
	assert.Equal(t, []string{ids[0], ids[0], ids[0], ids[3], "mine"}, ids)
	assert.NotContains(t, []string{"", ids[3]}, ids[0])
}

func TestPreemptIsRepeatedOnlyIfItDidNothing(t *testing.T) {
	t.Parallel()
	down, m := newMock(t), newMock(t, fail(notLeader("")), fail(errOverloaded), fail(errCutOff), fail(errCutOff), reply(`victim_count: 1`))
	down.stop(t)
	c := connect(t, client.Options{}, down, m)
	_, err := c.Preempt(t.Context(), &heddlev1.PreemptRequest{})
	assert.ErrorIs(t, err, client.ErrUnavailable)
	assert.ErrorContains(t, err, "may have taken effect")
	assert.Equal(t, 3, m.calls())

	_, err = c.Preempt(t.Context(), &heddlev1.PreemptRequest{DryRun: true})
	assert.NoError(t, err)
}

func TestAHugeReplyIsAccepted(t *testing.T) {
	t.Parallel()
	const size = 65 << 20 // the snapshot of some 600,000 containers
	m := newMock(t, reply(`cursor: "`+strings.Repeat("c", size)+`"`))
	got, err := connect(t, client.Options{}, m).API().Allocate(t.Context(), &heddlev1.AllocateRequest{})
	require.NoError(t, err)
	assert.Equal(t, size, len(got.Cursor))
}

func TestKillByNameIsRepeatedByID(t *testing.T) {
	t.Parallel()
	m := newMock(t, reply(`application {id: "a1-1"}`), fail(errCutOff), reply(``))
	_, err := connect(t, client.Options{}, m).App("etl").Kill(t.Context(), "")
	require.NoError(t, err)
	assert.Equal(t, []string{"", "a1-1", "a1-1"}, m.seen("id"))
}

func TestErrorsHaveAKindAndAreNotRepeated(t *testing.T) {
	t.Parallel()
	for code, kind := range map[codes.Code]error{
		codes.InvalidArgument: client.ErrInvalid, codes.NotFound: client.ErrNotFound, codes.AlreadyExists: client.ErrExists,
		codes.Unauthenticated: client.ErrUnauthenticated, codes.PermissionDenied: client.ErrDenied,
		codes.FailedPrecondition: client.ErrConflict, codes.ResourceExhausted: client.ErrFull,
	} {
		m := newMock(t, fail(status.Error(code, "because")))
		_, err := connect(t, client.Options{}, m).Cluster(t.Context())
		assert.ErrorIs(t, err, kind)
		assert.NotErrorIs(t, err, client.ErrUnavailable)
		assert.EqualError(t, err, "because")
		assert.Equal(t, code, status.Code(err))
		assert.Equal(t, 1, m.calls())
	}
}

func TestFollowsTheLeaderAmongTheGivenAddresses(t *testing.T) {
	t.Parallel()
	leading, skipped, stranger := newMock(t, reply(``)), newMock(t, reply(``)), newMock(t, reply(``))
	first, second := newMock(t, fail(notLeader(stranger.address))), newMock(t, fail(notLeader(leading.address)))
	c := connect(t, client.Options{}, first, second, skipped, leading)
	for range 2 {
		_, err := c.Cluster(t.Context())
		require.NoError(t, err)
	}
	assert.Equal(t, []int{1, 1, 0, 2, 0}, []int{first.calls(), second.calls(), skipped.calls(), leading.calls(), stranger.calls()})
}

func TestLeavesAHungLeaderOnlyWhenAnotherLeads(t *testing.T) {
	t.Parallel()
	hung, heir := newMock(t, answer{replies: []string{`cursor: "1"`}, hang: true}), newMock(t, reply(`cursor: "2"`))
	hung.setHealth(grpc_health_v1.HealthCheckResponse_UNKNOWN)
	heir.setHealth(grpc_health_v1.HealthCheckResponse_NOT_SERVING)
	c := connect(t, client.Options{}, hung, heir)
	result := make(chan error)
	go func() {
		_, err := client.Collect(c.WatchEvents(t.Context(), nil))
		result <- err
	}()
	require.Eventually(t, func() bool { return locked(hung, func() int { return hung.checks }) >= 2 }, time.Minute, 10*time.Millisecond)
	assert.Equal(t, []int{1, 0}, []int{hung.calls(), heir.calls()})

	heir.setHealth(grpc_health_v1.HealthCheckResponse_SERVING)
	require.NoError(t, <-result)
	assert.Equal(t, []string{"1"}, heir.seen("cursor"))
}

func TestGivingUp(t *testing.T) {
	t.Parallel()
	t.Run("soon if no scheduler was ever there", func(t *testing.T) {
		t.Parallel()
		down := newMock(t)
		down.stop(t)
		_, err := connect(t, client.Options{Timeout: time.Hour}, down).Cluster(t.Context())
		assert.ErrorIs(t, err, client.ErrUnavailable)
		assert.ErrorContains(t, err, "no answer from a scheduler at "+down.address)
	})
	t.Run("at the timeout, in the scheduler's words", func(t *testing.T) {
		t.Parallel()
		standby, down := newMock(t, fail(notLeader(""))), newMock(t)
		down.stop(t)
		_, err := connect(t, client.Options{Timeout: 2 * time.Second}, standby, down).Cluster(t.Context())
		assert.ErrorIs(t, err, client.ErrUnavailable)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.EqualError(t, err, heddlev1.ReasonNotLeader)
	})
	t.Run("on a call or a watch that hangs", func(t *testing.T) {
		t.Parallel()
		c := connect(t, client.Options{Timeout: 50 * time.Millisecond}, newMock(t, answer{hang: true}))
		_, callErr := c.Cluster(t.Context())
		_, watchErr := c.App("etl").Wait(t.Context())
		for _, err := range []error{callErr, watchErr} {
			assert.ErrorIs(t, err, client.ErrUnavailable)
			assert.ErrorIs(t, err, context.DeadlineExceeded)
		}
	})
	t.Run("when a wait's own time is up", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Second)
		defer cancel()
		_, err := connect(t, client.Options{}, newMock(t, answer{replies: []string{``}, hang: true})).App("etl").Wait(ctx)
		assert.ErrorIs(t, err, context.DeadlineExceeded)
		assert.NotErrorIs(t, err, client.ErrUnavailable, "the scheduler did answer")
	})
	t.Run("when canceled", func(t *testing.T) {
		t.Parallel()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var last error
		for _, last = range connect(t, client.Options{}, newMock(t, answer{replies: []string{``}, hang: true})).WatchEvents(ctx, nil) {
			cancel()
		}
		assert.ErrorIs(t, last, context.Canceled)
		assert.NotErrorIs(t, last, client.ErrUnavailable)
	})
}

func TestPages(t *testing.T) {
	t.Parallel()
	m := newMock(t, reply(`nodes {name: "a"} next_page_token: "1"`), fail(errCutOff), reply(`next_page_token: "2"`),
		reply(`nodes {name: "b"} nodes {name: "c"}`), reply(`nodes {} next_page_token: "1"`))
	c, request := connect(t, client.Options{}, m), &heddlev1.ListNodesRequest{Pool: "p"}
	nodes, err := client.Collect(c.Nodes(t.Context(), request))
	require.NoError(t, err)
	assert.Len(t, nodes, 3)
	assert.Empty(t, request.GetPageToken())
	m.requireRequest(t, 3, `pool: "p" page_token: "2"`)
	for _, err := range c.Nodes(t.Context(), nil) {
		require.NoError(t, err)
		break
	}
	assert.Equal(t, []string{"", "1", "1", "2", ""}, m.seen("page_token"))
}

func TestWatchesResume(t *testing.T) {
	t.Parallel()
	t.Run("from the cursor, or with a whole snapshot", func(t *testing.T) {
		m := newMock(t, answer{replies: []string{`cursor: "1"`, `cursor: "2"`}, err: errCutOff}, fail(notLeader("")),
			answer{replies: []string{`snapshot: true`}, err: errCutOff}, answer{replies: []string{`snapshot: true cursor: "9"`}, err: errCutOff},
			fail(status.Error(codes.PermissionDenied, "revoked")))
		batches, err := client.Collect(connect(t, client.Options{}, m).WatchEvents(t.Context(), nil))
		assert.ErrorIs(t, err, client.ErrDenied)
		assert.Len(t, batches, 4)
		assert.Equal(t, []string{"", "2", "2", "", "9"}, m.seen("cursor"))
		assert.Equal(t, []string{"false", "false", "false", "true", "false"}, m.seen("snapshot"))
	})
	t.Run("on the same application, after an outage longer than the timeout", func(t *testing.T) {
		answers := []answer{{replies: []string{`application {id: "a1-1"}`}, err: errCutOff}}
		for range 7 {
			answers = append(answers, fail(errCutOff))
		}
		m := newMock(t, append(answers, reply(`application {name: "etl" state: APPLICATION_STATE_FAILED message: "why"}`))...)
		app, err := connect(t, client.Options{Timeout: 1500 * time.Millisecond}, m).App("etl").Wait(t.Context())
		assert.ErrorIs(t, err, client.ErrFailed)
		assert.EqualError(t, err, "etl: application failed: why")
		assert.Equal(t, "why", app.GetMessage())
		assert.Equal(t, "a1-1", m.seen("id")[8])
	})
}

func TestATokenTravelsInClearTextOnlyToLoopback(t *testing.T) {
	t.Parallel()
	m := newMock(t, reply(``))
	_, err := connect(t, client.Options{Token: "secret"}, m).Cluster(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"Bearer secret"}, metadata.ValueFromIncomingContext(locked(m, func() context.Context { return m.last }), "authorization"))

	// New makes no connection, so nothing is sent to this name.
	remote := client.Options{Addresses: []string{m.address, "scheduler.invalid:7070"}, Token: "secret"}
	_, err = client.New(remote)
	assert.ErrorIs(t, err, client.ErrInvalid)
	assert.ErrorContains(t, err, "scheduler.invalid:7070 in clear text")
	remote.Insecure = true
	connect(t, remote)
}

func TestWrongOptions(t *testing.T) {
	t.Parallel()
	for _, options := range []client.Options{
		{Addresses: []string{"localhost"}}, {Addresses: []string{"http://localhost:7070"}}, {Addresses: []string{"localhost:70700"}},
		{Addresses: []string{"localhost:7070,"}}, {Timeout: -1}, {Credentials: t.TempDir() + "/missing"}, {Credentials: "file", Token: "secret"},
	} {
		_, err := client.New(options)
		assert.ErrorIs(t, err, client.ErrInvalid, "%+v", options)
	}
}
