package page

import (
	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

func (p *plotter) preemptionSection() section {
	s := section{Title: "Preemptions", Intro: "Containers lost so far, by the queues that lost the most."}
	losers := first(results.Leaves(p.Queues()), len(palette), func(f results.Figures) float64 { return float64(f.Preempted) })
	if len(losers) == 0 {
		return s
	}
	row := plotRow{Columns: min(len(p.Runs), 3), Legend: legendOf(report.All(losers, func(t results.Tenant) string { return t.Name }))}
	top := 5.0 // so that the steps are whole
	series := report.All(p.Runs, func(run results.Variant) [][]float64 {
		totals := report.All(losers, func(t results.Tenant) []float64 {
			return p.time.totals(run.Report.History.Preemptions[t.Name], run.Seconds)
		})
		top = max(top, highest(totals...))
		return totals
	})
	for i, run := range p.Runs {
		chart := p.lines(row.Legend, series[i], newAxis(top, plainUnits, valueSteps))
		p.draw(&row, run.Config, 220, func(painter *charts.Painter) error { return painter.LineChart(chart) })
	}
	s.Plots = []plotRow{row}
	return s
}
