package cli

import (
	"context"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/porttest"
)

func runLine(t *testing.T, line string) (status int, stdout, stderr string) {
	t.Helper()
	t.Setenv(credentials.Env, "")
	args, err := shlex.Split(line)
	require.NoError(t, err)
	var out, log strings.Builder
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // ends a server that should have been refused
	defer cancel()
	return Run(ctx, args, &out, &log), out.String(), log.String()
}

func descendants(cmd *cobra.Command) []*cobra.Command {
	all := []*cobra.Command{cmd}
	for _, child := range cmd.Commands() {
		all = append(all, descendants(child)...)
	}
	return all
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	for _, cmd := range descendants(newRootCommand()) {
		assert.Contains(t, cmd.Example, cmd.CommandPath())
		for line := range strings.Lines(strings.ReplaceAll(cmd.Example, "\\\n", "")) {
			args, err := shlex.Split(line)
			require.NoError(t, err, line)
			if len(args) == 0 || args[0] != "heddle" {
				continue
			}
			if end := slices.IndexFunc(args, func(arg string) bool { return arg == ">" || arg == "|" }); end >= 0 {
				args = args[:end]
			}
			found, rest, err := newRootCommand().Find(args[1:])
			require.NoError(t, err, line)
			require.NoError(t, found.ParseFlags(rest), line)
			assert.NoError(t, found.ValidateArgs(found.Flags().Args()), line)
			assert.NoError(t, found.ValidateFlagGroups(), line)
		}
	}
}

func TestBadUsageExitsWithTwoAndSaysWhy(t *testing.T) {
	t.Setenv("HEDDLE_SCHEDULER", porttest.Reserve(t))
	t.Chdir(t.TempDir())
	serve := "serve --listen 127.0.0.1:0 --http 127.0.0.1:0 "
	for line, want := range map[string]string{
		"queus":                                   "queues",
		"config aply x":                           "did you mean apply?",
		"help sumbit":                             "did you mean submit?",
		"help config aply":                        "did you mean apply?",
		"completion bsah":                         "did you mean bash?",
		"apps --stat running":                     "did you mean --state?",
		"apps --state asleep":                     "waiting, running",
		"apps --output yaml":                      "table, json",
		"apps --timeout -1s":                      "negative",
		"apps --credentials none.json":            "none.json",
		"explain":                                 "usage: heddle explain APP",
		"backup":                                  "usage: heddle backup FILE",
		"credentials add secrets":                 "usage: heddle credentials add DIR NAME",
		"events --limit 0":                        "--limit",
		"preempt":                                 "--app, --queue, --node or --for",
		"preempt --app a --count 0":               "--count",
		"submit --name a":                         "--resources",
		"submit --resources cpu=0":                "above zero",
		"submit --resources memory=4GB":           "not a quantity",
		"submit --resources cpu=1 --count 0":      "--count",
		"submit --resources cpu=1 --duration -1s": "not negative",
		"submit -f a.yaml --queue root.ml":        "queue",
		"submit -f none.yaml":                     "none.yaml",
		"config apply none.yaml":                  "none.yaml",
		"agent --nodes 0":                         "node",
		"agent --resources cpu":                   "name=quantity",
		serve + "--config none.yaml":              "none.yaml",
		serve + "--yarn-site yarn-site.xml":       "--config",
		serve + "--node-timeout 0s":               "--node-timeout",
		serve + "--node-timeout 1ms":              "timeout",
		serve + "--listen 0.0.0.0:0":              "--insecure",
		serve + "--listen 7070":                   "7070",
	} {
		status, stdout, stderr := runLine(t, line)
		assert.Equal(t, exitBadInput, status, line)
		assert.Empty(t, stdout, line)
		assert.Contains(t, stderr, want, line)
	}
	assert.NoDirExists(t, "heddle-data")
}

func TestAnEmptyFlagIsNotTakenForTheDefault(t *testing.T) {
	t.Setenv("HEDDLE_SCHEDULER", porttest.Reserve(t))
	t.Chdir(t.TempDir())
	serve := "serve --listen 127.0.0.1:0 --http '' "
	for _, line := range []string{
		"apps --scheduler", "apps --credentials", "preempt --queue root --app", "submit --resources cpu=1 --queue",
		serve + "--etcd", serve + "--config", serve + "--data-dir", "simulate a.yaml --config",
	} {
		status, _, stderr := runLine(t, line+" ''")
		assert.Equal(t, exitBadInput, status, line)
		assert.Contains(t, stderr, line[strings.LastIndex(line, "--"):]+" is empty", line)
	}
	assert.NoDirExists(t, "heddle-data")
}

func TestErrorsAreEscaped(t *testing.T) {
	_, _, stderr := runLine(t, "submit -f 'a\x1b[2J.yaml'")
	assert.Contains(t, stderr, `a\x1b[2J.yaml`)
}

func TestAResultThatCannotBeWrittenIsAFailure(t *testing.T) {
	reader, closed := io.Pipe()
	require.NoError(t, reader.Close())
	var log strings.Builder
	assert.Equal(t, exitFailed, Run(t.Context(), []string{"version"}, closed, &log))
	assert.Contains(t, log.String(), io.ErrClosedPipe.Error())
}

func TestNoSchedulerSaysWhatToDo(t *testing.T) {
	address := porttest.Reserve(t)
	status, _, stderr := runLine(t, "apps --scheduler "+address)
	assert.Equal(t, exitFailed, status)
	assert.Contains(t, stderr, address)
	assert.Contains(t, stderr, "heddle serve")
}

func TestCommandsThatNeedNoScheduler(t *testing.T) {
	for line, want := range map[string]string{
		"version":         "heddle ",
		"--version":       "heddle ",
		"help submit":     "Examples:",
		"completion bash": "__start_heddle",
	} {
		status, stdout, _ := runLine(t, line)
		assert.Equal(t, exitDone, status, line)
		assert.Contains(t, stdout, want, line)
	}
}
