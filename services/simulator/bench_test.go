package simulator_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// BenchmarkWorkload runs the standard workloads through the core, the store and the fake containers.
func BenchmarkWorkload(b *testing.B) {
	for _, name := range []string{"fill", "tenants", "reclaim"} {
		b.Run(name, func(b *testing.B) {
			s, err := scenario.Load(filepath.Join("testdata", "workloads", name+".yaml"))
			require.NoError(b, err)
			measure(b, s)
		})
	}
}

// BenchmarkWide runs loads that each stress something else, at their own size and at ten times that.
func BenchmarkWide(b *testing.B) {
	for _, load := range wideLoads {
		b.Run(load.name+"/x1", func(b *testing.B) { measure(b, load.build(newBuilder(b), 1)) })
		b.Run(load.name+"/x10", func(b *testing.B) { measure(b, load.build(newBuilder(b), 10)) })
	}
}

// measure reports the cost of a whole run, set-up and exits included, for each container started.
func measure(b *testing.B, s *scenario.Scenario) {
	starts, preemptions := 0, 0
	count := func(step simulator.Step) error {
		for _, submission := range step.Arrivals {
			if submission.Refusal != nil {
				return submission.Refusal
			}
		}
		for _, event := range step.Events {
			switch event.Type {
			case model.EventAllocate:
				starts++
			case model.EventPreempt:
				preemptions++
			}
		}
		return nil
	}
	for b.Loop() {
		require.NoError(b, simulator.New(s).Run(b.Context(), count))
	}
	require.Positive(b, starts)
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(starts), "ns/start")
	b.ReportMetric(float64(starts)/float64(b.N), "starts")
	b.ReportMetric(float64(preemptions)/float64(b.N), "preemptions")
}
