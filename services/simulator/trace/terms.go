package trace

import (
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// terms are the columns of a CSV of jobs that say where and how a job runs.
type terms struct {
	priority, checkpoint, pool, selector, within column
	// known has the details that have been read, by their cells, as few differ.
	known map[[5]string]*detail
}

func findTerms(h *header) terms {
	return terms{h.find("priority"), h.find("checkpoint"), h.find("pool"), h.find("nodeSelector"), h.find("within"), map[[5]string]*detail{}}
}

// detail returns nil for a row that states none of them.
func (c terms) detail(r *row) *detail {
	cells := [5]string{r.text(c.priority), r.text(c.checkpoint), r.text(c.pool), r.text(c.selector), r.text(c.within)}
	if d := c.known[cells]; d != nil || cells == [5]string{} {
		return d
	}
	d := &detail{pool: strings.Clone(r.name(c.pool)), within: strings.Clone(r.name(c.within)), checkpoint: max(r.span(c.checkpoint, maxRun), 0)}
	if text := r.text(c.priority); text != "" {
		d.priority = new(int32(r.whole(c.priority.title, text, math.MinInt32, math.MaxInt32)))
	}
	if text := strings.Clone(r.name(c.selector)); text != "" {
		var err error
		if d.selector, err = url.ParseQuery(text); err != nil || strings.Count(text, "=") != strings.Count(text, "&")+1 {
			r.failf("%s is %.40q, which is not a selector such as zone=a&zone=b&disk=ssd", c.selector.title, text)
		}
	}
	if len(c.known) < maxKnown {
		c.known[cells] = d
	}
	return d
}

// OwnNodes returns the trace's nodes or, failing those, ones that its peak demand fills. Those of a CSV of jobs
// have no pools and no labels, so its jobs are first freed to run on any of them.
func (t *Trace) OwnNodes() []scenario.Node {
	if len(t.Nodes) == 0 {
		t.nodesForPeak()
	}
	bound := func(j Job) bool {
		return j.detail != nil && (j.detail.pool != "" || j.detail.selector != nil || j.detail.within != "")
	}
	if t.Format != JobList || !slices.ContainsFunc(t.Jobs, bound) {
		return t.Nodes
	}
	for _, job := range t.Jobs {
		if d := job.detail; d != nil {
			d.pool, d.selector, d.within = config.DefaultPool, nil, ""
		}
	}
	t.notef("The jobs' pools and node labels had no effect; --nodes gives nodes that have them.")
	return t.Nodes
}
