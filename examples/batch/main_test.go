package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
)

func TestRunsToTheEnd(t *testing.T) {
	clustertest.Start(t)
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out))
	require.Regexp(t, `finished: 0 pending, 0 running, 20 finished\n$`, out.String())
}
