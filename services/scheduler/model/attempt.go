package model

import (
	"slices"
)

const (
	// KeptAttempts is how many failed attempts an application remembers, and how many others.
	KeptAttempts = 10
	// MaxExitMessage bounds an exit's message, in bytes.
	MaxExitMessage = 256
)

// ExitStatus is what an agent said of a container's end.
type ExitStatus struct {
	// Code is nil if no program exited.
	Code *int32
	// Message may quote the command, so it is for the application's user.
	Message string
}

// Attempt records a container that has ended.
type Attempt struct {
	Container ContainerID
	Request   string
	Task      int32
	// Number is as in Container.Attempt.
	Number int32
	Node   string
	// Started is zero if it ended while no scheduler led.
	Started, Ended Time
	Outcome        Outcome
	// Status is nil if its agent gave none.
	Status *ExitStatus
}

// Failed reports whether the task itself was at fault.
func (a Attempt) Failed() bool { return a.Outcome == OutcomeFailed || a.Outcome == OutcomeTimedOut }

// WithAttempt returns a new list that ends with latest. It displaces only one of its
// own kind, so that a failure outlasts the many exits that may follow it.
func WithAttempt(kept []Attempt, latest Attempt) []Attempt {
	oldest, alike := 0, 0
	for i, a := range slices.Backward(kept) {
		if a.Failed() == latest.Failed() {
			oldest, alike = i, alike+1
		}
	}
	if alike < KeptAttempts {
		return append(slices.Clip(kept), latest)
	}
	return slices.Concat(kept[:oldest], kept[oldest+1:], []Attempt{latest})
}

// Starts counts how often each of a request's tasks has started. It is small, since most start
// once and in order. Its methods work in place, so one taken from a row is cloned first.
type Starts struct {
	Once IndexSet
	// Again counts the further starts of each unfinished task that has any.
	Again ByTask[int]
}

// Add counts a start of the task.
func (s *Starts) Add(task int) {
	if !s.Once.Add(task) {
		s.Again.Set(task, s.Again.Of(task)+1)
	}
}

// Of returns the number of an unfinished task's latest attempt, or zero.
func (s *Starts) Of(task int) int32 {
	if !s.Once.Has(task) {
		return 0
	}
	return int32(1 + s.Again.Of(task))
}

// Finish forgets what it can of a task that will not start again.
func (s *Starts) Finish(task int) { s.Again.Set(task, 0) }

// Clone returns a copy that no change reaches.
func (s *Starts) Clone() Starts { return Starts{slices.Clone(s.Once), s.Again} }
