package page

import (
	"slices"

	"github.com/go-analyze/charts"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// maxBars bounds the queues or users in a plot of waits.
const maxBars = 8

// bar is one of the figures that a plot shows for every tenant.
type bar func(results.Tenant) float64

func (p *plotter) waitSection() section {
	s := section{Title: "Waits", Intro: "The queues and users that wait longest. What is still waiting at the end counts with its wait so far."}
	row := plotRow{
		Legend: []legendEntry{{"median", "#a9c6ea"}, {"95th percentile", "#5b92d4"}, {"99th percentile", "#1b4a8c"}},
	}
	bars, prefix := []bar{
		func(t results.Tenant) float64 { return t.Runs[0].JobWaits.P50 },
		func(t results.Tenant) float64 { return t.Runs[0].JobWaits.P95 },
		func(t results.Tenant) float64 { return t.Runs[0].JobWaits.P99 },
	}, "By "
	score := func(f results.Figures) float64 { return f.JobWaits.P99 }
	if len(p.Runs) > 1 {
		row.Legend, bars, prefix = legendOf(p.Configs()), nil, "Mean wait by "
		score = func(f results.Figures) float64 { return f.JobWaits.Mean }
		for run := range p.Runs {
			bars = append(bars, func(t results.Tenant) float64 { return t.Runs[run].JobWaits.Mean })
		}
	}
	users := p.Users()
	row.Columns = max(min(len(users), 2), 1)
	p.drawWaits(&row, prefix+"queue", first(results.Leaves(p.Queues()), maxBars, score), bars)
	if len(users) > 1 {
		p.drawWaits(&row, prefix+"user", first(users, maxBars, score), bars)
	}
	if len(row.Plots) > 0 {
		s.Plots = []plotRow{row}
	}
	return s
}

func (p *plotter) drawWaits(row *plotRow, caption string, tenants []results.Tenant, bars []bar) {
	if len(tenants) == 0 {
		return
	}
	slices.Reverse(tenants) // they are drawn from the bottom up
	series := report.All(bars, func(value bar) []float64 { return report.All(tenants, value) })
	chart := charts.NewBarChartOptionWithData(series)
	chart.Horizontal, chart.Theme, chart.Padding, chart.Legend = true, theme(row.Legend), padding, noLegend
	chart.BarMargin = new(0.02)
	chart.ValueAxis = []charts.ValueAxisOption{newAxis(highest(series...)*1.12, timeUnits, valueSteps).option()}
	chart.CategoryAxis = charts.CategoryAxisOption{
		Labels:     report.All(tenants, func(t results.Tenant) string { return text.Snip(t.Name, 32, "…") + "  " }),
		LabelCount: len(tenants), LabelFontStyle: labelFont,
	}
	for i := range chart.SeriesList {
		chart.SeriesList[i].Label = charts.SeriesLabel{Show: new(true), ValueFormatter: results.Duration, FontStyle: labelFont.WithSize(8)}
	}
	p.draw(row, caption, 50+len(tenants)*(14*len(bars)+12), func(painter *charts.Painter) error { return painter.BarChart(chart) })
}
