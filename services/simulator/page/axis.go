package page

import (
	"math"
	"slices"
	"strconv"

	"github.com/go-analyze/charts"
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
