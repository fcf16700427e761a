package yarnapi

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// oneApp is a scheduler that knows only a1, whose one container started an hour ago.
type oneApp struct {
	heddlev1.UnimplementedSchedulerServiceServer
	started time.Time
}

func (oneApp) ListApplications(context.Context, *heddlev1.ListApplicationsRequest) (*heddlev1.ListApplicationsResponse, error) {
	return &heddlev1.ListApplicationsResponse{Applications: []*heddlev1.Application{{Id: "a1"}}}, nil
}

func (a oneApp) ListContainers(context.Context, *heddlev1.ListContainersRequest) (*heddlev1.ListContainersResponse, error) {
	return &heddlev1.ListContainersResponse{Containers: []*heddlev1.Container{
		{ApplicationId: "a1", Resources: map[string]string{"cpu": "2"}, StartTime: timestamppb.New(a.started)},
	}}, nil
}

func TestUsageAddsUpAndForgets(t *testing.T) {
	release := func(app model.AppID, outcome model.Outcome) model.Event {
		origin := &model.Origin{App: app, Resources: resource.Of(map[string]int64{"cpu": 500, "memory": 1 << 30})}
		return model.Event{Type: model.EventRelease, At: model.Time(10 * time.Second), Outcome: outcome, Container: &model.Container{Origin: origin}}
	}
	var usage Usage
	usage.Events([]model.Event{release(1, model.OutcomePreempted)})
	for app := range model.AppID(sweepSlack + 1) {
		usage.Events([]model.Event{release(app+1, model.OutcomeFinished)})
	}
	started := time.Now().Add(-time.Hour).Round(0) // the API carries only the wall clock
	client := local.Client(oneApp{started: started}, local.Anyone)
	require.NoError(t, usage.Sweep(t.Context(), client))
	assert.Equal(t, map[model.AppID]history{1: {seconds: size{20480, 10}, preempted: size{1024, 0.5}}}, usage.apps)

	histories, err := usage.of(t.Context(), client, []*heddlev1.Application{{Id: "a1", Running: 1}})
	require.NoError(t, err)
	assert.GreaterOrEqual(t, histories["a1"].seconds.cores, 10+2*3600.0)
	assert.LessOrEqual(t, histories["a1"].seconds.cores, 10+2*time.Since(started).Seconds())
}

func TestRoundedFiguresAddUp(t *testing.T) {
	assert.EqualValues(t, 1, whole(0.001))
	assert.EqualValues(t, 3, whole(size{cores: 0.1}.plus(size{cores: 0.1}, 29).cores))
	assert.EqualValues(t, 8, whole(2.5)+left(8, 2.5))
	assert.Zero(t, left(4, 6))
}
