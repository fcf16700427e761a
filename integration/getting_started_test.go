package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
)

var (
	consoleBlock = regexp.MustCompile("(?s)```console\n(.*?)```")
	// varying matches what depends on the clock: which of equal containers is chosen, and its age.
	varying = regexp.MustCompile(`c1-\d+ +|with \S+ of work,`)
	// reading commands may be repeated until the cluster has caught up with the page.
	reading = []string{"nodes", "queues", "apps", "explain"}
)

// shownAs turns output on a page into a pattern. "..." stands for the rest of a line.
func shownAs(output string) string {
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(varying.ReplaceAllString(output, "_")), `\.\.\.`, ".*") + "$"
}

func TestGettingStartedPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	root := harness.Root(t)
	page, err := os.ReadFile(filepath.Join(root, "docs/getting-started.md"))
	require.NoError(t, err)
	var session strings.Builder
	for _, block := range consoleBlock.FindAllStringSubmatch(string(page), -1) {
		session.WriteString(block[1])
	}
	steps := strings.Split(session.String(), "$ heddle ")[1:]
	require.Greater(t, len(steps), 5)

	var s *harness.Scheduler
	for _, step := range steps {
		line, output, _ := strings.Cut(step, "\n")
		args := words(line)
		for i, arg := range args {
			if strings.HasPrefix(arg, "examples/") {
				args[i] = filepath.Join(root, arg)
			}
		}
		matches := func(check require.TestingT) {
			require.Regexp(check, shownAs(output), varying.ReplaceAllString(s.Must(args...), "_"), line)
		}
		switch {
		case args[0] == "serve":
			s = harness.Serve(t, args[1:]...)
		case args[0] == "agent":
			harness.Agent(t, s.Addr, args[1:]...)
		case slices.Contains(reading, args[0]):
			harness.Eventually(t, func(check *assert.CollectT) { matches(check) })
		default:
			matches(t)
		}
	}

	sample := filepath.Join(root, "examples/cluster/workload.yaml")
	assert.Equal(t, 7, strings.Count(s.Must("submit", "-f", sample, "--dry-run"), "Would submit"))
}
