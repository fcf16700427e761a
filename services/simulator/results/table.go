package results

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
)

// Table is rows of text for a terminal or a page. Its cells are not yet escaped.
type Table struct {
	Header []string
	Rows   [][]string
	// Effects marks the cells, by row and column, that show a change.
	Effects map[[2]int]Effect
	// Footer says what was left out, if anything.
	Footer string
}

// Print writes the table under a title, unless it has no rows.
func (t Table) Print(w io.Writer, title string) {
	if len(t.Rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n%s\n", title)
	report.Table(w, t.Header, t.Rows)
	if t.Footer != "" {
		fmt.Fprintln(w, t.Footer)
	}
}

// Cut keeps the first rows.
func (t Table) Cut(limit int) Table {
	if len(t.Rows) > limit {
		t.Footer = fmt.Sprintf("The JSON output has %s.", plural.Of(len(t.Rows)-limit, "more row"))
		t.Rows = t.Rows[:limit]
	}
	return t
}

// QueueTable has the figures of the queues that had applications.
func (s Summary) QueueTable(limit int) Table {
	return s.table("QUEUE", s.usedQueues()).Cut(limit)
}

func (s Summary) usedQueues() []Figures {
	return slices.DeleteFunc(slices.Clone(s.Queues), func(f Figures) bool { return f.Apps == 0 })
}

// RecordedTable sets the waits that a trace records beside the simulated ones.
func (s Summary) RecordedTable(limit int) Table {
	t := Table{Header: []string{"QUEUE", "MEAN RECORDED", "SIMULATED", "P50 RECORDED", "SIMULATED", "P95 RECORDED", "SIMULATED", "MAX RECORDED", "SIMULATED"}}
	for _, f := range s.Queues {
		if was, is := f.RecordedWaits, f.JobWaits; was.Count > 0 {
			waits := []float64{was.Mean, is.Mean, was.P50, is.P50, was.P95, is.P95, was.Max, is.Max}
			t.Rows = append(t.Rows, append([]string{f.Name}, report.All(waits, Duration)...))
		}
	}
	return t.Cut(limit)
}

// DemandTable has each queue's demand for each resource that was asked for.
func (s Summary) DemandTable(limit int) Table {
	t, names := Table{Header: []string{"QUEUE"}}, slices.Sorted(maps.Keys(s.Queues[0].Demand))
	for _, name := range names {
		t.Header = append(t.Header, strings.ToUpper(name)+" MEAN", "P95", "PEAK")
	}
	for _, f := range s.usedQueues() {
		row := []string{f.Name}
		for _, name := range names {
			d := f.Demand[name]
			row = append(row, Amount(name, d.Mean), Amount(name, d.P95), Amount(name, d.Peak))
		}
		if len(f.Demand) > 0 {
			t.Rows = append(t.Rows, row)
		}
	}
	return t.Cut(limit)
}

// UsageTable has what each queue held over the run, and the part of that which preemption threw away.
func (s Summary) UsageTable(limit int) Table {
	t := Table{Header: append([]string{"QUEUE"}, report.UsageHeader(s.Resources)...)}
	for _, f := range s.usedQueues() {
		t.Rows = append(t.Rows, append([]string{f.Name}, report.UsageCells(s.Resources, f.Used, f.Lost)...))
	}
	return t.Cut(limit)
}

// UserTable has the users' figures, those who waited longest first.
func (s Summary) UserTable(limit int) Table {
	return s.table("USER", slices.SortedStableFunc(slices.Values(s.Users), longestWait)).Cut(limit)
}

// longestWait orders queues or users by how long they waited, the longest first.
func longestWait(a, b Figures) int {
	return cmp.Or(cmp.Compare(b.JobWaits.P95, a.JobWaits.P95), cmp.Compare(b.JobWaits.Max, a.JobWaits.Max))
}

func (s Summary) table(kind string, rows []Figures) Table {
	// Some figures are worth their width only where there are any.
	columns := slices.DeleteFunc(titled(Columns(s.Resources)), func(c Column) bool {
		return (c.Key == rejectedApps.Key || c.Key == stillWaiting.Key || c.Key == belowShare.Key) &&
			!slices.ContainsFunc(rows, func(f Figures) bool { return c.Value(f) > 0 })
	})
	return Table{
		Header: append([]string{kind}, report.All(columns, func(c Column) string { return strings.ToUpper(c.Title) })...),
		Rows: report.All(rows, func(f Figures) []string {
			return append([]string{f.Name}, report.All(columns, func(c Column) string { return c.Format(c.Value(f)) })...)
		}),
	}
}

// TransferTable says who lost containers to whom.
func (s Summary) TransferTable(limit int) Table {
	return Table{
		Header: []string{"TAKEN FROM", "FOR", "REASON", "CONTAINERS"},
		Rows: report.All(s.Transfers, func(t Transfer) []string {
			return []string{t.From, cmp.Or(t.To, "-"), t.Reason, Number(float64(t.Containers))}
		}),
	}.Cut(limit)
}

// MishapTable has a row for each reason why applications were rejected, failed or killed.
func (r *Report) MishapTable(limit int) Table {
	t := Table{Header: []string{"STATE", "APPS", "FIRST", "REASON"}}
	var firsts []report.App
	counts := map[[2]string]int{}
	for _, app := range r.Apps {
		if key := [2]string{app.State, app.Message}; app.Message != "" {
			if counts[key]++; counts[key] == 1 {
				firsts = append(firsts, app.App)
			}
		}
	}
	t.Rows = report.All(firsts, func(app report.App) []string {
		return []string{app.State, Number(float64(counts[[2]string{app.State, app.Message}])), app.Name, app.Message}
	})
	return t.Cut(limit)
}
