package yarnapi

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/api"
)

const (
	// sweepSlack keeps a small Usage from being swept at all.
	sweepSlack = 1000
	// fewApps have their containers listed one by one. For more, one list of all containers is cheaper.
	fewApps = 10
)

// Usage adds up, for each application, the containers that this process has seen
// end. YARN reports those sums, and the scheduler has no use for them. The zero value is ready.
type Usage struct {
	mu   sync.Mutex
	apps map[model.AppID]history
	// swept is how many applications were left by the last sweep.
	swept int
}

type history struct{ seconds, preempted size }

// Events takes note of releases. It runs on the writer.
func (u *Usage) Events(events []model.Event) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.apps == nil {
		u.apps = map[model.AppID]history{}
	}
	for i := range events {
		e := &events[i]
		if e.Type != model.EventRelease {
			continue
		}
		c := e.Container
		h := u.apps[c.App]
		held := size{float64(c.Resources.Get(memory)) / (1 << 20), resource.Whole(cpu, c.Resources.Get(cpu))}
		h.seconds = h.seconds.plus(held, e.At.Sub(c.Started).Seconds())
		if e.Outcome == model.OutcomePreempted {
			h.preempted = h.preempted.plus(held, 1)
		}
		u.apps[c.App] = h
	}
}

// Sweep forgets the applications that the scheduler has forgotten. It does nothing
// until their number has doubled, so it may be called often.
func (u *Usage) Sweep(ctx context.Context, client heddlev1.SchedulerServiceClient) error {
	var ids []model.AppID
	u.mu.Lock()
	if len(u.apps) > 2*u.swept+sweepSlack {
		ids = slices.Collect(maps.Keys(u.apps))
	}
	u.mu.Unlock()
	if ids == nil {
		return nil
	}
	gone := make(map[string]model.AppID, len(ids))
	for _, id := range ids {
		gone[id.String()] = id
	}
	err := local.Pages(ctx, client.ListApplications, &heddlev1.ListApplicationsRequest{}, func(page *heddlev1.ListApplicationsResponse) bool {
		for _, app := range page.Applications {
			delete(gone, app.Id)
		}
		return true
	})
	if err != nil {
		return err
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	for _, id := range gone {
		delete(u.apps, id)
	}
	u.swept = len(u.apps)
	return nil
}

// of returns the history of applications by id, with the containers that still run.
// Those are read last, so one that ends meanwhile is not counted twice.
func (u *Usage) of(ctx context.Context, client heddlev1.SchedulerServiceClient, apps []*heddlev1.Application) (map[string]history, error) {
	histories := make(map[string]history, len(apps))
	var names []string
	for _, app := range apps {
		id, err := model.ParseAppID(app.Id)
		if err != nil {
			return nil, err
		}
		if histories[app.Id] = u.ended(id); app.Running > 0 {
			names = append(names, app.Name)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > fewApps {
		names = []string{""}
	}
	now := time.Now()
	for _, name := range names {
		// Containers come from a snapshot, so a large page costs the writer nothing.
		request := &heddlev1.ListContainersRequest{Application: name, PageSize: api.MaxPageSize}
		err := local.Pages(ctx, client.ListContainers, request, func(page *heddlev1.ListContainersResponse) bool {
			for _, c := range page.Containers {
				if h, wanted := histories[c.ApplicationId]; wanted {
					h.seconds = h.seconds.plus(sizeOf(c.Resources), max(now.Sub(c.StartTime.AsTime()).Seconds(), 0))
					histories[c.ApplicationId] = h
				}
			}
			return true
		})
		if err != nil {
			return nil, err
		}
	}
	return histories, nil
}

func (u *Usage) ended(id model.AppID) history {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.apps[id]
}
