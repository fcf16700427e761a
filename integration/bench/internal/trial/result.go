package trial

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
)

// Options are the same for every system in a comparison.
type Options struct {
	// Asks is how many single asks to time after the workload.
	Asks int
	// Cap ends the peer's timed part early. Heddle has none: it must finish.
	Cap time.Duration
}

// Result has the figures of one run.
type Result struct {
	// Started containers took Elapsed, from the first submission.
	Started int
	Elapsed time.Duration
	// Capped says that the run ended at the cap, with work left.
	Capped bool
	// Memory is in bytes, after the workload: the live heap of a system in
	// process, and the resident size of a live scheduler.
	Memory uint64
	// Ask is the 99th percentile of one more ask, and NoOp that of a gRPC call that does nothing.
	Ask, NoOp time.Duration
}

// Rate is in containers a second.
func (r Result) Rate() float64 { return float64(r.Started) / r.Elapsed.Seconds() }

// Percentile returns the value at a rank from 0 to 100, by the nearest-rank method, or zero if there are none.
func Percentile[T cmp.Ordered](values []T, rank float64) (value T) {
	if len(values) == 0 {
		return value
	}
	return slices.Sorted(slices.Values(values))[max(int(math.Ceil(rank*float64(len(values))/100))-1, 0)]
}

// Time runs step count times, and returns how long each took.
func Time(count int, step func(i int) error) ([]time.Duration, error) {
	times := make([]time.Duration, count)
	for i := range times {
		began := time.Now()
		if err := step(i); err != nil {
			return nil, err
		}
		times[i] = time.Since(began)
	}
	return times, nil
}

// LiveHeap collects the garbage and returns the bytes that are left.
func LiveHeap() uint64 {
	runtime.GC()
	runtime.GC() // what a sync.Pool holds survives one collection
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

// Number formats a figure to three significant digits, or to all its whole ones.
func Number(x float64) string {
	if x >= 100 {
		return humanize.Comma(int64(math.Round(x)))
	}
	return fmt.Sprintf("%.3g", x)
}

// Millis formats a time in milliseconds.
func Millis(d time.Duration) string { return Number(d.Seconds()*1000) + " ms" }

// MiB formats a size in bytes.
func MiB(bytes uint64) string { return Number(float64(bytes)/(1<<20)) + " MiB" }

// Verdict says whether a goal was met.
func Verdict(goal string, met bool) string {
	if met {
		return goal + ": met"
	}
	return goal + ": MISSED"
}
