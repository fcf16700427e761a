package results

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

// account gathers what happened to one queue or user.
type account struct {
	apps, finishedApps, rejectedApps int
	waits                            samples
	stillWaiting                     int
	// used and lost are in cores, devices or bytes, times seconds.
	used, lost  work
	preempted   int
	lostSeconds float64
	below       spans
}

func newAccount() *account { return &account{used: work{}, lost: work{}} }

// absorb adds the figures that a parent has from its children.
func (a *account) absorb(child *account) {
	a.apps += child.apps
	a.finishedApps += child.finishedApps
	a.rejectedApps += child.rejectedApps
	a.waits = append(a.waits, child.waits...)
	a.stillWaiting += child.stillWaiting
	a.preempted += child.preempted
	a.lostSeconds += child.lostSeconds
	for name, amount := range child.used {
		a.used[name] += amount
	}
	for name, amount := range child.lost {
		a.lost[name] += amount
	}
}

// work is resources held over time.
type work map[string]float64

func (w work) add(size resource.List, held time.Duration) {
	for _, a := range size {
		// The conversion forbids a fused multiply-add, whose result would depend on the processor.
		w[a.Name] += float64(resource.Whole(a.Name, a.Value) * held.Seconds())
	}
}

// samples are waits, each with the number of times that it occurred.
type samples []sample

type sample struct {
	wait  time.Duration
	count int
}

func (s *samples) add(wait time.Duration, count int) {
	if last := len(*s) - 1; last >= 0 && (*s)[last].wait == wait {
		(*s)[last].count += count
		return
	}
	*s = append(*s, sample{wait, count})
}

// figures sorts the samples and describes them. A percentile is the least wait that that part of them does not exceed.
func (s samples) figures() Waits {
	slices.SortFunc(s, func(a, b sample) int { return cmp.Compare(a.wait, b.wait) })
	var w Waits
	var total float64
	for _, next := range s {
		w.Count += next.count
		total += float64(next.wait.Seconds() * float64(next.count))
	}
	if w.Count == 0 {
		return w
	}
	percentile := func(percent int) float64 {
		i, rank := 0, (w.Count*percent+99)/100
		for ; rank > s[i].count; i++ {
			rank -= s[i].count
		}
		return s[i].wait.Seconds()
	}
	w.Mean, w.P50, w.P95, w.P99, w.Max = round(total/float64(w.Count)), percentile(50), percentile(95), percentile(99), percentile(100)
	return w
}

// round drops the digits that are only the noise of summing.
func round(x float64) float64 { return math.Round(x*1e6) / 1e6 }
