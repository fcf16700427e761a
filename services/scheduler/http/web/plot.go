package web

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/internal/report"
)

const (
	// ticks divide the time axis, and each has the same number of points.
	ticks, pointsPerTick = 5, 30
	points               = ticks*pointsPerTick + 1
)

var (
	ranges = []string{"5m", "15m", "60m"}
	// colours can be read on both themes. They are the classes line-0... in style.css, for the legend.
	colours = []string{"#3b82f6", "#e08a00", "#10a37f", "#d1609f", "#8b6fe0", "#7d8896"}
)

// plot is what a page says around the picture.
type plot struct {
	Range  string
	Ranges []string
	// Stamp changes with each sample, so that the browser fetches the picture again.
	Stamp string
	Lines []line
}

// line is a resource and its latest utilization.
type line struct {
	Name    string
	Percent int
}

func (h *History) describe(chosen string) plot {
	p := plot{Range: ranges[max(slices.Index(ranges, chosen), 0)], Ranges: ranges}
	samples := h.recent()
	if len(samples) == 0 {
		return p
	}
	last := samples[len(samples)-1]
	p.Stamp = strconv.FormatInt(last.at.Unix(), 10)
	for _, name := range slices.Sorted(maps.Keys(last.percent)) {
		p.Lines = append(p.Lines, line{name, int(math.Round(last.percent[name]))})
	}
	p.Lines = p.Lines[:min(len(p.Lines), len(colours))]
	return p
}

// means returns a resource's mean utilization around each point, up to the last sample. A point with no sample is missing.
func means(samples []sample, name string, length time.Duration) []float64 {
	sums, counts := make([]float64, points), make([]float64, points)
	for _, s := range samples {
		back := samples[len(samples)-1].at.Sub(s.at).Seconds() / length.Seconds() * (points - 1)
		if percent, ok := s.percent[name]; ok && back <= points-1 {
			i := points - 1 - int(math.Round(back))
			sums[i], counts[i] = sums[i]+min(percent, 100), counts[i]+1
		}
	}
	for i := range sums {
		if sums[i] /= counts[i]; counts[i] == 0 {
			sums[i] = charts.GetNullValue()
		}
	}
	return sums
}

// plot serves the picture. It is a document of its own because the library styles
// its shapes inline, which the pages forbid.
func (h *History) plot(w http.ResponseWriter, r *http.Request) {
	svg, err := h.draw(h.describe(r.FormValue("range")))
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "image/svg+xml")
	_, _ = w.Write(svg) // the browser has gone
}

func (h *History) draw(p plot) ([]byte, error) {
	length, err := time.ParseDuration(p.Range)
	if err != nil {
		return nil, err
	}
	samples := h.recent()
	series := report.All(p.Lines, func(l line) []float64 { return means(samples, l.Name, length) })
	if len(series) == 0 {
		series = append(series, means(nil, "", length))
	}
	labels := make([]string, points)
	for i := range labels {
		labels[i] = "now"
		if back := ticks - int(math.Round(float64(i)/pointsPerTick)); back > 0 {
			labels[i] = strconv.Itoa(back*int(length.Minutes())/ticks) + " min ago"
		}
	}
	grey := charts.ColorFromHex("#7d8896")
	font := charts.FontStyle{FontSize: 9, FontColor: grey}
	chart := charts.NewLineChartOptionWithData(series)
	chart.Theme = charts.GetTheme(charts.ThemeLight).WithBackgroundColor(charts.ColorTransparent).
		WithSeriesColors(report.All(colours, charts.ColorFromHex)).
		WithAxisSplitLineColor(grey.WithAlpha(50)).WithXAxisColor(grey.WithAlpha(110)).WithYAxisColor(grey.WithAlpha(110))
	chart.Padding, chart.Legend = charts.NewBox(2, 10, 4, 0), charts.LegendOption{Show: new(false)}
	chart.Symbol, chart.LineStrokeWidth = charts.Symbol{Shape: charts.SymbolNone}, 2
	chart.XAxis = charts.XAxisOption{Labels: labels, LabelCount: ticks + 1, BoundaryGap: new(false), LabelFontStyle: font}
	chart.YAxis = []charts.YAxisOption{{
		Min: new(0.0), Max: new(100.0), LabelCount: 3, LabelFontStyle: font,
		ValueFormatter: func(percent float64) string { return strconv.Itoa(int(percent)) + "%" },
	}}
	painter := charts.NewPainter(charts.PainterOptions{OutputFormat: charts.ChartOutputSVG, Width: 1200, Height: 150})
	if err := painter.LineChart(chart); err != nil {
		return nil, err
	}
	return painter.Bytes()
}
