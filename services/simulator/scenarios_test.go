package simulator_test

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// eachScenario runs a subtest for each file that matches.
func eachScenario(t *testing.T, pattern string, test func(*testing.T, *scenario.Scenario)) {
	paths, err := filepath.Glob(pattern)
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".yaml"), func(t *testing.T) {
			t.Parallel()
			s, err := scenario.Load(path)
			require.NoError(t, err)
			require.NoError(t, s.Validate())
			require.NotEmpty(t, s.Expect)
			test(t, s)
		})
	}
}

// checkEveryStep runs a scenario twice: once recomputing the core's totals after
// every step, and once for its report. Both must give the same events.
func checkEveryStep(t *testing.T, s *scenario.Scenario) {
	var first, second bytes.Buffer
	sim := simulator.New(s)
	require.NoError(t, sim.Run(t.Context(), results.EventLog(&first), func(step simulator.Step) error {
		require.NoError(t, sim.Core().Check(), "at %v", step.Now)
		return nil
	}))
	assert.Empty(t, sim.Refusals())

	r, err := results.Run(t.Context(), s, results.Options{}, results.EventLog(&second))
	require.NoError(t, err)
	assert.Empty(t, r.Unmet)
	assert.True(t, bytes.Equal(first.Bytes(), second.Bytes()), "two runs gave different events")
}

func TestScenarios(t *testing.T) { eachScenario(t, "testdata/scenarios/*/*.yaml", checkEveryStep) }

func TestWorkloads(t *testing.T) {
	eachScenario(t, "testdata/workloads/*.yaml", func(t *testing.T, s *scenario.Scenario) {
		r, err := results.Run(t.Context(), s, results.Options{})
		require.NoError(t, err)
		assert.Empty(t, r.Unmet)
	})
}

func TestExamples(t *testing.T) { eachScenario(t, "../../examples/scenarios/*.yaml", checkEveryStep) }
