// Package fake is the runtime whose containers run nothing: each takes room on
// its node for as long as its request's FakeContainer says, and then exits.
package fake

import (
	"math/rand/v2"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
)

// Runtime has no state.
type Runtime struct{}

// Start foretells the container's course. It does the work that is not in a checkpoint.
// One that fails does so at a random point of that work, or as it starts if the work is endless.
func (Runtime) Start(c *runtime.Container) {
	runs, outcome := runtime.Never, runtime.Finished
	if whole := c.Fake.GetDuration(); whole != nil {
		runs = max(whole.AsDuration(), c.Saved) - c.Saved
	}
	if rate := c.Fake.GetFailureRate(); rate > 0 {
		random := rand.New(rand.NewPCG(c.Fake.GetSeed(), c.ID))
		if random.Float64() < rate {
			outcome = runtime.Failed
			if c.Fake.GetDuration() != nil && runs > 0 {
				runs = time.Duration(random.Int64N(int64(runs)))
			} else {
				runs = 0
			}
		}
	}
	c.Foretell(c.Fake.GetStartDelay().AsDuration(), runs, outcome)
}

// Warn ends a container that yields. Any other takes no notice.
func (Runtime) Warn(c *runtime.Container) (revocable bool) {
	if c.Fake.GetYields() {
		c.Exit(runtime.Exit{Outcome: runtime.Preempted})
	}
	return true
}

// Kill ends a container.
func (Runtime) Kill(c *runtime.Container) { c.Exit(runtime.Exit{Outcome: runtime.Killed}) }
