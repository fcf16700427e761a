package runtime

// Runtime runs containers. Its methods are called from one goroutine and must not
// block. It calls Exit once on each container that it was given, when nothing of
// it is left: the room is used again at once.
type Runtime interface {
	// Start begins a container, which fits its node.
	Start(c *Container)
	// Warn asks a container to yield, and may come more than once. It reports whether
	// the container could carry on unharmed. If not, a reprieve does not save it.
	Warn(c *Container) (revocable bool)
	// Kill ends a container at once.
	Kill(c *Container)
}

// AnyUser stands for all users, among those whose programs an agent runs.
const AnyUser = "*"

// Exit says how a container ended.
type Exit struct {
	// Outcome is replaced by the reason for a Kill, unless it is Finished.
	Outcome Outcome
	// Code is nil if no program exited.
	Code *int32
	// Message is for the application's user. It completes a sentence about the task, as "ran out of disk" does.
	Message string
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
	TimedOut
)

// String returns the scheduler's word for the outcome.
func (o Outcome) String() string {
	return [...]string{"", "finished", "failed", "preempted", "killed", "refused", "timed-out"}[o]
}
