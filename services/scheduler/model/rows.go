package model

import (
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

// MasterRequest is the name of the request behind an application's master.
const MasterRequest = "master"

// Request asks for a number of equal containers, one for each task.
type Request struct {
	Name string
	// Count is the number of tasks, finished ones included.
	Count     int
	Resources resource.List
	// After delays the request from the master's start, or else from submission.
	After time.Duration
	// Gang makes the tasks start together and be preempted together.
	Gang bool
	// Within is a node label, of which all members of a gang share one value.
	Within string
	// TimeLimit stops a container this long after its start. Zero is the queue's default, or none.
	TimeLimit time.Duration
	// Checkpoint is how often a task saves its work, from which it resumes. Zero is never.
	Checkpoint time.Duration
	// Pool is where the tasks run. Empty means the queue's.
	Pool string
	// Selector lists, for each label, the values that a node may have.
	Selector map[string][]string
	// PreferNodes and then PreferRacks (values of the label "rack") are tried first.
	PreferNodes []string
	PreferRacks []string
	// Payload tells the agent what to run. The scheduler never reads it.
	Payload []byte
}

// AppSpec is what a user asked for.
type AppSpec struct {
	Name string
	// RequestID makes a repeated submission return the first one's application.
	RequestID string
	// Queue is the queue asked for, which placement rules may overrule.
	Queue  string
	User   string
	Groups []string
	// Priority is nil for the queue's default.
	Priority *int32
	// Master, if set, runs before the tasks and until they are done. Its Name
	// and Count are ignored.
	Master   *Request
	Requests []Request
	// Gang makes all of Requests start together and stop together.
	Gang bool
	// Open keeps the application alive, whatever its tasks do, until it is finished.
	Open bool
	// Lifetime ends the application this long after submission. Zero is the queue's default.
	Lifetime time.Duration
	// MaxRetries bounds the failures of one task, and MaxMasterRestarts the
	// losses of the master, that the application survives. Nil is the default.
	MaxRetries        *int
	MaxMasterRestarts *int
	Labels            map[string]string
	// DependsOn names the applications that must finish first, each the latest of its name at submission.
	DependsOn []string
	// Lease fails an open application whose framework has been silent for so long. Zero is none.
	Lease time.Duration
	// AtMostOnce fails the application where a task or the master would otherwise start again.
	AtMostOnce bool
}

// AppState is a stage in an application's life.
type AppState string

// An application is waiting until its first container starts, and again once
// preemption or a lost node has taken its last.
const (
	AppWaiting  AppState = "waiting"
	AppRunning  AppState = "running"
	AppFinished AppState = "finished"
	AppFailed   AppState = "failed"
	AppKilled   AppState = "killed"
)

// Ended reports whether the state is final.
func (s AppState) Ended() bool { return s != AppWaiting && s != AppRunning }

// App is an accepted application.
type App struct {
	ID AppID
	// Spec has its name, priority, pools and master's name and count filled in.
	Spec  *AppSpec
	Queue string
	State AppState
	// Message says why the application failed or was killed.
	Message                   string
	Submitted, Started, Ended Time
	// Awaits has those of its dependencies that have not finished, by id.
	Awaits []AppID
	// Held keeps it from starting containers.
	Held bool
	// Ready is when a dependency or a hold last ceased to delay its first start, or zero.
	Ready Time
	// Progress has an entry for each of Spec.Requests.
	Progress       []Progress
	MasterRestarts int
	// Preempted counts the containers lost to preemption; Losses has the latest.
	Preempted int
	Losses    []Loss
	// Attempts has the latest containers that have ended, oldest first.
	Attempts []Attempt
	// MasterStarts is as Progress.Starts.
	MasterStarts Starts
	// Favoured has the running containers for which an operator made room.
	Favoured []ContainerID
	// Counted has the ids of the latest containers that failed or were preempted,
	// so that a later leader does not count their exits again.
	Counted IndexSet
	// MasterUse is as Progress.Use. Both are as of Metered.
	MasterUse Use
	Metered   Time
	// WaitParts has the waits that are over. AppStatus.Waited adds the present one.
	WaitParts WaitParts
}

// Progress records what has become of a request's tasks.
type Progress struct {
	Finished IndexSet
	// Failures counts the failed attempts of each unfinished task that has any.
	Failures ByTask[int]
	// Saved is the work that each unfinished task has in a checkpoint, if it has any.
	Saved ByTask[time.Duration]
	// Starts is kept only for a request that runs a program, or at most once.
	Starts Starts
	// Lost is the longest attempt that preemption has taken whole.
	Lost time.Duration
	// ProtectedUntil is when the protection of its latest long-awaited start ends.
	ProtectedUntil Time
	// Launch, in the first request of a batch application's gang, is the first container of its latest start.
	Launch ContainerID
	Use    Use
}

// Reason names the rule under which a container is preempted.
type Reason string

// The rules.
const (
	ReasonGuarantee      Reason = "guarantee"
	ReasonFairShare      Reason = "fair-share"
	ReasonUserLimit      Reason = "user-limit"
	ReasonPriority       Reason = "priority"
	ReasonMasterDeadlock Reason = "master-deadlock"
	ReasonOperator       Reason = "operator"
)

// Loss records a container that was preempted.
type Loss struct {
	Container ContainerID
	Request   string
	Node      string
	At        Time
	// Ran is the work that was lost: the time since its start or its last checkpoint.
	Ran     time.Duration
	Warning Warning
}

// Warning tells a container that it must yield, to whom, and by when.
type Warning struct {
	Plan   PlanID
	Reason Reason
	// For is zero, and the names empty, when an operator names no beneficiary.
	For      AppID
	ForApp   string
	ForQueue string
	Deadline Time
}

// Origin is what the containers of one request have in common.
type Origin struct {
	App       AppID
	AppName   string
	Queue     string
	User      string
	Request   string
	Resources resource.List
	Payload   []byte
	// TimeLimit and Checkpoint are the request's.
	TimeLimit, Checkpoint time.Duration
}

// Devices lists, for each resource that is counted in devices, those that a
// container holds on its node, numbered from 0.
type Devices map[string][]int

// Outcome says how a container ended.
type Outcome string

// The outcomes.
const (
	OutcomeFinished  Outcome = "finished"
	OutcomeFailed    Outcome = "failed"
	OutcomePreempted Outcome = "preempted"
	OutcomeKilled    Outcome = "killed"
	OutcomeNodeLost  Outcome = "node-lost"
	OutcomeTimedOut  Outcome = "timed-out"
	// OutcomeRefused is an agent's answer to a container that does not fit.
	// It uses up no retry, and events show it as failed.
	OutcomeRefused Outcome = "refused"
)

// Verdict is a framework's word on a task, which overrules the agent's. The zero Verdict is none.
type Verdict uint8

// The verdicts.
const (
	VerdictSucceeded Verdict = iota + 1
	VerdictFailed
)

// Container is one attempt at one task. Its row lasts until its exit is confirmed.
type Container struct {
	ID ContainerID
	*Origin
	Node    string
	Started Time
	// Plan is the plan that made its room, if one did.
	Plan PlanID
	// Warning is set while it is a plan's victim.
	Warning *Warning
	// Saved is the work that its task had in a checkpoint when it started.
	Saved   time.Duration
	Devices Devices
	// ProtectedUntil keeps it from kills for fairness, since its start was paid for.
	ProtectedUntil Time
	Task           int32
	// Attempt counts the attempts at a task that runs a program, from 1. Otherwise it is zero.
	Attempt int32
	// Stopping is set once its agent has been told to stop it.
	Stopping bool
	// Withheld is set until its start is in the journal. Its agent knows nothing of it yet.
	Withheld bool
	// Thrifty is set while the work that its warning will lose counts against the pool's allowance.
	Thrifty bool
	// Verdict is what its framework said in releasing it.
	Verdict Verdict
}

// NodeSpec describes a node as its agent does.
type NodeSpec struct {
	Name      string
	Resources resource.List
	Labels    map[string]string
	// Pool is empty for the default pool.
	Pool string
	// Owner is the identity of the agent that speaks for the node.
	Owner string
}

// NodeState says whether a node's agent is in touch.
type NodeState string

// The node states.
const (
	NodeReady NodeState = "ready"
	// NodeDisconnected keeps its containers and its part of the cluster, and gets nothing new.
	NodeDisconnected NodeState = "disconnected"
	// NodeAwaited is on the roster and has not reported since a restart.
	NodeAwaited NodeState = "awaited"
)

// Node is a member of the cluster.
type Node struct {
	NodeSpec
	State NodeState
	// Draining takes the node out of the cluster's capacity.
	Draining bool
	// Serial orders nodes by arrival, which decides between equal ones.
	Serial uint64
}

// Queue is a queue that was created from a template. The configuration has the others.
type Queue struct {
	Path string
	// Serial orders queues by creation, which decides who gets a guarantee.
	Serial uint64
	Parent bool
	// Creator is the user whose limit on dynamic queues it counts against, if any.
	Creator string
}
