package integration

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/integration/harness"
)

func TestApplyingAConfigurationNamesItsTraps(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	trapped := s.Run("config", "apply", harness.File(t, "queues.yaml", "queues: [{name: a, guarantee: 40%, max: 20%}]"))
	assert.Zero(t, trapped.Status)
	assert.Contains(t, trapped.Stderr, "has 1 trap (max-below-guarantee)")
	assert.Empty(t, s.Run("config", "apply", harness.File(t, "queues.yaml", twoQueues)).Stderr)
}

func TestApplyReplacesOnlyTheVersionThatItNames(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	version := strings.Trim(strings.TrimPrefix(s.Run("config", "get").Stderr, "This is version"), " .\n")
	assert.Contains(t, s.Must("config", "get", "--output", "json"), `"version": "`+version+`"`)
	s.Must("config", "apply", harness.File(t, "queues.yaml", twoQueues), "--replaces", version)
	late := s.Run("config", "apply", harness.File(t, "queues.yaml", "queues: [{name: late}]"), "--replaces", version)
	assert.Equal(t, 1, late.Status)
	assert.Contains(t, late.Stderr, "not "+version)
}
