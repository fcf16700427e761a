package runtime

import (
	"math"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/timers"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Never is later than any time that a host reaches.
const Never = time.Duration(math.MaxInt64)

// Spec is what the containers of one request have in common. It is shared, and never modified.
type Spec struct {
	Cluster       string
	App           uint64
	AppName, User string
	Request       string
	Resources     resource.List
	// TimeLimit counts from the launch. Zero is none.
	TimeLimit time.Duration
	// Fake says what a fake container does. It may be nil.
	Fake *heddlev1.FakeContainer

	// Program is nil for fake work. The fields below come with it.
	Program *heddlev1.Program
	// TaskCount is the request's count.
	TaskCount int32
	// Peers has the host of each member of a gang, by rank.
	Peers []string
}

// Application returns the application that the containers belong to.
func (s *Spec) Application() Application { return Application{s.Cluster, s.App, s.User} }

// Launch is the order to start one container. A runtime may read it from any goroutine.
type Launch struct {
	ID uint64
	*Spec
	Task int32
	// Attempt counts from 1, and Rank is a place in Peers.
	Attempt, Rank int32
	// Saved is the work that the task has in a checkpoint.
	Saved time.Duration
	// Devices has, for each resource that is counted in devices, those that it holds, numbered from 0.
	Devices map[string][]int
}

// Warning says whom a container yields to. A host only keeps it for the inventory.
type Warning struct {
	Plan             uint64
	Reason           string
	For              uint64
	ForApp, ForQueue string
	// Deadline is when the container is killed. Warn sets it.
	Deadline time.Duration
}

// Container is one launch. Only its host modifies it.
type Container struct {
	Launch
	// Launched is when the host received it, and Exited when it saw it end.
	Launched, Exited time.Duration
	// Warning is nil unless it has been warned and not reprieved.
	Warning *Warning
	// Result is zero until it has ended.
	Result Exit

	started, irrevocable bool
	// killedAs is set once the runtime has been told to kill it.
	killedAs Outcome
	// endsAs, startsAt and endsAt are what Foretell said.
	endsAs           Outcome
	startsAt, endsAt time.Duration
	// timer is set for when something next happens to it.
	timer timers.Timer[*Container]
	node  *node
	// slot is its place in its node's containers.
	slot int32
}

// Node returns the name of the container's node.
func (c *Container) Node() string { return c.node.name }

// Ended reports whether the host has seen the container's exit.
func (c *Container) Ended() bool { return c.Result.Outcome != 0 }

// Exit tells the host that the container has ended. It is safe from any goroutine.
func (c *Container) Exit(exit Exit) { c.node.inbox.put(c, exit) }

// Foretell lets a runtime that only simulates say, during Start, what the container
// will do if left alone: start after a delay, run for a while or Never end, and exit.
func (c *Container) Foretell(delay, runs time.Duration, outcome Outcome) {
	c.startsAt = later(c.Launched, delay)
	c.endsAt, c.endsAs = later(c.startsAt, runs), outcome
}

// deadline returns when and why the container is killed if no further order comes.
func (c *Container) deadline() (time.Duration, Outcome) {
	if c.killedAs != 0 {
		return Never, 0
	}
	limit := Never
	if c.TimeLimit > 0 {
		limit = later(c.Launched, c.TimeLimit)
	}
	if c.Warning != nil && c.Warning.Deadline < limit {
		return c.Warning.Deadline, Preempted
	}
	return limit, TimedOut
}

// later adds a wait to a time without overflowing or going backwards.
func later(at, wait time.Duration) time.Duration {
	if sum := at + max(wait, 0); sum >= at {
		return sum
	}
	return Never
}
