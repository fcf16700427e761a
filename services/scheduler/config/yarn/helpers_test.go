package yarn

import (
	"fmt"
	"html"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// hadoopXML turns lines of name=value into properties, on the same lines. ~ starts a capacity key.
func hadoopXML(lines string) string {
	var out []string
	for line := range strings.SplitSeq(lines, "\n") {
		if name, value, ok := strings.Cut(strings.TrimLeft(line, "\t"), "="); ok {
			name = strings.Replace(name, "~", capacityPrefix, 1)
			line = fmt.Sprintf("<property><name>%s</name><value>%s</value></property>", name, html.EscapeString(value))
		}
		out = append(out, line)
	}
	return "<configuration>" + strings.Join(out, "\n") + "</configuration>"
}

func allocations(content string) string { return "<allocations>" + content + "</allocations>" }

// load imports s.xml in a directory with the other files, among which yarn-site.xml is given as such.
func load(t *testing.T, scheduler string, others map[string]string) (*Import, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	site := ""
	for name, content := range others {
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o700))
		require.NoError(t, os.WriteFile(name, []byte(content), 0o600))
		if name == "yarn-site.xml" {
			site = name
		}
	}
	return Load("s.xml", []byte(scheduler), site)
}

func withSite(lines string) map[string]string {
	return map[string]string{"yarn-site.xml": hadoopXML(lines)}
}

func mustLoad(t *testing.T, scheduler string, others map[string]string) *Import {
	t.Helper()
	imported, err := load(t, scheduler, others)
	require.NoError(t, err)
	assertConverts(t, imported.Config)
	return imported
}

// assertConverts checks that the YAML is the same configuration, and so schedules alike.
func assertConverts(t *testing.T, cfg *config.Config) {
	t.Helper()
	back, err := config.Parse("converted", config.Marshal(cfg))
	require.NoError(t, err)
	require.Equal(t, cfg, back)
}

func assertConfig(t *testing.T, want string, got *Import) {
	t.Helper()
	cfg, err := config.Parse("want", []byte(want))
	require.NoError(t, err)
	assert.Equal(t, string(config.Marshal(cfg)), string(config.Marshal(got.Config)))
}

func (i *Import) queue(path string) *config.Queue { return maps.Collect(i.Config.Walk())[path] }

// assertNotes checks the notes at each line of s.xml that has any, as "fate: part of the reason".
func assertNotes(t *testing.T, want map[int]string, got *Import) {
	t.Helper()
	seen := map[int]bool{}
	for _, note := range got.Notes {
		if note.File == "s.xml" && note.Line > 0 {
			seen[note.Line] = true
			fate, reason, _ := strings.Cut(want[note.Line], ": ")
			assert.Equal(t, fate, note.Fate.String(), "%v", note)
			assert.Contains(t, note.Reason, reason, "line %d", note.Line)
		}
	}
	for line, note := range want {
		assert.True(t, seen[line], "line %d lacks the note %q", line, note)
	}
}
