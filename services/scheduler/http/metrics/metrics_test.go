package metrics

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"google.golang.org/grpc"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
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
		api := local.Client(nil, func(context.Context, string) error { return refusal })
		response := httptest.NewRecorder()
		New("test").Handler(api).ServeHTTP(response, httptest.NewRequest("GET", "/metrics", nil))
		return response
	}
	standby := scrape(rpcerror.NotLeader("elsewhere"))
	assert.Contains(t, standby.Body.String(), "\nheddle_leader 0\n")
	assert.NotContains(t, standby.Body.String(), "heddle_nodes{")
	assert.Equal(t, http.StatusServiceUnavailable, scrape(rpcerror.From(writer.ErrOverloaded)).Code)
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
