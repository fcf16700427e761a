package results

import (
	"fmt"
	"io"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// The most rows that a terminal is given of one table, and lines of one explanation.
const (
	maxRows      = 40
	maxMinorRows = 15
)

// Headline says in a sentence how the run ended.
func (r *Report) Headline() string {
	counts := map[string]int{}
	for _, app := range r.Apps {
		counts[app.State]++
	}
	var parts []string
	for _, state := range append(heddlev1.Words[heddlev1.ApplicationState](), scenario.StateRejected) {
		if counts[state] > 0 {
			parts = append(parts, Number(float64(counts[state]))+" "+state)
		}
	}
	states := ""
	if len(parts) > 0 {
		states = ": " + strings.Join(parts, ", ")
	}
	return fmt.Sprintf("%s in %s of virtual time%s. %s preempted.",
		plural.Of(len(r.Apps), "application"), Duration(r.Seconds), states, plural.Of(r.Summary.Queues[0].Preempted, "container"))
}

// Lead gives the figures by which a schedule is judged. It is empty if nothing was accepted.
func (r *Report) Lead() string {
	root := r.Summary.Queues[0]
	if root.JobWaits.Count == 0 {
		return ""
	}
	lead := fmt.Sprintf("Applications waited %s on average (p95 %s), a slowdown of %s.", Duration(root.JobWaits.Mean), Duration(root.JobWaits.P95), Ratio(root.Slowdown))
	if name := r.Summary.Busiest(); name != "" {
		lead += fmt.Sprintf(" Useful work took %s of the %s, and %s of the work was lost.", Percent(root.Useful[name]), name, Percent(root.WorkLost))
	}
	return lead
}

// Print writes the report for a person to read.
func (r *Report) Print(w io.Writer) {
	fmt.Fprintln(w, r.Headline())
	if lead := r.Lead(); lead != "" {
		fmt.Fprintln(w, terminal.Line(lead))
	}
	for _, sentence := range r.Summary.Bottlenecks(maxMinorRows) {
		fmt.Fprintln(w, terminal.Line(sentence))
	}
	PrintNotes(w, r.Notes)
	r.Summary.QueueTable(maxRows).Print(w, "Over the whole run, by queue (waits are of whole applications)")
	r.Summary.CauseTable(maxRows).Print(w, "What they waited for")
	r.Summary.RecordedTable(maxRows).Print(w, "Waits in the trace, and here")
	r.Summary.DemandTable(maxRows).Print(w, "Demand: held plus waiting")
	r.Summary.UsageTable(maxRows).Print(w, "Used, and lost to preemption")
	if len(r.Summary.Users) > 1 {
		r.Summary.UserTable(maxMinorRows).Print(w, "By user, longest waits first")
	}
	r.Summary.TransferTable(maxMinorRows).Print(w, "Preemptions")
	r.MishapTable(maxMinorRows).Print(w, "Applications that did not succeed")
	if root := r.Queues[0]; root.Running+root.Pending > 0 && len(r.Queues) <= maxRows {
		fmt.Fprintln(w, "\nQueues at the end")
		report.QueueTree(w, r.Queues)
	}
	if len(r.Apps) > 0 && len(r.Apps) <= maxRows {
		fmt.Fprintln(w, "\nApplications at the end")
		report.AppTable(w, report.All(r.Apps, func(a App) report.App { return a.App }))
	}
	for _, e := range r.Explanations {
		fmt.Fprintf(w, "\nExplanation of %s\n", terminal.Line(e.App))
		for _, line := range e.Sentences() {
			fmt.Fprintln(w, " ", terminal.Line(line))
		}
	}
	if r.Expectations > 0 {
		fmt.Fprintf(w, "\n%s\n", r.Verdict())
	}
}

// Sentences returns the explanation at a length fit to read.
func (e Explanation) Sentences() []string {
	const most = 6
	switch {
	case len(e.Lines) == 0:
		return []string{"Nothing is waiting, and nothing was preempted."}
	case len(e.Lines) > most:
		return append(e.Lines[:most-1:most-1], fmt.Sprintf("%d more lines are in the JSON output.", len(e.Lines)-most+1))
	}
	return e.Lines
}

// Verdict says how many expectations were met.
func (r *Report) Verdict() string {
	return fmt.Sprintf("Met %d of %s.", r.Expectations-len(r.Unmet), plural.Of(r.Expectations, "expectation"))
}

// PrintNotes writes a line for each note.
func PrintNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "Note:", terminal.Line(note))
	}
}
