package page

import (
	"io"
	"slices"

	"github.com/go-analyze/charts"

	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/sizing"
)

// Size writes the report of a search for the fewest nodes.
func Size(w io.Writer, title string, r *sizing.Result) error {
	doc := document{Kind: "Size", Title: title, Leads: []string{r.Headline()}, Notes: r.Notes}
	p := &plotter{}
	doc.Sections = []section{
		{
			Title: "Wait against size", Intro: "The p95 wait on each size that was run. The sizes are not evenly spaced.",
			Plots: []plotRow{p.sizePlot(r)}, Tables: []table{{"", r.TrialTable(), 2}},
		},
		{Title: r.Caption(), Intro: figuresIntro, Tables: []table{
			{"", r.Summary.QueueTable(maxRows), 1},
			{"Demand: held plus waiting", r.Summary.DemandTable(maxRows), 1},
			{"Guarantees in proportion to demand", r.GuaranteeTable(maxRows), 1},
		}},
	}
	return doc.write(w, p.err)
}

func (p *plotter) sizePlot(r *sizing.Result) plotRow {
	row := plotRow{Columns: 1, Legend: []legendEntry{{"wait p95", held.Color}, {"target", ceiling.Color}}}
	trials := slices.DeleteFunc(slices.Clone(r.Trials), func(t sizing.Trial) bool { return t.Figures == nil })
	var sizes []string
	var waits, target []float64
	for _, t := range trials {
		sizes, target = append(sizes, results.Number(float64(t.Nodes))), append(target, r.WaitP95)
		waits = append(waits, t.WaitP95)
	}
	label := charts.SeriesLabel{Show: new(true), ValueFormatter: results.Duration, FontStyle: labelFont}
	chart := charts.ChartOption{
		Theme: theme(row.Legend), Padding: padding, Legend: noLegend, Symbol: charts.Symbol{Shape: charts.SymbolNone},
		XAxis: charts.XAxisOption{Labels: sizes, LabelCount: len(sizes), LabelFontStyle: labelFont, Title: "nodes", TitleFontStyle: labelFont},
		YAxis: []charts.YAxisOption{newAxis(1.1*highest(waits, target), timeUnits, valueSteps).option()},
		SeriesList: charts.GenericSeriesList{
			{Type: charts.ChartTypeBar, Values: waits, Label: label},
			{Type: charts.ChartTypeLine, Values: target},
		},
		OutputFormat: charts.ChartOutputSVG, Width: pageWidth, Height: 320,
	}
	painter, err := charts.Render(chart)
	if p.err = err; err == nil {
		p.keep(&row, "", painter)
	}
	return row
}
