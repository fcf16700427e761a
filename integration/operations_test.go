package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
)

func TestTheCommandsOfTheOperationsPageWork(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(filepath.Join(harness.Root(t), "docs/operations.md"))
	require.NoError(t, err)
	lines := regexp.MustCompile(`(?m)^heddle (.*)`).FindAllStringSubmatch(string(page), -1)
	require.Greater(t, len(lines), 10)

	dir, etcd := t.TempDir(), etcdtest.Start(t)
	file := regexp.MustCompile(`^secrets|-data$|\.backup$`)
	var s *harness.Scheduler
	for _, line := range lines {
		args := words(strings.NewReplacer("$ETCD", etcd.URL, ":7070", "127.0.0.1:0", ":7071", "127.0.0.1:0").Replace(line[1]))
		for i, arg := range args {
			if file.MatchString(arg) {
				args[i] = filepath.Join(dir, arg)
			}
		}
		switch args[0] {
		case "serve":
			s = harness.Serve(t, append(args[1:], "--data-dir", filepath.Join(dir, "heddle-data"))...)
			awaitLogged(t, s.Process, "msg=leading", 1)
		case "agent":
			harness.Agent(t, s.Addr, args[1:]...)
		case "submit":
			s.Must(args...)
		default:
			result := harness.Run(t, args...)
			require.Zero(t, result.Status, "%s: %s", line[0], result.Stderr)
		}
	}
	require.Contains(t, s.Must("apps", "--state", "finished"), "hello")
}
