package core_test

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/explain"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What is recorded of use and of waits, in random worlds.

func TestUsageAgreesWithWhatWasHeld(t *testing.T) {
	for seed := range uint64(6) {
		w := coretest.NewWorld(t, seed)
		w.CleanRestarts = true
		used, lost, byApp := map[string]float64{}, map[string]float64{}, map[model.AppID]float64{}
		var held []*model.Container
		since := w.Now
		w.Flushed = func(out model.Output) {
			for _, c := range held {
				used[c.Queue+" "+c.User] += float64(c.Resources.Get("cpu")) / 1000 * w.Now.Sub(since).Seconds()
				byApp[c.App] += w.Now.Sub(since).Seconds()
			}
			held, since = slices.DeleteFunc(slices.Collect(w.Snapshot().Read().Containers(0)), func(c *model.Container) bool { return c.Queue == "" }), w.Now
			for _, e := range out.Events {
				if c := e.Container; e.Type == model.EventRelease && c.Queue != "" && e.Outcome == model.OutcomePreempted {
					lost[c.Queue+" "+c.User] += float64(c.Resources.Get("cpu")) / 1000 * (e.At.Sub(c.Started) % cmp.Or(c.Checkpoint, 24*time.Hour)).Seconds()
				}
			}
		}
		w.Play(150, w.Step)
		gotUsed, gotLost := w.CPUBy(func(u *model.Usage) string { return u.Queue + " " + u.User })
		require.NotEmpty(t, gotUsed)
		for name := range used {
			assert.InDelta(t, used[name], gotUsed[name], 1e-6, "seed %d: used by %s", seed, name)
			assert.InDelta(t, lost[name], gotLost[name], 1e-6, "seed %d: lost by %s", seed, name)
		}
		for id, ran := range byApp {
			status, _ := w.AppStatus(id)
			for _, r := range status.Requests {
				ran -= r.Use.Ran
			}
			assert.InDelta(t, 0, ran, 1e-6, "seed %d: %s", seed, id)
		}
	}
}

// While few wait, each is looked at whenever time passes, so the parts are those of placement's own checks.
func TestThePartsOfAWaitAgreeWithItsCausesAtEveryInstant(t *testing.T) {
	for seed := range uint64(4) {
		w, want := coretest.NewWorld(t, seed), map[model.AppID]map[model.Cause]time.Duration{}
		for i := range 150 {
			w.Poke()
			w.Step()
			d := []time.Duration{time.Second, 7 * time.Second, time.Minute}[i%3]
			for id, a := range w.State().Apps {
				first := len(model.Causes)
				for _, u := range a.Units {
					if u.IsWaiting() {
						cause, _ := explain.Cause(u)
						if cause == model.CauseTurn { // only a search for a node tells these apart until the next review
							cause = model.CauseRoom
						}
						first = min(first, slices.Index(model.Causes, cause))
					}
				}
				if want[id] == nil {
					want[id] = map[model.Cause]time.Duration{}
				}
				if first < len(model.Causes) {
					want[id][model.Causes[first]] += d
				}
			}
			w.Now = w.Now.Add(d)
			w.Advance(w.Now)
			w.Step()
		}
		for id := range want {
			got := map[model.Cause]time.Duration{}
			status, _ := w.AppStatus(id)
			for _, part := range status.Waited {
				got[part.Cause] += part.Time
			}
			require.Equal(t, want[id], got, "seed %d: %s", seed, id)
		}
	}
}
