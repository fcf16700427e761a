package results

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/heddle-sched/heddle/internal/resource"
)

// Number writes a count with separators.
func Number(n float64) string { return humanize.Comma(int64(n)) }

// Percent writes a fraction.
func Percent(fraction float64) string { return fmt.Sprintf("%.1f%%", 100*fraction) }

// Duration writes seconds to about three digits, in the one unit that suits them.
func Duration(seconds float64) string {
	value, unit := seconds, "s"
	switch {
	case seconds >= 2*24*3600:
		value, unit = seconds/(24*3600), "d"
	case seconds >= 3600:
		value, unit = seconds/3600, "h"
	case seconds >= 120:
		value, unit = seconds/60, "m"
	case seconds > 0 && seconds < 1:
		value, unit = seconds*1000, "ms"
	}
	if value >= 100 {
		return Number(math.Round(value)) + unit
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", value), ".0") + unit
}

// Amount writes a number of cores, devices or bytes to about three digits.
func Amount(name string, whole float64) string {
	switch {
	case resource.InBytes(name) && whole > 0:
		return strings.TrimSuffix(strings.ReplaceAll(humanize.IBytes(uint64(whole)), " ", ""), "B")
	case whole >= 100:
		return Number(math.Round(whole))
	}
	return humanize.FtoaWithDigits(math.Round(whole*10)/10, 1)
}
