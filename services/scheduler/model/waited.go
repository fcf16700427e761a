package model

import (
	"cmp"
	"slices"
	"time"
)

// Hindrance is a cause of waiting, with its place if it is a limit. The zero Hindrance is none.
type Hindrance struct {
	Cause Cause
	// Queue is empty for a user's limit across all queues.
	Queue string
	// PerUser is set for a limit that each user has.
	PerUser bool
}

var causeWords = map[Cause]string{
	CauseRecovery:       "a restart of the scheduler",
	CauseNoMatchingNode: "a node that matches",
	CauseAppLimit:       "the limit on applications",
	CauseMasterLimit:    "the limit on masters",
	CauseUserLimit:      "the cap",
	CausePreemption:     "victims to leave",
	CauseQueueMax:       "the max",
	CauseRoom:           "room",
	CauseBackoff:        "a retry",
	CauseMaster:         "tasks that fit a node",
	CauseTurn:           "the scheduler to reach it",
}

// String completes "waiting for".
func (h Hindrance) String() string {
	text := cmp.Or(causeWords[h.Cause], string(h.Cause))
	switch {
	case h.PerUser && h.Queue == "":
		return text + " of each user"
	case h.PerUser:
		return text + " of each user in " + h.Queue
	case h.Queue != "":
		return text + " of " + h.Queue
	}
	return text
}

// WaitPart is the time spent waiting for one hindrance.
type WaitPart struct {
	Hindrance
	Time time.Duration
}

// WaitParts has each hindrance once. It is never modified.
type WaitParts []WaitPart

// With returns the parts with more time for a hindrance.
func (w WaitParts) With(h Hindrance, d time.Duration) WaitParts {
	if h.Cause == "" || d <= 0 {
		return w
	}
	i := slices.IndexFunc(w, func(part WaitPart) bool { return part.Hindrance == h })
	if i < 0 {
		return append(slices.Clip(w), WaitPart{h, d})
	}
	w = slices.Clone(w)
	w[i].Time += d
	return w
}

// Total returns the whole wait.
func (w WaitParts) Total() (total time.Duration) {
	for _, part := range w {
		total += part.Time
	}
	return total
}

// LongestFirst returns the parts in that order.
func (w WaitParts) LongestFirst() WaitParts {
	if len(w) < 2 {
		return w
	}
	return slices.SortedStableFunc(slices.Values(w), func(a, b WaitPart) int { return cmp.Compare(b.Time, a.Time) })
}
