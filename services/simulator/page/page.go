// Package page writes results as one HTML file that needs nothing else: it has
// no script, and its plots are inline SVG.
package page

import (
	_ "embed"
	"html/template"
	"io"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// maxRows bounds a table.
const maxRows = 200

// maxLeads bounds the sentences on queues that wait long.
const maxLeads = 8

//go:embed page.html
var source string

type document struct {
	Kind, Title string
	Leads       []string
	Tiles       []tile
	Unmet       []string
	Notes       []string
	Sections    []section
}

type tile struct{ Value, Label string }

type section struct {
	Title, Intro string
	Plots        []plotRow
	Tables       []table
	Explanations []results.Explanation
}

type table struct {
	Title string
	results.Table
	// Words is the number of columns, from the left, that hold no numbers.
	Words int
}

// Effect returns the mark of a cell.
func (t table) Effect(row, column int) results.Effect { return t.Effects[[2]int{row, column}] }

// Simulation writes the report of one run, which must have its history.
func Simulation(w io.Writer, title string, r *results.Report) error {
	root := r.Summary.Queues[0]
	doc := document{Kind: "Simulation", Title: title, Leads: []string{r.Headline()}, Notes: r.Notes, Unmet: r.Unmet}
	doc.Leads = append(doc.Leads, r.Summary.Bottlenecks(maxLeads)...)
	if r.Expectations > 0 {
		doc.Leads = append(doc.Leads, r.Verdict())
	}
	doc.Tiles = []tile{
		{results.Duration(root.JobWaits.Mean), "mean wait"},
		{results.Duration(root.JobWaits.P95), "wait p95"},
		{results.Ratio(root.Slowdown), "slowdown"},
	}
	for _, name := range r.Summary.Resources[:min(len(r.Summary.Resources), maxResources)] {
		doc.Tiles = append(doc.Tiles, tile{results.Percent(root.Useful[name]), name + " put to use"})
	}
	doc.Tiles = append(doc.Tiles, tile{results.Percent(root.WorkLost), "work lost"})
	p := newPlotter(results.Compare([]string{""}, []*results.Report{r}))
	preemptions := p.preemptionSection()
	preemptions.Tables = []table{{"Who took from whom", r.Summary.TransferTable(maxRows), 3}}
	doc.Sections = []section{
		{Title: "Queues", Intro: figuresIntro, Tables: []table{
			{"", r.Summary.QueueTable(maxRows), 1},
			{"What they waited for", r.Summary.CauseTable(maxRows), 1},
			{"Waits in the trace, and here", r.Summary.RecordedTable(maxRows), 1},
			{"Demand: held plus waiting", r.Summary.DemandTable(maxRows), 1},
			{"Used, and lost to preemption", r.Summary.UsageTable(maxRows), 1},
		}},
		p.usageSection(), p.waitSection(), preemptions,
		{Title: "Users", Intro: "Across all queues, the longest waits first.", Tables: []table{{"", r.Summary.UserTable(maxRows / 2), 1}}},
		{Title: "At the end", Tables: []table{{"Applications that did not succeed", r.MishapTable(maxRows), 4}}, Explanations: r.Explanations},
	}
	return doc.write(w, p.err)
}

const figuresIntro = `An application's wait is how much longer it took than it would have with room for all that it asked. ` +
	`“Useful” is the mean part of the whole cluster held for work that was kept. ` +
	`“Work lost” is what preemption threw away, as a part of that. ` +
	`“Below guarantee” is the time spent asking for more while holding less than the guarantee.`

// Comparison writes the report of several runs, which must have their histories.
func Comparison(w io.Writer, title string, c *results.Comparison) error {
	doc := document{Kind: "Comparison", Title: title, Leads: append(c.Findings(), c.Bottlenecks(maxLeads)...), Notes: c.Notes()}
	runs := table{Words: 2, Table: results.Table{Header: []string{"CONFIGURATION", "OUTCOME"}}}
	runs.Rows = report.All(c.Runs, func(v results.Variant) []string { return []string{v.Config, v.Report.Headline()} })
	p := newPlotter(c)
	preemptions, end := p.preemptionSection(), section{Title: "At the end"}
	waits := p.waitSection()
	for _, run := range c.Runs {
		waits.Tables = append(waits.Tables, table{"What they waited for under " + run.Config, run.Summary.CauseTable(maxRows), 1})
		preemptions.Tables = append(preemptions.Tables, table{"Who took from whom under " + run.Config, run.Summary.TransferTable(maxRows), 3})
		end.Tables = append(end.Tables, table{"Applications that did not succeed under " + run.Config, run.Report.MishapTable(maxRows), 4})
	}
	doc.Sections = []section{
		{Title: "Runs", Tables: []table{runs}},
		waits,
		{
			Title: "What changes for queues", Intro: "Only the figures that differ from " + c.Runs[0].Config + ". " + figuresIntro,
			Tables: []table{{"", c.QueueTable(maxRows), 2}},
		},
		p.usageSection(), preemptions,
		{Title: "What changes for users", Intro: "The most affected first.", Tables: []table{{"", c.UserTable(maxRows / 2), 2}}},
		end,
	}
	return doc.write(w, p.err)
}

// Empty reports whether the section has nothing to show.
func (s section) Empty() bool {
	rows := 0
	for _, t := range s.Tables {
		rows += len(t.Rows)
	}
	return rows+len(s.Plots)+len(s.Explanations) == 0
}

func (d document) write(w io.Writer, plotErr error) error {
	if plotErr != nil {
		return plotErr
	}
	page, err := template.New("page").Parse(source)
	if err != nil {
		return err
	}
	return page.Execute(w, d)
}
