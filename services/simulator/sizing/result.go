package sizing

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// maxRows bounds a table in a terminal.
const maxRows = 40

// Result is what a search found.
type Result struct {
	// Nodes is nil if no size meets the target. Reason then says why, and Cause is its word, as in waitingFor.
	Nodes  *int        `json:"nodes"`
	Reason string      `json:"reason,omitempty"`
	Cause  model.Cause `json:"cause,omitempty"`
	// WaitP95 and Queues are the target.
	WaitP95 float64  `json:"waitP95"`
	Queues  []string `json:"queues"`
	// Trials has every size that was tried, the smallest first.
	Trials []Trial `json:"trials"`
	// Summary is that of the answer or, if there is none, of the largest size. Guarantees follow from its demand.
	Summary    results.Summary `json:"summary"`
	Guarantees []Guarantee     `json:"guarantees"`
	Notes      []string        `json:"notes"`
	// Suggested is the configuration with Guarantees in place of its own.
	Suggested *config.Config `json:"-"`
}

func (f *searcher) result(ctx context.Context) (r *Result, err error) {
	r = &Result{WaitP95: f.WaitP95.Seconds(), Queues: f.Queues, Trials: f.trials}
	chosen := f.trials[len(f.trials)-1]
	if best := f.best(); best >= 0 {
		chosen = f.trials[best]
		r.Nodes = &chosen.Nodes
	} else if r.Cause, r.Reason, err = f.obstacle(ctx, chosen); err != nil {
		return nil, err
	}
	r.Summary, r.Notes = chosen.summary, chosen.notes
	if rejected := r.Summary.Queues[0].RejectedApps; rejected > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("The configuration rejects %s, whose work is not counted; simulate says why.", plural.Of(rejected, "application")))
	}
	r.Suggested, r.Guarantees, err = suggestGuarantees(chosen.scenario, r.Summary)
	return r, err
}

// obstacle finds what makes work wait on the largest cluster, by running it again to the middle of its longest wait.
func (f *searcher) obstacle(ctx context.Context, t Trial) (model.Cause, string, error) {
	moment, s := t.worst.Worst, *t.scenario
	s.Until = &moment.At
	name := plural.Of(t.Nodes, "node")
	reports, err := f.runAll(ctx, []string{name}, []*scenario.Scenario{&s}, results.Options{Explain: []string{moment.App}})
	if err != nil {
		return "", "", err
	}
	reason := fmt.Sprintf("Even with %s, %s", name, cmp.Or(t.Problem, fmt.Sprintf("the p95 wait in %s is %s", t.worst.Name, results.Duration(t.WaitP95))))
	r := reports[0]
	app := slices.IndexFunc(r.Apps, func(app results.App) bool { return app.Name == moment.App })
	explained := slices.IndexFunc(r.Explanations, func(e results.Explanation) bool { return e.App == moment.App })
	if explained >= 0 {
		for _, wait := range r.Explanations[explained].Waits {
			if string(wait.Cause) == r.Apps[app].WaitingFor {
				return wait.Cause, fmt.Sprintf("%s. %s waits longest, for %s: %s", reason, moment.App, wait.Cause, wait.Text), nil
			}
		}
	}
	return "", fmt.Sprintf("%s. %s is delayed most, by attempts that start over and not by a lack of room.", reason, moment.App), nil
}

// Headline gives the answer in a sentence or two.
func (r *Result) Headline() string {
	target := "a p95 wait of at most " + results.Duration(r.WaitP95)
	if !slices.Equal(r.Queues, []string{config.RootName}) {
		target += " in " + and(r.Queues)
	}
	if r.Nodes == nil {
		return fmt.Sprintf("No number of nodes gives %s. %s", target, r.Reason)
	}
	return fmt.Sprintf("For %s, the workload needs %s.", target, plural.Of(*r.Nodes, "node"))
}

// TrialTable has a row for each size that was tried.
func (r *Result) TrialTable() results.Table {
	return results.Table{
		Header: []string{"NODES", "TARGET", "WAIT P95", "MEAN WAIT", "BUSY", "WORK LOST"},
		Rows: report.All(r.Trials, func(t Trial) []string {
			row := []string{results.Number(float64(t.Nodes)), cmp.Or(t.Problem, "missed"), "-", "-", "-", "-"}
			if t.Met {
				row[1] = "met"
			}
			if t.Figures != nil {
				row = append(row[:2], results.Duration(t.WaitP95), results.Duration(t.WaitMean), results.Percent(t.Utilization), results.Percent(t.WorkLost))
			}
			return row
		}),
	}
}

// GuaranteeTable has the suggested guarantees.
func (r *Result) GuaranteeTable(limit int) results.Table {
	return results.Table{
		Header: []string{"QUEUE", "OF ITS PARENT"},
		Rows:   report.All(r.Guarantees, func(g Guarantee) []string { return []string{g.Queue, fmt.Sprint(g.Percent, "%")} }),
	}.Cut(limit)
}

// Print writes the result for a person to read.
func (r *Result) Print(w io.Writer) {
	fmt.Fprintln(w, terminal.Line(r.Headline()))
	results.PrintNotes(w, r.Notes)
	r.TrialTable().Print(w, "Sizes tried")
	r.Summary.QueueTable(maxRows).Print(w, r.Caption()+", by queue")
	r.Summary.DemandTable(maxRows).Print(w, "Demand: held plus waiting")
	if len(r.Guarantees) > 1 {
		r.GuaranteeTable(maxRows).Print(w, "Guarantees in proportion to demand (--guarantees writes them as a configuration)")
	}
}

// Caption names the size that Summary describes.
func (r *Result) Caption() string {
	nodes := cmp.Or(r.Nodes, &r.Trials[len(r.Trials)-1].Nodes)
	return "With " + plural.Of(*nodes, "node")
}

// and lists words as a sentence does.
func and(words []string) string {
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
