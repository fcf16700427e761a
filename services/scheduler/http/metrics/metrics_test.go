package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

func startAndEnd(queue string) []model.Event {
	c := &model.Container{Origin: &model.Origin{Queue: queue}}
	return []model.Event{
		{Type: model.EventAllocate, Container: c, Waited: time.Second},
		{Type: model.EventRelease, Container: c, Outcome: model.OutcomeFinished},
	}
}

func TestAScrapeThatCannotReadSaysWhy(t *testing.T) {
	scrape := func(refusal error) *httptest.ResponseRecorder {
		api := local.Client(heddlev1.UnimplementedSchedulerServiceServer{}, func(context.Context, string) error { return refusal })
		response := httptest.NewRecorder()
		New("test").Handler(api).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
		return response
	}
	standby := scrape(rpcerror.NotLeader("elsewhere"))
	assert.Contains(t, standby.Body.String(), "\nheddle_leader 0\n")
	assert.NotContains(t, standby.Body.String(), "heddle_nodes{")
	assert.Equal(t, http.StatusServiceUnavailable, scrape(rpcerror.From(tenant.ErrOverloaded)).Code)
}

func TestHistoryIsShownForQueuesAndAsExtremesForUsers(t *testing.T) {
	q := &heddlev1.Queue{}
	require.NoError(t, prototext.Unmarshal([]byte(`path: "root.ml" leaf: true pools {pool: "p" remembered_use {seconds: 9} credit {seconds: -1}}
		users {pools {pool: "p" remembered_use {seconds: 7} credit {seconds: -3}}}
		users {pools {pool: "p" remembered_use {seconds: 2} credit {seconds: 4}}}
		users {pools {pool: "other" credit {seconds: 99}}}`), q))
	var f figures
	f.queue(q, nil, tally{})
	registry := prometheus.NewRegistry()
	registry.MustRegister(f)
	families, err := registry.Gather()
	require.NoError(t, err)
	got := map[string]float64{}
	for _, family := range families {
		got[family.GetName()] = family.Metric[0].GetGauge().GetValue()
	}
	assert.Subset(t, got, map[string]float64{
		"heddle_queue_remembered_use_seconds": 9, "heddle_queue_credit_seconds": -1, "heddle_queue_user_remembered_use_max_seconds": 7,
		"heddle_queue_user_credit_max_seconds": 4, "heddle_queue_user_credit_min_seconds": -3,
	})
}

func TestWorkInACheckpointIsNotLost(t *testing.T) {
	m, c := New("test"), &model.Container{Origin: &model.Origin{Queue: "root.a", Checkpoint: time.Minute}}
	m.Events([]model.Event{{At: model.Time(130 * time.Second), Type: model.EventRelease, Container: c, Outcome: model.OutcomePreempted}})
	assert.EqualValues(t, 10, m.tallies["root.a"].lost)
}

func TestATallyOutlivesOneListThatLacksItsQueue(t *testing.T) {
	m := New("test")
	m.Events(startAndEnd("root.new"))
	m.settle(nil)
	assert.EqualValues(t, 1, m.settle([]*heddlev1.Queue{{Path: "root.new"}})["root.new"].starts)
	m.settle(nil)
	assert.Empty(t, m.tallies)
}

func TestCountingAllocatesNothing(t *testing.T) {
	m, events := New("test"), startAndEnd("root.default")
	info := &grpc.UnaryServerInfo{FullMethod: heddlev1.SchedulerService_Allocate_FullMethodName}
	assert.Zero(t, testing.AllocsPerRun(100, func() {
		m.Events(events)
		m.Step(time.Millisecond)
		_, _ = m.unary(t.Context(), nil, info, func(context.Context, any) (any, error) { return nil, nil })
	}))
}

func BenchmarkAContainersEvents(b *testing.B) {
	m, events := New("test"), startAndEnd("root.default")
	for b.Loop() {
		m.Events(events)
	}
}
