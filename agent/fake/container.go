package fake

import (
	"math"
	"math/rand/v2"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// never is later than any time that a host reaches.
const never = time.Duration(math.MaxInt64)

// Behavior says what a container does. The zero value starts at once, runs until
// it is stopped, and ignores a warning until it is killed.
type Behavior struct {
	// StartDelay passes between the launch and the start. The room is taken from the launch.
	StartDelay time.Duration
	// Duration is how long it runs once started. Nil means until it is stopped.
	Duration *time.Duration
	// FailureRate is the chance, from 0 to 1, that it fails: at a random point of
	// its Duration, or as it starts if it has none.
	FailureRate float64
	// Seed and the container's id decide whether and when it fails.
	Seed uint64
	// Yields makes it leave as soon as it is warned.
	Yields bool
}

// BehaviorOf reads a request's description of its containers. Nil gives the zero Behavior.
func BehaviorOf(c *heddlev1.FakeContainer) Behavior {
	b := Behavior{StartDelay: c.GetStartDelay().AsDuration(), FailureRate: c.GetFailureRate(), Seed: c.GetSeed(), Yields: c.GetYields()}
	if c.GetDuration() != nil {
		b.Duration = new(c.GetDuration().AsDuration())
	}
	return b
}

// Spec is what the containers of one request have in common. It is shared, and never modified.
type Spec struct {
	App       uint64
	Request   string
	Resources resource.List
	Behavior  Behavior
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

// Outcome says how a container ended.
type Outcome uint8

// The outcomes. The zero value means that the container has not ended.
const (
	Finished Outcome = iota + 1
	Failed
	// Preempted means that it yielded to a warning, or was killed when the grace ended.
	Preempted
	Killed
	// Refused means that it did not fit its node, and never started.
	Refused
)

// String returns the scheduler's word for the outcome.
func (o Outcome) String() string {
	return [...]string{"", "finished", "failed", "preempted", "killed", "refused"}[o]
}

// Container is one launch. Only its host modifies it.
type Container struct {
	ID uint64
	*Spec
	// Launched is when the host received it.
	Launched time.Duration
	// Warning is nil unless it has been warned and not reprieved.
	Warning *Warning
	Task    int32
	Outcome Outcome

	started bool
	// due is when something next happens to it.
	due  time.Duration
	node *node
	// timer and slot are its places in the host's timers (or -1) and in its node's containers.
	timer, slot int32
}

// Node returns the name of the container's node.
func (c *Container) Node() string { return c.node.name }

func (c *Container) startsAt() time.Duration { return later(c.Launched, c.Behavior.StartDelay) }

// end returns when and how the container ends if no further order comes. Work
// that is done just as the grace ends counts as done.
func (c *Container) end() (time.Duration, Outcome) {
	at, outcome := c.naturalEnd()
	if c.Warning != nil && c.Warning.Deadline < at {
		return c.Warning.Deadline, Preempted
	}
	return at, outcome
}

func (c *Container) naturalEnd() (time.Duration, Outcome) {
	b := &c.Behavior
	if b.FailureRate > 0 {
		random := rand.New(rand.NewPCG(b.Seed, c.ID))
		if random.Float64() < b.FailureRate {
			var ran time.Duration
			if b.Duration != nil && *b.Duration > 0 {
				ran = time.Duration(random.Int64N(int64(*b.Duration)))
			}
			return later(c.startsAt(), ran), Failed
		}
	}
	if b.Duration == nil {
		return never, Finished
	}
	return later(c.startsAt(), *b.Duration), Finished
}

// later adds a wait to a time without overflowing or going backwards.
func later(at, wait time.Duration) time.Duration {
	if sum := at + max(wait, 0); sum >= at {
		return sum
	}
	return never
}
