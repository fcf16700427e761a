package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// maxTallies bounds the memory that dynamic queues can take while nobody scrapes.
const maxTallies = model.MaxQueues

var waitBuckets = []float64{.001, .01, .1, .5, 1, 5, 15, 30, 60, 120, 300, 900, 3600, 4 * 3600}

// activity counts what the writer does. Every child of a vector that an event
// can touch often is looked up beforehand.
type activity struct {
	wait, step, commit      prometheus.Histogram
	ended                   map[model.Outcome]prometheus.Counter
	warned, observed        map[model.Reason]prometheus.Counter
	reprieved, nodesRemoved prometheus.Counter
	lostSeconds             prometheus.Counter
	lostResourceSeconds     *prometheus.CounterVec

	mu      sync.Mutex
	tallies map[string]*tally
}

// tally is one leaf's counters.
type tally struct {
	starts, preempted uint64
	waited, lost      float64
	// fresh is set from a change until the next scrape, whose list of queues may be older than it.
	fresh bool
}

func newActivity(auto promauto.Factory) *activity {
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return auto.NewHistogram(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets})
	}
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	reasons := heddlev1.Words[heddlev1.PreemptionReason]()
	outcomes := []string{"finished", "failed", "preempted", "killed", "node-lost", "timed-out"}
	return &activity{
		wait:   histogram("heddle_container_wait_seconds", "How long each placed container's request had waited.", waitBuckets),
		step:   histogram("heddle_decision_duration_seconds", "How long each batch of commands and decisions took.", latencyBuckets),
		commit: histogram("heddle_journal_commit_duration_seconds", "How long sampled changes took to become durable.", latencyBuckets),

		ended:     children[model.Outcome](counter("heddle_containers_ended_total", "Containers that have ended.", "outcome"), outcomes),
		warned:    children[model.Reason](counter("heddle_preemptions_total", "Containers that were warned to yield.", "reason"), reasons),
		observed:  children[model.Reason](counter("heddle_observed_preemptions_total", "Containers that observeOnly spared a warning.", "reason"), reasons),
		reprieved: counter("heddle_reprieves_total", "Warnings that were withdrawn.").WithLabelValues(),

		nodesRemoved: counter("heddle_nodes_removed_total", "Nodes that have left or timed out.").WithLabelValues(),
		lostSeconds:  counter("heddle_work_lost_seconds_total", "How long preempted containers had run since their start or last checkpoint.").WithLabelValues(),
		lostResourceSeconds: counter("heddle_work_lost_resource_seconds_total",
			"What preempted containers held, in cores, devices or bytes, times how long they had run.", "resource"),
		tallies: map[string]*tally{},
	}
}

// children also makes each series exist at zero, so that its first rise is seen.
func children[Word ~string](vector *prometheus.CounterVec, words []string) map[Word]prometheus.Counter {
	counters := make(map[Word]prometheus.Counter, len(words))
	for _, word := range words {
		counters[Word(word)] = vector.WithLabelValues(word)
	}
	return counters
}

// Step implements the scheduler's Observer.
func (a *activity) Step(took time.Duration) { a.step.Observe(took.Seconds()) }

// Commit implements the scheduler's Observer.
func (a *activity) Commit(took time.Duration) { a.commit.Observe(took.Seconds()) }

// Events implements the scheduler's Observer.
func (a *activity) Events(events []model.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for i := range events {
		switch e := &events[i]; e.Type {
		case model.EventAllocate:
			a.wait.Observe(e.Waited.Seconds())
			t := a.tallyOf(e.Container.Queue)
			t.starts, t.waited = t.starts+1, t.waited+e.Waited.Seconds()
		case model.EventRelease:
			count(a.ended, e.Outcome)
			if e.Outcome == model.OutcomePreempted {
				a.lose(e.Container, e.At)
			}
		case model.EventPreempt:
			count(a.warned, e.Container.Warning.Reason)
		case model.EventObserve:
			count(a.observed, e.Container.Warning.Reason)
		case model.EventReprieve:
			a.reprieved.Inc()
		case model.EventNodeRemoved:
			a.nodesRemoved.Inc()
		}
	}
}

// count leaves out a word that it does not know, such as one that a newer agent reports.
func count[Word comparable](counters map[Word]prometheus.Counter, word Word) {
	if counter := counters[word]; counter != nil {
		counter.Inc()
	}
}

func (a *activity) lose(c *model.Container, at model.Time) {
	unsaved := max(at.Sub(c.Started), 0)
	if c.Checkpoint > 0 {
		unsaved %= c.Checkpoint
	}
	ran := unsaved.Seconds()
	t := a.tallyOf(c.Queue)
	t.preempted, t.lost = t.preempted+1, t.lost+ran
	a.lostSeconds.Add(ran)
	for _, held := range c.Resources {
		a.lostResourceSeconds.WithLabelValues(held.Name).Add(resource.Whole(held.Name, held.Value) * ran)
	}
}

func (a *activity) tallyOf(queue string) *tally {
	t := a.tallies[queue]
	if t == nil {
		if t = new(tally); len(a.tallies) < maxTallies {
			a.tallies[queue] = t
		}
	}
	t.fresh = true
	return t
}

// settle returns the tallies of the queues that exist, and forgets the others.
func (a *activity) settle(queues []*heddlev1.Queue) map[string]tally {
	kept := make(map[string]tally, len(queues))
	for _, q := range queues {
		kept[q.Path] = tally{}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for path, t := range a.tallies {
		if _, exists := kept[path]; exists {
			kept[path] = *t
		} else if !t.fresh {
			delete(a.tallies, path)
		}
		t.fresh = false
	}
	return kept
}
