package election

import (
	"log/slog"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// withQueue returns a configuration with one queue, or nil for no name.
func withQueue(t *testing.T, name string) *config.Config {
	if name == "" {
		return nil
	}
	cfg, err := config.Parse("test", []byte("queues: [{name: "+name+"}]"))
	require.NoError(t, err)
	return cfg
}

func TestTheLaterConfigurationWinsAndTheOtherIsLogged(t *testing.T) {
	var log strings.Builder
	candidate := enter(t, Options{DataDir: t.TempDir(), Log: slog.New(slog.NewTextHandler(&log, nil))})
	for _, step := range []struct{ why, file, want, logged, thenApply string }{
		{why: "nothing is given", want: "default"},
		{why: "a first file", file: "a", want: "a", logged: "INFO.*was applied", thenApply: "b"},
		{why: "the file is as it was", file: "a", want: "b", logged: "WARN.*not in force"},
		{why: "no file", want: "b", logged: "in the journal"},
		{why: "the file is still as it was", file: "a", want: "b", logged: "WARN.*not in force"},
		{why: "the file has changed", file: "c", want: "c", logged: "WARN.*replaced=.*name: b", thenApply: "d"},
		{why: "the file has caught up", file: "d", want: "d", logged: "^$", thenApply: "e"},
		{why: "that was noted", file: "d", want: "e", logged: "WARN.*not in force"},
	} {
		log.Reset()
		term := lead(t, candidate)
		c, err := term.Start(withQueue(t, step.file), core.Options{}, 0)
		require.NoError(t, err, step.why)
		require.Equal(t, step.want, c.Config().Root.Queues[0].Name, step.why)
		require.Regexp(t, step.logged, log.String(), step.why)
		term.Journal.Append(model.Durable{Config: withQueue(t, step.thenApply)})
		term.Close()
	}
}

func TestAFileThatCannotBeAppliedStopsTheStartAndChangesNothing(t *testing.T) {
	candidate := enter(t, Options{DataDir: t.TempDir(), Log: slog.New(slog.DiscardHandler)})
	term := lead(t, candidate)
	c, err := term.Start(withQueue(t, "a"), core.Options{}, 0)
	require.NoError(t, err)
	_, err = c.Submit(model.AppSpec{Name: "etl", Queue: "root.a", Requests: []model.Request{
		{Name: "tasks", Count: 1, Resources: resource.List{{Name: "cpu", Value: 1000}}},
	}})
	require.NoError(t, err)
	term.Journal.Append(c.Flush().Durable)
	term.Close()

	for range 2 {
		term = lead(t, candidate)
		require.Equal(t, withQueue(t, "a"), term.State.Config)
		_, err = term.Start(withQueue(t, "b"), core.Options{}, 0)
		require.ErrorIs(t, err, model.ErrConflict)
		require.ErrorContains(t, err, "start without --config")
		term.Close()
	}
}
