package heddlev1

import "time"

const (
	// MaxRequestBytes bounds a message to the scheduler.
	MaxRequestBytes = 8 << 20
	// MaxProgramBytes bounds a request's command, environment, payload and inputs together.
	MaxProgramBytes = 64 << 10
	// MaxResponseBytes is the receive limit that a client needs, and all that protobuf allows. gRPC's
	// default of 4 MiB is enough for pages, but not for Allocate's snapshot of a huge application.
	MaxResponseBytes = 1<<31 - 1
	// WindowBytes is a fixed flow-control window, for a stream and for a connection.
	// Left to size its own, gRPC answers every lone message, such as a heartbeat, with a ping.
	WindowBytes = 1 << 20

	// KeepaliveTime is how long either end lets a connection be silent before it
	// pings. The scheduler allows pings twice as often, with or without a call.
	KeepaliveTime = 10 * time.Second
	// KeepaliveTimeout is how long either end waits for the answer to a ping.
	KeepaliveTimeout = 10 * time.Second
)

// These appear in the google.rpc.ErrorInfo of an error that is worth a retry.
const (
	// ErrorDomain is the domain of every reason below.
	ErrorDomain = "heddle"
	// ReasonNotLeader comes with UNAVAILABLE: try the address under LeaderKey in
	// the metadata if there is one, or else another scheduler. The call has
	// changed nothing.
	ReasonNotLeader = "NOT_LEADER"
	// LeaderKey is the metadata key of the leader's address.
	LeaderKey = "leader"
	// ReasonOverloaded comes with RESOURCE_EXHAUSTED and a google.rpc.RetryInfo.
	// The call has changed nothing.
	ReasonOverloaded = "OVERLOADED"
	// ReasonJournalFailed comes with UNAVAILABLE: the change could not be stored.
	ReasonJournalFailed = "JOURNAL_FAILED"
)
