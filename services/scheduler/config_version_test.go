package scheduler_test

import (
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/heddle-sched/heddle/services/scheduler"
)

func TestTwoWritersOfTheConfigurationCannotUndoEachOther(t *testing.T) {
	const apply = `yaml: %q replaces_version: %q dry_run: %t`
	c := start(t, scheduler.Options{})
	first := call(c, c.GetConfig, ``).GetVersion()
	second := call(c, c.ApplyConfig, apply, twoQueues, first, false).GetVersion()
	require.NotEqual(t, first, second)

	c = c.restart()
	require.Equal(t, second, call(c, c.GetConfig, ``).GetVersion())
	require.Equal(t, second, call(c, c.ApplyConfig, apply, twoQueues, first, false).GetVersion(), "a repeat succeeds")
	for _, dryRun := range []bool{true, false} {
		_, err := try(c, c.ApplyConfig, apply, "queues: [{name: late}]", first, dryRun)
		requireCode(t, codes.FailedPrecondition, err, "has version "+second+", not "+first)
	}
	require.Equal(t, second, call(c, c.GetConfig, ``).GetVersion())
	call(c, c.ApplyConfig, apply, "queues: [{name: late}]", second, false)
}
