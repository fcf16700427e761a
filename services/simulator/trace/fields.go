package trace

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// fields converts the values of one row, and keeps the first fault.
type fields struct {
	at  yamlfile.Position
	err error
}

func (f *fields) failf(format string, args ...any) {
	if f.err == nil {
		f.err = f.at.Errorf(format, args...)
	}
}

func (f *fields) number(name, text string, least, most float64) float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	switch {
	case err != nil || math.IsNaN(value):
		f.failf("%s is %.40q, which is not a number such as 1500 or 0.5", name, text)
	case value < least || value > most:
		f.failf("%s is %.40s, and must be from %.0f to %.0f", name, text, least, most)
	default:
		return value
	}
	return 0
}

func (f *fields) whole(name, text string, least, most float64) int64 {
	value := f.number(name, text, least, most)
	// 8.000 may be eight thousand.
	if _, decimals, _ := strings.Cut(text, "."); value != math.Trunc(value) || len(decimals) == 3 && value > 0 && value < 1000 {
		f.failf("%s is %.40s, and must be a whole number, with no separators", name, text)
	}
	return int64(value)
}

// The longest run, and the latest stamp, which may count from the Unix epoch.
const (
	maxRun   = workload.MaxTime
	maxStamp = 10 * workload.MaxTime
)

// time reads a number of units.
func (f *fields) time(name, text string, unit, most time.Duration) time.Duration {
	return scale(f.number(name, text, 0, float64(most/unit)), unit)
}

func scale(value float64, unit time.Duration) time.Duration {
	whole, fraction := math.Modf(value)
	return time.Duration(whole)*unit + time.Duration(math.Round(fraction*float64(unit)))
}
