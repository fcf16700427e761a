package page

import (
	"errors"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/internal/report"
)

// layer is a chart over time that takes a band of a plot.
type layer struct {
	chart       charts.LineChartOption
	y           axis
	top, height int
}

// stack paints layers so that their times line up, whatever the width of their labels.
func stack(layers []layer) func(*charts.Painter) error {
	return func(painter *charts.Painter) (err error) {
		widths, widest := make([]int, len(layers)), 0
		for i, l := range layers {
			for step := range l.y.steps + 1 {
				widths[i] = max(widths[i], painter.MeasureText(l.y.label(float64(step)*l.y.step), 0, labelFont).Width())
			}
			widest = max(widest, widths[i])
		}
		for i, l := range layers {
			l.chart.Padding.Left += widest - widths[i]
			band := charts.NewBox(0, l.top, painter.Width(), l.top+l.height)
			err = errors.Join(err, painter.Child(charts.PainterBoxOption(band)).LineChart(l.chart))
		}
		return err
	}
}

// area is a filled series. It is zero where it is missing, since it could not be filled across a gap.
func (p *plotter) area(entry legendEntry, values []float64, y axis) charts.LineChartOption {
	grounded := report.All(values, func(value float64) float64 {
		if value == charts.GetNullValue() {
			return 0
		}
		return value
	})
	chart := p.lines([]legendEntry{entry}, [][]float64{grounded}, y)
	chart.FillArea, chart.FillOpacity, chart.LineStrokeWidth = new(true), 255, 0.1
	return chart
}

// overlay is a line to draw over an area: one chart fills all of its series or none.
func (p *plotter) overlay(entry legendEntry, values []float64, y axis) charts.LineChartOption {
	chart := p.lines([]legendEntry{entry}, [][]float64{values}, y)
	chart.Theme = chart.Theme.WithBackgroundColor(charts.ColorTransparent).WithAxisSplitLineColor(charts.ColorTransparent)
	invisible := charts.ColorWhite.WithAlpha(1)
	chart.XAxis.LabelFontStyle.FontColor, chart.YAxis[0].LabelFontStyle.FontColor = invisible, invisible
	return chart
}
