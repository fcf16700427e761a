// Package metrics serves /metrics for Prometheus. Gauges are read through the
// handlers at each scrape, so they cost nothing in between and vanish with their
// queue. Counters come from the writer's events. It is safe for concurrent use.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// latencyBuckets run from 100 µs to 10 s.
var latencyBuckets = []float64{.0001, .00025, .0005, .001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 10}

// Metrics holds one scheduler's counters. It is the scheduler's Observer.
type Metrics struct {
	registry *prometheus.Registry
	*activity
	*calls
}

// New returns counters at zero.
func New(version string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	auto.NewGauge(prometheus.GaugeOpts{
		Name: "heddle_build_info", Help: "Always 1, with the scheduler's release as a label.", ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	return &Metrics{registry: registry, activity: newActivity(auto), calls: newCalls(auto)}
}

// Handler returns the handler of /metrics.
func (m *Metrics) Handler(api heddlev1.SchedulerServiceClient) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		present, err := m.read(r.Context(), api)
		if err != nil {
			// A scrape without the gauges would look like a cluster with no queues.
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		scrape := prometheus.NewRegistry()
		scrape.MustRegister(present)
		promhttp.HandlerFor(prometheus.Gatherers{m.registry, scrape}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}
