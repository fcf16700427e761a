package page

import (
	"errors"
	"html/template"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// pageWidth is what the plots of one row share, in pixels.
const pageWidth = 1140

var (
	// palette stays apart for readers with common kinds of colour blindness.
	palette   = []string{"#2563b8", "#e08a00", "#149a74", "#c2508f", "#56b4e9", "#7a5195", "#a6761d", "#5b6675"}
	labelFont = charts.FontStyle{FontSize: 9, FontColor: charts.ColorFromHex("#5b6675")}
	padding   = charts.NewBox(4, 12, 16, 4)
	noLegend  = charts.LegendOption{Show: new(false)}
)

// plotRow is plots that share a legend.
type plotRow struct {
	Title   string
	Legend  []legendEntry
	Columns int
	Plots   []plot
}

type legendEntry struct{ Name, Color string }

type plot struct {
	Caption string
	SVG     template.HTML
}

// plotter draws the plots of one or more runs to the same scales, and keeps any error.
type plotter struct {
	*results.Comparison
	time timeline
	err  error
}

func newPlotter(c *results.Comparison) *plotter {
	longest := highest(report.All(c.Runs, func(v results.Variant) float64 { return v.Seconds }))
	return &plotter{Comparison: c, time: timeline{newAxis(longest, timeUnits, timeSteps)}}
}

func legendOf(names []string) []legendEntry {
	legend := make([]legendEntry, len(names))
	for i, name := range names {
		legend[i] = legendEntry{name, palette[i%len(palette)]}
	}
	return legend
}

func theme(legend []legendEntry) charts.ColorPalette {
	grey := charts.ColorFromHex("#c5cbd4")
	return charts.GetTheme(charts.ThemeLight).
		WithSeriesColors(report.All(legend, func(e legendEntry) charts.Color { return charts.ColorFromHex(e.Color) })).
		WithAxisSplitLineColor(charts.ColorFromHex("#e9ecf0")).WithXAxisColor(grey).WithYAxisColor(grey)
}

// lines returns a chart over time, with a series for each entry of the legend.
func (p *plotter) lines(legend []legendEntry, series [][]float64, y axis) charts.LineChartOption {
	chart := charts.NewLineChartOptionWithData(series)
	chart.Theme, chart.Padding, chart.Legend = theme(legend), padding, noLegend
	chart.XAxis, chart.YAxis = p.time.option(), []charts.YAxisOption{y.option()}
	chart.Symbol, chart.LineStrokeWidth = charts.Symbol{Shape: charts.SymbolNone}, 1.6
	return chart
}

// draw adds a plot to a row.
func (p *plotter) draw(row *plotRow, caption string, height int, paint func(*charts.Painter) error) {
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: pageWidth / row.Columns, Height: height})
	p.err = errors.Join(p.err, paint(painter))
	p.keep(row, caption, painter)
}

// keep adds what has been painted to a row.
func (p *plotter) keep(row *plotRow, caption string, painter *charts.Painter) {
	svg, err := painter.Bytes()
	p.err = errors.Join(p.err, err)
	row.Plots = append(row.Plots, plot{caption, template.HTML(svg)}) // the library escapes the text that it draws
}
