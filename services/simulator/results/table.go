package results

import (
	"cmp"
	"fmt"
	"io"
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

func (t Table) print(w io.Writer) {
	report.Table(w, t.Header, t.Rows)
	if t.Footer != "" {
		fmt.Fprintln(w, t.Footer)
	}
}

// cut keeps the first rows.
func (t Table) cut(limit int) Table {
	if len(t.Rows) > limit {
		t.Footer = fmt.Sprintf("The JSON output has %s.", plural.Of(len(t.Rows)-limit, "more row"))
		t.Rows = t.Rows[:limit]
	}
	return t
}

// QueueTable has the figures of the queues that had applications.
func (s Summary) QueueTable(limit int) Table {
	return s.table("QUEUE", slices.DeleteFunc(slices.Clone(s.Queues), func(f Figures) bool { return f.Apps == 0 })).cut(limit)
}

// UserTable has the users' figures, those who waited longest first.
func (s Summary) UserTable(limit int) Table {
	return s.table("USER", slices.SortedStableFunc(slices.Values(s.Users), longestWait)).cut(limit)
}

// longestWait orders queues or users by how long they waited, the longest first.
func longestWait(a, b Figures) int {
	return cmp.Or(cmp.Compare(b.Waits.P95, a.Waits.P95), cmp.Compare(b.Waits.Max, a.Waits.Max))
}

func (s Summary) table(kind string, rows []Figures) Table {
	// The percentiles say more than the mean, and two counts are worth their width only where there are some.
	columns := slices.DeleteFunc(Columns(s.Resources), func(c Column) bool {
		return c.Key == meanWait.Key || (c.Key == "rejectedApps" || c.Key == "waits.stillWaiting") && c.Value(s.Queues[0]) == 0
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
	}.cut(limit)
}

// MishapTable has a row for each reason why applications were rejected, failed or killed.
func (r *Report) MishapTable(limit int) Table {
	t := Table{Header: []string{"STATE", "APPS", "FIRST", "REASON"}}
	var firsts []report.App
	counts := map[[2]string]int{}
	for _, app := range r.Apps {
		if key := [2]string{app.State, app.Message}; app.Message != "" {
			if counts[key]++; counts[key] == 1 {
				firsts = append(firsts, app)
			}
		}
	}
	t.Rows = report.All(firsts, func(app report.App) []string {
		return []string{app.State, Number(float64(counts[[2]string{app.State, app.Message}])), app.Name, app.Message}
	})
	return t.cut(limit)
}
