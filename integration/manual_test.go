package integration

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
)

var (
	shellBlock     = regexp.MustCompile("(?s)```sh\n(.*?)```")
	fencedBlock    = regexp.MustCompile("(?s)```.*?```")
	link           = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	heading        = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor    = regexp.MustCompile(`[^\pL\pN _-]`)
	trailingRemark = regexp.MustCompile(` +#.*`)
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(page)
}

func TestTheCommandsOfTheReadmeWork(t *testing.T) {
	t.Parallel()
	// These are too slow to run twice: the demo's and the compose tests do, and so does whoever runs this one.
	runElsewhere := []string{"go run . demo", "go test ./...", "docker compose up --build"}
	ran := 0
	for _, block := range shellBlock.FindAllStringSubmatch(readPage(t, filepath.Join(harness.Root(t), "README.md")), -1) {
		if strings.HasPrefix(block[1], "heddle up") { // TestUpAndSubmitNeedNoOtherSetUp runs this block
			continue
		}
		for line := range strings.Lines(block[1]) {
			line = strings.TrimSpace(trailingRemark.ReplaceAllString(line, ""))
			args, ours := strings.CutPrefix(line, "heddle ")
			if !ours {
				assert.Contains(t, runElsewhere, line, "no test runs this command")
				continue
			}
			cmd := harness.Command(t, words(args)...)
			cmd.Dir = harness.Root(t)
			result := harness.Finish(t, cmd)
			assert.Zero(t, result.Status, "%s: %s", line, result.Stderr)
			ran++
		}
	}
	assert.Positive(t, ran)
}

// anchors are those that GitHub gives a page's headings.
func anchors(page string) (all []string) {
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		all = append(all, strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-"))
	}
	return all
}

func TestEveryLinkInTheManualLeadsSomewhere(t *testing.T) {
	t.Parallel()
	links := 0
	require.NoError(t, filepath.WalkDir(harness.Root(t), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "dist" || entry.Name() == ".git") {
			return filepath.SkipDir
		}
		if err != nil || filepath.Ext(path) != ".md" {
			return err
		}
		for _, match := range link.FindAllStringSubmatch(fencedBlock.ReplaceAllString(readPage(t, path), ""), -1) {
			if strings.Contains(match[1], "://") {
				continue
			}
			links++
			file, anchor, _ := strings.Cut(match[1], "#")
			target := path
			if file != "" {
				target = filepath.Join(filepath.Dir(path), file)
			}
			if _, err := os.Stat(target); assert.NoError(t, err, path) && anchor != "" {
				assert.Contains(t, anchors(readPage(t, target)), anchor, "%s links to %s", path, match[1])
			}
		}
		return nil
	}))
	assert.Positive(t, links)
}
