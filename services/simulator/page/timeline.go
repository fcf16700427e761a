package page

import (
	"time"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/services/simulator/results"
)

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
