package model

import (
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

// These rows decide what happens next, and are not journaled: a new leader forms them again.

// Reservation is room kept for one container or one whole gang.
type Reservation struct {
	// Plan is set if it has victims, or waits for those of other plans. They are
	// the containers whose warning names it.
	Plan   PlanID
	Reason Reason
	// App is the beneficiary. It is zero if an operator named none.
	App AppID
	// Request is the first of those that the room is for, if any is kept.
	Request string
	// Spots is empty if room is kept under limits alone.
	Spots []Spot
	// Start is when the room is expected: for a plan, its victims' deadline.
	Start Time
	// Made is when a plan was made, and Killed is set once one of its victims has left.
	Made   Time
	Killed bool
	// ByOperator is set if an operator asked for the room.
	ByOperator bool
}

// Spot is room on a node for some containers of a request.
type Spot struct {
	Node, Request string
	Count         int
	Devices       Devices
}

// Waits says how a live application has waited.
type Waits struct {
	App AppID
	// Dormant is set until its submission is durable.
	Dormant bool
	// Renewed is when its lease was last renewed.
	Renewed Time
	// Requests has the master first, if there is one.
	Requests []RequestWait
	// LastExit is when a container of its last ended.
	LastExit Time
}

// RequestWait says how one request has waited.
type RequestWait struct {
	// Wanted is when its application became ready for it, Lined when it entered
	// the line, and Served when it last made progress.
	Wanted, Lined, Served Time
	// FirstCall is set for a gang that is to start again.
	FirstCall bool
	// EverDue is set once it has waited the delay, and Observed once its plans have been reported under observeOnly.
	EverDue, Observed bool
	// Longest is how long its tasks have lately been seen to run.
	Longest time.Duration
	// Backoffs has the time of the next try of each task that is backing off.
	Backoffs map[int]Time
}

// Pool is what a pool has arranged and learned.
type Pool struct {
	Name string
	// Contended is set while credit is being earned.
	Contended bool
	// Kept has its reservations that are not plans.
	Kept []Reservation
	// Mix is the requests that placement leaves room for, and MixDue how many more may arrive before it is taken again.
	Mix    []MixedRequest
	MixDue int
	// Labels are those of its nodes that a request has ever named.
	Labels []string
}

// MixedRequest is a kind of container, and how often it is asked for.
type MixedRequest struct {
	Resources resource.List
	Selector  map[string][]string
	Count     int
}
