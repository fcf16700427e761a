// Package python_test builds the Python SDK's wheel, installs it and runs its tests on real schedulers.
package python_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/agent/runtime/process"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/internal/testkit/proctest"
	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
	"github.com/heddle-sched/heddle/services/scheduler"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
)

func findPython(t testing.TB) string {
	// The system's packages are not seen by another Python that comes first in PATH.
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.CommandContext(t.Context(), python, "-c", "import setuptools, wheel, build, pip, grpc, google.protobuf.internal.builder").Run() == nil {
			return python
		}
	}
	const missing = "needs Python with grpcio, protobuf, build, pip, setuptools and wheel"
	require.Empty(t, os.Getenv("HEDDLE_REQUIRE_PYTHON"), missing)
	t.Skip(missing)
	return ""
}

// joinMachine adds a node that runs the programs of "nobody".
func joinMachine(t *testing.T, address, files string) {
	programs, err := process.New(process.Options{Dir: proctest.OpenDir(t), Trust: []string{"nobody"}})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, programs.Close()) })
	options := clustertest.Agent(address)
	options.Nodes, options.Runtime, options.Users = options.Nodes[:1], programs, programs.Users()
	options.Credentials = credentials.ClientPath(files, "agent")
	clustertest.Join(t, options)
}

func TestPythonSDK(t *testing.T) {
	python, dir := findPython(t), t.TempDir()
	source, site := filepath.Join(dir, "source"), filepath.Join(dir, "site")
	t.Setenv("PYTHONPATH", site)
	run := func(t *testing.T, args ...string) string {
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		defer cancel()
		command := exec.CommandContext(ctx, python, args...)
		command.Dir, command.WaitDelay = dir, time.Second
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
		return string(out)
	}

	require.NoError(t, os.CopyFS(source, os.DirFS(".")))
	run(t, "-m", "build", "--wheel", "--no-isolation", "--outdir", "dist", source)
	run(t, "-m", "pip", "install", "--no-index", "--no-deps", "--find-links", "dist", "--target", site, "heddle")

	t.Run("tests", func(t *testing.T) {
		clustertest.Start(t)
		files := filepath.Join(dir, "credentials")
		require.NoError(t, credentials.Init(files, nil, "alice", "nobody"))
		_, err := credentials.Add(files, credentials.Identity{Name: "bob", Role: credentials.RoleUser}, credentials.Certificate)
		require.NoError(t, err)
		secure := schedulertest.Start(t, scheduler.Options{Auth: auth.Options{Credentials: filepath.Join(files, "scheduler")}})
		joinMachine(t, secure.Addr(), files)
		t.Setenv("TEST_SECURE_SCHEDULER", secure.Addr())
		t.Setenv("TEST_CREDENTIALS", files)
		require.Regexp(t, `Ran [1-9]\d* tests`, run(t, "-m", "unittest", "discover", "-s", filepath.Join(source, "tests")))
	})

	t.Run("pure Python protobuf, without what later releases drop", func(t *testing.T) {
		clustertest.Start(t)
		t.Setenv("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", "python")
		require.Equal(t, "finished\n", run(t, "-c", `
from google.protobuf import descriptor_pb2
descriptor_pb2.FieldOptions.RegisterExtension = None
import heddle
with heddle.Client() as client:
    app = client.submit(heddle.application("pure", heddle.request(resources={"cpu": 1}, duration="1ms")))
    print(heddle.word(app.wait(), "state"))`))
	})

	t.Run("manual", func(t *testing.T) {
		clustertest.Start(t)
		page, err := os.ReadFile("../../docs/sdk.md")
		require.NoError(t, err)
		examples := regexp.MustCompile("(?s)```python\n(.*?)```").FindAllStringSubmatch(string(page), -1)
		require.NotEmpty(t, examples)
		for _, example := range examples {
			want := ""
			for _, line := range regexp.MustCompile(`# prints: (.*\n)`).FindAllStringSubmatch(example[1], -1) {
				want += line[1]
			}
			require.Equal(t, want, run(t, "-c", example[1]))
		}
	})
}

// BenchmarkPythonSDK times the SDK's calls on a scheduler in this process.
func BenchmarkPythonSDK(b *testing.B) {
	python := findPython(b)
	clustertest.Start(b)
	b.Setenv("PYTHONPATH", ".")
	out, err := exec.CommandContext(b.Context(), python, "-B", "tests/timing.py").CombinedOutput()
	require.NoError(b, err, "%s", out)
	require.NotEmpty(b, out)
	for line := range strings.Lines(string(out)) {
		var rate float64
		var unit string
		_, err := fmt.Sscan(line, &rate, &unit)
		require.NoError(b, err, line)
		b.ReportMetric(rate, unit)
	}
	b.ReportMetric(0, "ns/op")
}
