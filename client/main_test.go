package client_test

import (
	"context"
	"errors"
	"log"
	"log/slog"
	"os"
	"testing"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/leader"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/term/election"
)

// TestMain runs the cluster that the examples find through the environment.
func TestMain(m *testing.M) {
	if err := withCluster(func() { m.Run() }); err != nil {
		log.Fatal(err)
	}
}

func withCluster(use func()) (err error) {
	dir, err := os.MkdirTemp("", "heddle")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	server, err := scheduler.New(scheduler.Options{Listen: "127.0.0.1:0", Election: election.Options{DataDir: dir}, Log: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	if err := errors.Join(os.Setenv(leader.Env, server.Addr()), os.Unsetenv(credentials.Env)); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	results := make(chan error)
	go func() { results <- server.Run(ctx) }()
	go func() { results <- agent.Run(ctx, clustertest.Agent(server.Addr())) }()
	use()
	stop()
	return errors.Join(<-results, <-results)
}
