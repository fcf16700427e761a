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

// Print writes the report for a person to read.
func (r *Report) Print(w io.Writer) {
	fmt.Fprintln(w, r.Headline())
	printNotes(w, r.Notes)
	printSection(w, "Over the whole run, by queue (resources: mean part of the cluster held)", r.Summary.QueueTable(maxRows))
	if len(r.Summary.Users) > 1 {
		printSection(w, "By user, longest waits first", r.Summary.UserTable(maxMinorRows))
	}
	printSection(w, "Preemptions", r.Summary.TransferTable(maxMinorRows))
	printSection(w, "Applications that did not succeed", r.MishapTable(maxMinorRows))
	if root := r.Queues[0]; root.Running+root.Pending > 0 && len(r.Queues) <= maxRows {
		fmt.Fprintln(w, "\nQueues at the end")
		report.QueueTree(w, r.Queues)
	}
	if len(r.Apps) > 0 && len(r.Apps) <= maxRows {
		fmt.Fprintln(w, "\nApplications at the end")
		report.AppTable(w, r.Apps)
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

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "Note:", terminal.Line(note))
	}
}

func printSection(w io.Writer, title string, t Table) {
	if len(t.Rows) > 0 {
		fmt.Fprintf(w, "\n%s\n", title)
		t.print(w)
	}
}
