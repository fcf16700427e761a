package main

import (
	"bufio"
	"context"
	"io"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestAWarnedWorkerLeavesAndIsReplaced(t *testing.T) {
	clustertest.Start(t)
	operator, err := client.New(client.Options{})
	require.NoError(t, err)
	defer func() { require.NoError(t, operator.Close()) }()
	// With so long a grace, only the framework's release can end the worker.
	require.NoError(t, operator.ApplyConfig(t.Context(), "preemption: {grace: 1h}\nqueues: [{name: default}]"))

	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	printed, out := io.Pipe()
	go func() { _ = out.CloseWithError(run(ctx, out)) }()
	lines := bufio.NewScanner(printed)
	next := func() string {
		require.True(t, lines.Scan(), "the framework ended: %v", lines.Err())
		return lines.Text()
	}
	for range 3 {
		require.Contains(t, next(), " started on n-")
	}

	preempted, err := operator.Preempt(t.Context(), &heddlev1.PreemptRequest{Application: "trainer", Count: 1})
	require.NoError(t, err)
	victim := preempted.GetVictims()[0].GetId()
	require.Equal(t, victim+" must yield (operator): saving its work", next())
	after := next() + "\n" + next()
	require.Contains(t, after, victim+" left")
	require.Contains(t, after, " started on n-")

	interrupt()
	require.False(t, lines.Scan())
	require.NoError(t, lines.Err())
	_, err = operator.App("trainer").Wait(t.Context())
	require.NoError(t, err)
}
