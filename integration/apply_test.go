package integration

import (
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
