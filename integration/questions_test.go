package integration

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
)

func TestThreeQuestionsPrintsWhatItShows(t *testing.T) {
	t.Parallel()
	root, dir := harness.Root(t), t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples/history"))))
	blocks := consoleBlock.FindAllStringSubmatch(readPage(t, filepath.Join(root, "docs/questions.md")), -1)
	require.Len(t, blocks, 4)
	for _, block := range blocks {
		line, shown, _ := strings.Cut(strings.TrimPrefix(block[1], "$ heddle "), "\n")
		cmd := harness.Command(t, words(line)...)
		cmd.Dir = dir
		result := harness.Finish(t, cmd)
		require.Zero(t, result.Status, "%s: %s", line, result.Stderr)
		// A line of "..." stands for any lines.
		assert.Regexp(t, "^"+strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", "(.*\n)*")+"$", result.Stdout, line)
	}
	assert.Contains(t, readPage(t, filepath.Join(dir, "day.html")), "waited most for")
}
