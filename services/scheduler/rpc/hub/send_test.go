package hub

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestLaunchesAreGroupedAndSignalsKeepTheirOrder(t *testing.T) {
	a, b := &model.Origin{App: 1, Request: "a"}, &model.Origin{App: 2, Request: "b"}
	launch := func(id model.ContainerID, origin *model.Origin) order {
		return order{&model.Container{ID: id, Origin: origin, Task: int32(id) + 10}, nil, uint32(id) + 20, model.OrderLaunch}
	}
	warn := func(id model.ContainerID, plan model.PlanID, deadline time.Duration) order {
		warning := &model.Warning{Plan: plan, Reason: model.ReasonGuarantee, Deadline: model.Time(deadline)}
		return order{container: &model.Container{ID: id, Warning: warning}, kind: model.OrderPreempt}
	}
	got := encode([]order{
		launch(1, a), warn(7, 1, 5*time.Second), launch(2, b), warn(8, 1, 5*time.Second), launch(3, a),
		{container: &model.Container{ID: 7}, kind: model.OrderReprieve},
		warn(7, 2, time.Second), warn(9, 3, 5*time.Second),
		{container: &model.Container{ID: 1}, kind: model.OrderStop},
	}, model.Time(2*time.Second))

	want := &heddlev1.Orders{}
	require.NoError(t, prototext.Unmarshal([]byte(`
		launches {containers {origin {application: 1 request: "a"} ids: [1, 3] tasks: [11, 13] nodes: [21, 23]}}
		launches {containers {origin {application: 2 request: "b"} ids: 2 tasks: 12 nodes: 22}}
		signals {preempt {ids: [7, 8] plan: 1 reason: PREEMPTION_REASON_GUARANTEE time_left {seconds: 3}}}
		signals {reprieve {ids: 7}}
		signals {preempt {ids: 7 plan: 2 reason: PREEMPTION_REASON_GUARANTEE time_left {}}}
		signals {preempt {ids: 9 plan: 3 reason: PREEMPTION_REASON_GUARANTEE time_left {seconds: 3}}}
		signals {stop {ids: 1}}`), want))
	require.True(t, proto.Equal(want, got), "got %v", got)
}

func TestAnAgentThatTakesNoOrdersIsCutOffAlone(t *testing.T) {
	h := New(Options{})
	connect := func(node string) *session {
		s := &session{hub: h, outbox: newOutbox()}
		s.ctx, s.end = context.WithCancelCause(t.Context())
		h.nodes[node] = binding{session: s}
		return s
	}
	stuck, healthy := connect("stuck"), connect("healthy")
	var orders []model.Order
	for range 1000 {
		for _, node := range []string{"stuck", "healthy", "unbound"} {
			orders = append(orders, model.Order{Type: model.OrderStop, Container: &model.Container{Node: node}})
		}
	}
	for range outboxBase/1000 + 1 {
		require.NoError(t, stuck.ctx.Err())
		h.Deliver(orders)
		taken, _ := healthy.outbox.take()
		require.Len(t, taken, 1000)
	}
	require.True(t, stuck.endedBy(errOverflow))
	require.NoError(t, healthy.ctx.Err())
}
