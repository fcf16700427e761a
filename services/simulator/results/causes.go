package results

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// What applications waited for.

// causeRerun is the part of a wait that went into attempts which were thrown away.
const causeRerun model.Cause = "rerun"

var allCauses = append(slices.Clone(model.Causes), causeRerun)

// longWait is the p95 from which a queue's wait gets a sentence.
const longWait = time.Minute

// split divides a job's wait by cause. The core has the time in which any of its containers was waiting, which
// is more where a short task waited beside a long one, and less where work was done twice.
func (j *job) split(wait time.Duration, pending model.WaitParts) (parts model.WaitParts) {
	total := pending.Total()
	switch {
	case total == wait:
		return pending.LongestFirst()
	case total < wait && j.redone:
		return pending.With(model.Hindrance{Cause: causeRerun}, wait-total).LongestFirst()
	case total == 0:
		return parts.With(model.Hindrance{Cause: model.CauseAfter}, wait)
	}
	for _, part := range pending.LongestFirst() {
		share := wait // the last takes what rounding has left
		if part.Time < total {
			share = min(time.Duration(float64(wait)*(float64(part.Time)/float64(total))), wait)
		}
		parts, wait, total = parts.With(part.Hindrance, share), wait-share, total-part.Time
	}
	return parts
}

// causes has the seconds of many applications' waits.
type causes map[model.Hindrance]float64

func (c causes) add(parts model.WaitParts) {
	for _, part := range parts {
		c[part.Hindrance] += part.Time.Seconds()
	}
}

func (c causes) parts() []report.WaitPart {
	parts := make([]report.WaitPart, 0, len(c))
	for hindrance, seconds := range c {
		parts = append(parts, waitPart(hindrance, round(seconds)))
	}
	slices.SortFunc(parts, func(a, b report.WaitPart) int {
		if a.Seconds != b.Seconds {
			return cmp.Compare(b.Seconds, a.Seconds)
		}
		return strings.Compare(describe(a), describe(b))
	})
	return parts
}

func waitPart(h model.Hindrance, seconds float64) report.WaitPart {
	return report.WaitPart{Cause: string(h.Cause), Queue: h.Queue, PerUser: h.PerUser, Seconds: seconds}
}

func describe(p report.WaitPart) string {
	if p.Cause == string(causeRerun) {
		return "work to be done again"
	}
	return model.Hindrance{Cause: model.Cause(p.Cause), Queue: p.Queue, PerUser: p.PerUser}.String()
}

func isLimit(p report.WaitPart) bool { return p.Queue != "" || p.PerUser }

// waitedFor returns the seconds that the applications waited for a cause, or for any if it is empty.
func (f Figures) waitedFor(cause model.Cause) (seconds float64) {
	for _, part := range f.Waited {
		if cause == "" || part.Cause == string(cause) {
			seconds += part.Seconds
		}
	}
	return seconds
}

// causeColumns split the mean wait.
func causeColumns() []Column {
	return report.All(allCauses, func(cause model.Cause) Column {
		mean := func(f Figures) float64 { return part(f.waitedFor(cause), float64(f.JobWaits.Count)) }
		return Column{"waited." + string(cause), "mean wait for " + string(cause), mean, Duration, 0}
	})
}

// CauseTable has each cause's part of each queue's wait.
func (s Summary) CauseTable(limit int) Table {
	met := slices.DeleteFunc(slices.Clone(allCauses), func(cause model.Cause) bool { return s.Queues[0].waitedFor(cause) == 0 })
	t := Table{Header: append([]string{"QUEUE", "ALL WAITS"}, report.All(met, func(c model.Cause) string { return strings.ToUpper(string(c)) })...)}
	for _, f := range s.Queues {
		if total := f.waitedFor(""); total > 0 {
			shares := report.All(met, func(cause model.Cause) string { return Percent(f.waitedFor(cause) / total) })
			t.Rows = append(t.Rows, append([]string{f.Name, Duration(total)}, shares...))
		}
	}
	return t.Cut(limit)
}

// Bottlenecks has a sentence for each leaf that waits long, the longest first, with the limit that binds it most.
func (s Summary) Bottlenecks(limit int) []string {
	var leaves []Figures
	for i, f := range s.Queues {
		leaf := i+1 == len(s.Queues) || !strings.HasPrefix(s.Queues[i+1].Name, f.Name+".")
		if leaf && f.JobWaits.P95 >= longWait.Seconds() && len(f.Waited) > 0 {
			leaves = append(leaves, f)
		}
	}
	slices.SortStableFunc(leaves, longestWait)
	sentences := report.All(leaves[:min(len(leaves), limit)], Figures.bottleneck)
	if len(leaves) > limit {
		sentences = append(sentences, fmt.Sprintf("The JSON output has the causes for %s with long waits.", plural.Of(len(leaves)-limit, "more queue")))
	}
	return sentences
}

func (f Figures) bottleneck() string {
	share := func(p report.WaitPart) string { return Percent(p.Seconds / f.waitedFor("")) }
	text := fmt.Sprintf("%s (wait p95 %s) waited most for %s: %s of the time.", f.Name, Duration(f.JobWaits.P95), describe(f.Waited[0]), share(f.Waited[0]))
	switch i := slices.IndexFunc(f.Waited, isLimit); {
	case i < 0:
		return text + " No limit held it back."
	case i > 0:
		return text + fmt.Sprintf(" The limit that binds most is %s: %s.", describe(f.Waited[i]), share(f.Waited[i]))
	}
	return text
}

// Bottlenecks has those of each run, which share the limit.
func (c *Comparison) Bottlenecks(limit int) (sentences []string) {
	for _, run := range c.Runs {
		for _, sentence := range run.Summary.Bottlenecks(max(limit/len(c.Runs), 1)) {
			sentences = append(sentences, run.Config+": "+sentence)
		}
	}
	return sentences
}
