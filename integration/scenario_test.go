package integration

import (
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/workload"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// speedup divides every duration of a scenario.
const speedup = 300

// The simulator says where a scenario stands before each arrival, and at its
// end, where it checks the scenario's expectations. Real processes must reach
// each of those states in turn, and stay in the last.
func TestYARNReportsOnRealProcesses(t *testing.T) {
	t.Parallel()
	for _, name := range []string{
		"queues/yarn-3414-capped-parent",
		"queues/yarn-8059-gpu-threshold",
		"tenants/yarn-2113-second-user",
		"tenants/yarn-10796-zero-guarantee",
		"tenants/yarn-276-master-limit",
		"tenants/yarn-276-no-hang",
	} {
		t.Run(filepath.Base(name), func(t *testing.T) {
			t.Parallel()
			replay(t, filepath.Join(harness.Root(t), "services/simulator/testdata/scenarios", name+".yaml"))
		})
	}
}

func replay(t *testing.T, path string) {
	sc, err := scenario.Load(path)
	require.NoError(t, err)
	apps, err := workload.Load(path)
	require.NoError(t, err)

	cfg := *sc.Config
	cfg.Preemption.Delay /= speedup
	cfg.Preemption.Grace /= speedup
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", string(config.Marshal(&cfg))))
	c := harness.Client(t, s.Addr)
	submit := func(app workload.App) {
		_, err := c.Submit(t.Context(), hastened(app.Spec()))
		require.NoError(t, err)
	}

	// The nodes come after the first applications, which are then placed together, as in the simulator.
	for ; len(apps) > 0 && apps[0].At == 0; apps = apps[1:] {
		submit(apps[0])
	}
	harness.Agent(t, s.Addr, "--name", "n", "--nodes", strconv.Itoa(len(sc.Nodes)), "--resources", sc.Nodes[0].Resources.String())
	for _, app := range apps {
		before := *sc
		before.Until, before.Expect = new(app.At-time.Second), nil
		awaitStanding(t, c, simulated(t, &before))
		submit(app)
	}
	require.NotEmpty(t, sc.Expect)
	end := simulated(t, sc)
	awaitStanding(t, c, end)

	for range 5 {
		time.Sleep(cfg.Preemption.Delay + cfg.Preemption.Grace)
		require.Equal(t, end, liveStanding(t, t, c), "the cluster has not come to rest")
	}
}

func hastened(spec *heddlev1.ApplicationSpec) *heddlev1.ApplicationSpec {
	for _, request := range spec.Requests {
		for _, d := range []**durationpb.Duration{&request.After, &request.Fake.Duration} {
			if *d != nil {
				*d = durationpb.New((*d).AsDuration() / speedup)
			}
		}
	}
	return spec
}

// standing is the part of a report that does not depend on the clock.
type standing struct {
	Apps []report.App
	// Used is by queue, and by queue and user.
	Used map[string]report.Quantities
}

func standingOf(apps []report.App, queues []report.Queue) standing {
	s := standing{Used: map[string]report.Quantities{}}
	for _, app := range apps {
		app.ID, app.Submitted, app.Started, app.Ended = "", time.Time{}, time.Time{}, time.Time{}
		app.Waited, app.UsedWork, app.LostWork = nil, nil, nil
		if app.State == "finished" {
			app.Preempted = 0 // which masters are requeued depends on which tasks end first
		}
		if len(app.Used) == 0 {
			app.Used = nil
		}
		s.Apps = append(s.Apps, app)
	}
	for _, queue := range queues {
		s.Used[queue.Path] = queue.Used
		for _, user := range queue.Users {
			s.Used[queue.Path+" "+user.Name] = user.Used
		}
	}
	return s
}

func simulated(t *testing.T, sc *scenario.Scenario) standing {
	r, err := results.Run(t.Context(), sc, results.Options{})
	require.NoError(t, err)
	require.Empty(t, r.Unmet)
	return standingOf(report.All(r.Apps, func(a results.App) report.App { return a.App }), r.Queues)
}

func liveStanding(t *testing.T, check require.TestingT, c *client.Client) standing {
	apps, err := client.Collect(c.Applications(t.Context(), nil))
	require.NoError(check, err)
	queues, err := client.Collect(c.Queues(t.Context(), nil))
	require.NoError(check, err)
	return standingOf(report.All(apps, report.AppOf), report.All(queues, report.QueueOf))
}

func awaitStanding(t *testing.T, c *client.Client, want standing) {
	t.Helper()
	harness.Eventually(t, func(check *assert.CollectT) { assert.Equal(check, want, liveStanding(t, check, c)) })
}
