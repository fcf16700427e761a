package web

import (
	"slices"
	"sync"
	"time"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

const (
	// SampleInterval is how often a History wants a sample.
	SampleInterval = 2 * time.Second
	keptSamples    = int(time.Hour / SampleInterval)
)

// History keeps the last hour's utilization in memory. The zero value is ready.
type History struct {
	mu      sync.Mutex
	samples []sample
}

type sample struct {
	at time.Time
	// percent is how much of each resource was in use.
	percent map[string]float64
}

// Record adds a sample.
func (h *History) Record(at time.Time, cluster *heddlev1.Cluster) {
	s := sample{at, make(map[string]float64, len(cluster.Capacity))}
	for name := range cluster.Capacity {
		if total := local.Amount(cluster.Capacity, name); total > 0 {
			s.percent[name] = 100 * local.Amount(cluster.Used, name) / total
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.samples = append(h.samples[max(len(h.samples)+1-keptSamples, 0):], s)
}

// recent returns the samples, oldest first. They are never modified.
func (h *History) recent() []sample {
	h.mu.Lock()
	defer h.mu.Unlock()
	return slices.Clip(h.samples)
}
