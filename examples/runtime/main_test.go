package main

import (
	"context"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestAPayloadGoesInAndAMessageComesOut(t *testing.T) {
	clustertest.Start(t)
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- run(ctx) }()
	c, err := client.New(client.Options{})
	require.NoError(t, err)
	request := &heddlev1.Request{Count: 1, Resources: map[string]string{"cpu": "1"}, Payload: []byte("hello")}
	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{Requests: []*heddlev1.Request{request}})
	require.NoError(t, err)
	_, err = app.Wait(ctx)
	require.NoError(t, err)

	explanation, err := app.Explain(ctx)
	require.NoError(t, err)
	require.Len(t, explanation.Attempts, 1)
	require.Equal(t, search(ctx, request.Payload, 0).Message, explanation.Attempts[0].ExitMessage)
	stop()
	require.NoError(t, <-stopped)
	require.NoError(t, c.Close())
}
