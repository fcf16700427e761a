package page

import (
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/services/simulator/results"
)

// The most steps on an axis of time, and on any other.
const (
	timeSteps  = 8
	valueSteps = 5
)

// unit is what an axis counts in.
type unit struct {
	size   float64
	suffix string
	// extra are the round multiples of it beside 1, 2 or 5 times a power of ten.
	extra []float64
}

var (
	timeUnits  = []unit{{1, "s", []float64{15, 30}}, {60, "m", []float64{15, 30}}, {3600, "h", []float64{3, 6, 12}}, {24 * 3600, "d", []float64{15, 30, 40}}}
	byteUnits  = []unit{{1, "", nil}, {1 << 10, "Ki", nil}, {1 << 20, "Mi", nil}, {1 << 30, "Gi", nil}, {1 << 40, "Ti", nil}, {1 << 50, "Pi", nil}}
	plainUnits = []unit{{1, "", nil}, {1e3, "k", nil}, {1e6, "M", nil}}
)

// axis runs from zero in equal, round steps.
type axis struct {
	unit
	step  float64
	steps int
}

// newAxis returns an axis of few steps that reaches top.
func newAxis(top float64, units []unit, most int) axis {
	a := axis{unit: units[0]}
	for _, u := range units {
		if top >= 3*u.size {
			a.unit = u
		}
	}
	if top <= 0 {
		top = 1
	}
	power := math.Pow(10, math.Floor(math.Log10(top/a.size/float64(most))))
	for _, step := range slices.Sorted(slices.Values(append([]float64{power, 2 * power, 5 * power, 10 * power}, a.extra...))) {
		a.step = step * a.size
		if a.steps = int(math.Ceil(top/a.step - 1e-9)); a.steps <= most {
			break
		}
	}
	return a
}

func (a axis) top() float64 { return a.step * float64(a.steps) }

func (a axis) label(value float64) string {
	if value == 0 {
		return "0"
	}
	return strconv.FormatFloat(value/a.size, 'g', 5, 64) + a.suffix
}

func (a axis) option() charts.ValueAxisOption {
	return charts.ValueAxisOption{
		Min: new(0.0), Max: new(a.top()), LabelCount: a.steps + 1, ValueFormatter: a.label, LabelFontStyle: labelFont,
	}
}

// slicesPerStep sets how finely a plot divides time.
const slicesPerStep = 30

// timeline divides a run into equal slices, with a point at the start of each and at the end.
type timeline struct{ axis }

func (t timeline) points() int { return t.steps*slicesPerStep + 1 }

func (t timeline) slice() float64 { return t.step / slicesPerStep }

func (t timeline) option() charts.XAxisOption {
	labels := make([]string, t.points())
	for i := range labels {
		// The last tick gets no label: the library would set it against the one before.
		if step := (i + slicesPerStep/2) / slicesPerStep; step < t.steps {
			labels[i] = t.label(float64(step) * t.step)
		}
	}
	return charts.XAxisOption{Labels: labels, LabelCount: t.steps + 1, BoundaryGap: new(false), LabelFontStyle: labelFont}
}

// blank returns a series that is zero up to the end of a run, and missing after it.
func (t timeline) blank(end float64) []float64 {
	values := make([]float64, t.points())
	for i := range values {
		if float64(i)*t.slice() > end*(1+1e-9) {
			values[i] = charts.GetNullValue()
		}
	}
	return values
}

// means returns a value's mean over each slice. The point at the very end repeats the one before.
func (t timeline) means(points []results.Point, end float64, value func(results.Point) float64) []float64 {
	values, next, current := t.blank(end), 0, 0.0
	for i := range values {
		from, to := float64(i)*t.slice(), min(float64(i+1)*t.slice(), end)
		if values[i] != 0 {
			break
		}
		if to-from < t.slice()*1e-6 {
			values[i] = values[max(i-1, 0)]
			continue
		}
		area, at := 0.0, from
		for ; next < len(points) && points[next].At.Seconds() < to; next++ {
			change := max(points[next].At.Seconds(), at)
			area, at, current = area+current*(change-at), change, value(points[next])
		}
		values[i] = (area + current*(to-at)) / (to - from)
	}
	return values
}

// totals returns how many of the times, which are in order, come before the end of each slice.
func (t timeline) totals(times []time.Duration, end float64) []float64 {
	values, count := t.blank(end), 0
	for i := 0; i < len(values) && values[i] == 0; i++ {
		for count < len(times) && times[count].Seconds() < float64(i+1)*t.slice() {
			count++
		}
		values[i] = float64(count)
	}
	return values
}

// highest returns the greatest value that is not missing.
func highest(series ...[]float64) (top float64) {
	for _, values := range series {
		for _, value := range values {
			if value != charts.GetNullValue() {
				top = max(top, value)
			}
		}
	}
	return top
}
