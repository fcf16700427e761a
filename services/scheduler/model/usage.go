package model

import (
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

// Use is what the containers of one request have done.
type Use struct {
	// Ran is the seconds for which they held their room, and Lost the part of that which preemption threw away.
	Ran, Lost float64
	// Preempted counts those that were, and Exited those that ended in any other way.
	Preempted, Exited int
}

// Work is resources held over time, sorted by name.
type Work []ResourceSeconds

// ResourceSeconds is cores, devices or bytes, times seconds.
type ResourceSeconds struct {
	Name  string
	Value float64
}

// Hold adds the work of holding a size for so many seconds.
func (w *Work) Hold(size resource.List, seconds float64) {
	for _, a := range size {
		// The conversion forbids a fused multiply-add, whose result would depend on the processor.
		w.add(a.Name, float64(resource.Whole(a.Name, a.Value)*seconds))
	}
}

// Add adds a part of other work.
func (w *Work) Add(other Work, part float64) {
	for _, a := range other {
		w.add(a.Name, float64(a.Value*part))
	}
}

func (w *Work) add(name string, value float64) {
	i, found := slices.BinarySearchFunc(*w, name, func(a ResourceSeconds, name string) int { return strings.Compare(a.Name, name) })
	if found {
		(*w)[i].Value += value
	} else if value > 0 {
		*w = slices.Insert(*w, i, ResourceSeconds{name, value})
	}
}

// Period is the time from From up to To.
type Period struct{ From, To Time }

// Overlaps reports whether the periods have any time in common.
func (p Period) Overlaps(other Period) bool { return p.From < other.To && other.From < p.To }

// UsageKey names a user in a leaf during an hour, a day or a month of UTC.
type UsageKey struct {
	Period
	// Past the limits on names, Queue is the nearest in the configuration, and User may be empty.
	Queue, User string
}

// Usage is what was held, and the part of that which preemption threw away.
type Usage struct {
	UsageKey
	Used, Lost Work
}

// How usage is kept: by the hour until its day is a day past, by the day until
// its month is UsageDays past, and then by the month until that is UsageMonths past.
const (
	UsageDays   = 35
	UsageMonths = 13
)

// The limits on the rows of one period. A user meets its own before its queue does, and a queue before the cluster.
// Each queue of the configuration has one more row, for all that is past them.
const (
	MaxUsagePerUser  = 100
	MaxUsagePerQueue = 2000
	MaxUsage         = 5000
)

// UsagePeriod returns the period by which what was used at a time is kept now, and whether it still is.
func UsagePeriod(at, now Time) (p Period, kept bool) {
	const day = 24 * time.Hour
	whole := func(length time.Duration) Period {
		from := at - at%Time(length)
		return Period{from, from.Add(length)}
	}
	if now < whole(day).To.Add(day) {
		return whole(time.Hour), true
	}
	year, month, _ := at.Wall().Date()
	first := func(later time.Month) Time { return TimeOf(time.Date(year, month+later, 1, 0, 0, 0, 0, time.UTC)) }
	if now < first(1).Add(UsageDays*day) {
		return whole(day), true
	}
	return Period{first(0), first(1)}, now < first(1+UsageMonths)
}
