package agent

import (
	"context"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/fake"
)

// enforceInterval is how late a grace or a time limit may end while the scheduler is out of reach.
const enforceInterval = 100 * time.Millisecond

// runtimes gives programs to the agent's runtime, and never fake work.
type runtimes struct{ programs runtime.Runtime }

func (r runtimes) of(c *runtime.Container) runtime.Runtime {
	if c.Program == nil {
		return fake.Runtime{}
	}
	return r.programs
}

func (r runtimes) Start(c *runtime.Container)     { r.of(c).Start(c) }
func (r runtimes) Warn(c *runtime.Container) bool { return r.of(c).Warn(c) }
func (r runtimes) Kill(c *runtime.Container)      { r.of(c).Kill(c) }

// enforce kills programs on time, also while there is no stream or a send is stuck.
// Fake containers need none of this: the host replays what fell due at the right times.
func (a *agent) enforce(ctx context.Context) {
	for tick := time.Tick(enforceInterval); ; {
		select {
		case <-tick:
		case <-ctx.Done():
			return
		}
		a.mu.Lock()
		a.host.Pass(time.Since(a.born))
		a.mu.Unlock()
	}
}

// dropPrograms kills them without a report, since their tasks will run elsewhere.
func (a *agent) dropPrograms() {
	if a.Runtime == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, n := range a.Nodes {
		a.host.RemoveNode(n.Name)
	}
}
