package writer

import (
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// timedLane is a lane whose tenants' calls take the times that the test gives them.
type timedLane struct {
	*lane
	t      *testing.T
	clock  model.Time
	takes  map[tenant.Tenant]time.Duration
	served map[string]int
}

func newTimedLane(t *testing.T) *timedLane {
	l := &timedLane{t: t, takes: map[tenant.Tenant]time.Duration{}, served: map[string]int{}}
	l.lane = newLane(func() model.Time { return l.clock })
	return l
}

func (l *timedLane) call(user string, count int, takes time.Duration) {
	ctx := tenant.WithUser(l.t.Context(), user)
	l.takes[tenant.Of(ctx)] = takes
	for range count {
		require.NoError(l.t, l.offer(&task{ctx: ctx, tenant: tenant.Of(ctx)}))
	}
}

// serve runs one batch, and returns how many calls it had.
func (l *timedLane) serve(budget int) (calls int) {
	for t := range l.batch(budget) {
		l.clock = l.clock.Add(l.takes[t.tenant])
		l.served[t.tenant.String()]++
		calls++
	}
	return calls
}

func TestTenantsGetEqualTimeHoweverLongTheirCallsTake(t *testing.T) {
	l := newTimedLane(t)
	l.call("slow", 5000, time.Millisecond)
	l.call("quick", 5000, 100*time.Microsecond)
	for range 1100 {
		l.serve(1)
	}
	require.Equal(t, map[string]int{`user "slow"`: 100, `user "quick"`: 1000}, l.served)
}

func TestABatchEndsWhenItsTimeIsUp(t *testing.T) {
	l := newTimedLane(t)
	l.call("slow", 100, batchTime/2)
	require.Equal(t, 2, l.serve(readBudget))
}

func TestANewcomerWaitsForOneCallOfAFlood(t *testing.T) {
	l := newTimedLane(t)
	l.call("noisy", MaxQueuedCalls, time.Millisecond)
	for round := range 100 {
		l.serve(7)
		l.call("quiet", 1, time.Microsecond)
		l.serve(2)
		require.Equal(t, round+1, l.served[`user "quiet"`])
	}
}

func TestNewcomersDoNotStarveOneWhoHasWaited(t *testing.T) {
	l := newTimedLane(t)
	l.call("steady", 1000, time.Millisecond)
	for i := range 300 {
		for j := 0; len(l.lines) < 3; j++ {
			l.call(strconv.Itoa(10*i+j), 1, time.Millisecond)
		}
		l.serve(1)
	}
	require.InDelta(t, 100, l.served[`user "steady"`], 2)
}

func TestATenantThatFillsItsLaneIsRefusedAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, noisy := newRig(t), tenant.WithUser(t.Context(), "noisy")
		applied, viewed := 0, 0
		flood := Command{
			Apply: func(*core.Core) error { applied++; return nil },
			View:  func(*core.Core) error { viewed++; return nil },
		}
		for range MaxQueuedCalls {
			go func() { _ = r.Write(noisy, flood) }()
		}
		synctest.Wait()
		require.ErrorContains(t, r.Write(noisy, flood), `user "noisy" has 8192 calls waiting`)

		var ahead []int
		quiet := begin(func() error {
			return r.Write(tenant.WithUser(t.Context(), "quiet"), Command{
				Apply: func(*core.Core) error { ahead = append(ahead, applied); return nil },
				View:  func(*core.Core) error { ahead = append(ahead, viewed); return nil },
			})
		})
		r.start().commit(nil)
		require.NoError(t, <-quiet)
		require.Equal(t, []int{1, 1}, ahead)
	})
}
