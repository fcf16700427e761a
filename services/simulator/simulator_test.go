package simulator_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

func parse(t *testing.T, text string) *scenario.Scenario {
	t.Helper()
	s, err := scenario.Parse("s.yaml", []byte(text))
	require.NoError(t, err)
	require.NoError(t, s.Validate())
	return s
}

// starts runs a simulation and describes each start of a container.
func starts(t *testing.T, sim *simulator.Simulation) (lines []string) {
	t.Helper()
	require.NoError(t, sim.Run(t.Context(), func(step simulator.Step) error {
		for _, e := range step.Events {
			if e.Type == model.EventAllocate {
				lines = append(lines, fmt.Sprintf("%v %s on %s", step.Now, e.Container.AppName, e.Container.Node))
			}
		}
		return nil
	}))
	return lines
}

func TestAnInstantsInputsAllApplyBeforeAnythingIsPlaced(t *testing.T) {
	sim := simulator.New(parse(t, `
nodes: [{name: gone, at: 1m, resources: {cpu: 1}}, {name: n, at: 1m, resources: {cpu: 1}}]
events: [{at: 1m, removeNode: gone}]
apps:
  - {name: second, at: 1m, requests: &one [{resources: {cpu: 1}, duration: 10s}]}
  - {name: third, at: 1m, requests: *one}
  - {name: urgent, at: 1m, priority: 1, requests: *one}
  - {name: first, requests: *one}
`))
	assert.Equal(t, []string{"1m0s urgent on n", "1m10s first on n", "1m20s second on n", "1m30s third on n"}, starts(t, sim))
	assert.Equal(t, 100*time.Second, sim.End())
}

func TestPreferredNodesAndRacks(t *testing.T) {
	sim := simulator.New(parse(t, `
nodes: [{name: n, count: 3, resources: {cpu: 4}}, {name: far, resources: {cpu: 4}, labels: {rack: r9}}]
apps:
  - {name: a, requests: [{resources: {cpu: 1}, preferNodes: [n-1]}]}
  - {name: b, requests: [{resources: {cpu: 1}, preferRacks: r9}]}
`))
	assert.Equal(t, []string{"0s a on n-1", "0s b on far"}, starts(t, sim))
}

func TestARunEndsWhenNothingMoreCanHappen(t *testing.T) {
	sim := simulator.New(parse(t, `
config: {preemption: {scope: "off"}, queues: [{name: default}]}
nodes: [{name: n, resources: {cpu: 4}}]
apps:
  - {name: endless, requests: [{resources: {cpu: 1}}]}
  - {name: hopeless, at: 1m, user: other, requests: [{resources: {cpu: 4}}]}
`))
	assert.Equal(t, []string{"0s endless on n"}, starts(t, sim))
	assert.Equal(t, time.Minute, sim.End())
}

func TestARunThatGetsNowhereIsGivenUp(t *testing.T) {
	const failing = `
nodes: [{name: n, resources: {cpu: 1}}]
apps: [{name: doomed, maxRetries: 2000000000, requests: [{resources: {cpu: 1}, duration: 1s, failureRate: 1}]}]
`
	err := simulator.New(parse(t, failing)).Run(t.Context())
	require.ErrorIs(t, err, simulator.ErrEndless)
	assert.ErrorContains(t, err, "containers of doomed/tasks keep ending as failed; set until")
	assert.NoError(t, simulator.New(parse(t, failing+"until: 1h")).Run(t.Context()))

	err = simulator.New(parse(t, `
nodes: [{name: n, resources: {cpu: 1}}]
apps: [{name: long, requests: [{count: 50, resources: {cpu: 1}, duration: 80000h}]}]
`)).Run(t.Context())
	require.ErrorIs(t, err, simulator.ErrEndless)
	assert.ErrorContains(t, err, "after a hundred years")
}

func TestARefusedEventChangesNothing(t *testing.T) {
	sim := simulator.New(parse(t, `
nodes: [{name: n, resources: {cpu: 1}}]
apps: [{name: a, requests: [{count: 2, resources: {cpu: 1}, duration: 2m}]}]
events: [{at: 1m, config: {queues: [{name: other}]}}]
`))
	assert.Equal(t, []string{"0s a on n", "2m0s a on n"}, starts(t, sim))
	require.Len(t, sim.Refusals(), 1)
	assert.ErrorContains(t, sim.Refusals()[0], "s.yaml:4: the event at 1m0s was refused")
}

func TestARunStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	assert.ErrorIs(t, simulator.New(&scenario.Scenario{}).Run(ctx), context.Canceled)
}
