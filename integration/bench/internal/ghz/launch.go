package ghz

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Launches has, for each submission, the time from its call until it reached each stage.
type Launches struct {
	// Accepted is the call's return. Placed is the news that the order has gone to an agent.
	Accepted, Placed []time.Duration
	// Ran is the news that the agent has run the task, which takes no time, and reported its exit.
	Ran []time.Duration
	// Rate is the submissions a second that were really made.
	Rate float64
}

// Steady submits applications of one task at a fixed rate, however slowly they are
// answered, and follows each in the cluster's events. ghz itself sees only acceptance.
func (t *Target) Steady(ctx context.Context, rate int, duration time.Duration) (Launches, error) {
	count, prefix := max(int(float64(rate)*duration.Seconds()), 1), "ghz-"+rand.Text()[:8]+"-"
	called, accepted := make([]time.Time, count), make([]time.Time, count)
	placed, ran := make([]time.Time, count), make([]time.Time, count)
	group, ctx := errgroup.WithContext(ctx)
	watching := make(chan struct{})
	group.Go(func() error { return t.follow(ctx, prefix, watching, placed, ran) })
	select {
	case <-watching:
	case <-ctx.Done():
	}

	began := time.Now()
	for i := 0; i < count && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(began.Add(time.Duration(i) * time.Second / time.Duration(rate))))
		called[i] = time.Now()
		group.Go(func() error {
			_, err := t.Submit(ctx, &heddlev1.ApplicationSpec{
				Name: fmt.Sprint(prefix, i), Queue: config.DefaultQueue, User: user,
				Requests: []*heddlev1.Request{{
					Count: 1, Resources: map[string]string{"cpu": "1m"}, Fake: &heddlev1.FakeContainer{Duration: durationpb.New(0)},
				}},
			})
			accepted[i] = time.Now()
			return err
		})
	}
	launches := Launches{Rate: float64(count) / time.Since(began).Seconds()}
	if err := group.Wait(); err != nil {
		return launches, err
	}
	for i, call := range called {
		launches.Accepted = append(launches.Accepted, accepted[i].Sub(call))
		launches.Placed = append(launches.Placed, placed[i].Sub(call))
		launches.Ran = append(launches.Ran, ran[i].Sub(call))
	}
	return launches, nil
}

// follow notes when each numbered application's task is placed and has run, until all have.
func (t *Target) follow(ctx context.Context, prefix string, watching chan<- struct{}, placed, ran []time.Time) error {
	left := len(ran)
	filter := &heddlev1.EventFilter{Types: []heddlev1.EventType{heddlev1.EventType_EVENT_TYPE_ALLOCATE, heddlev1.EventType_EVENT_TYPE_RELEASE}}
	for batch, err := range t.WatchEvents(ctx, &heddlev1.WatchEventsRequest{Filter: filter}) {
		switch {
		case err != nil:
			return fmt.Errorf("%d of %d tasks have yet to run: %w", left, len(ran), err)
		case watching != nil:
			close(watching)
			watching = nil
		case batch.GetSnapshot():
			return errors.New("the watch fell behind and missed events: lower the rate")
		}
		for _, event := range batch.GetEvents() {
			number, ours := strings.CutPrefix(event.GetContainer().GetApplication(), prefix)
			i, err := strconv.Atoi(number)
			switch {
			case !ours || err != nil:
			case event.GetType() == heddlev1.EventType_EVENT_TYPE_ALLOCATE:
				placed[i] = time.Now()
			case event.GetContainer().GetOutcome() == heddlev1.Outcome_OUTCOME_FINISHED:
				ran[i] = time.Now()
				if left--; left == 0 {
					return nil
				}
			}
		}
	}
	return errors.New("the watch ended early")
}
