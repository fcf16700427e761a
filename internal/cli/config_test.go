package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestYARNReportsHoldAndConvertToTheSameEvents(t *testing.T) {
	scenarios, err := filepath.Glob("../../examples/yarn/*/scenario.yaml")
	require.NoError(t, err)
	require.Len(t, scenarios, 5)
	for _, scenario := range scenarios {
		t.Run(filepath.Base(filepath.Dir(scenario)), func(t *testing.T) {
			scratch := t.TempDir()
			t.Chdir(filepath.Dir(scenario))
			files, err := filepath.Glob("*.xml")
			require.NoError(t, err)
			status, yaml, stderr := runLine(t, "config convert "+strings.Join(files, " --yarn-site "))
			require.Equal(t, exitDone, status, stderr)
			converted := filepath.Join(scratch, "converted.yaml")
			require.NoError(t, os.WriteFile(converted, []byte(yaml), 0o600))

			events := func(name, flags string) string {
				path := filepath.Join(scratch, name)
				status, stdout, stderr := runLine(t, "simulate scenario.yaml --events "+path+flags)
				require.Equal(t, exitDone, status, stdout+stderr)
				log, err := os.ReadFile(path)
				require.NoError(t, err)
				require.NotEmpty(t, log)
				return string(log)
			}
			assert.Equal(t, events("original", ""), events("converted", " --config "+converted))
		})
	}
}

func TestConfigCheckShowsFiguresTrapsAndNotes(t *testing.T) {
	t.Chdir("../../examples/yarn/2113-second-user")
	const line = "config check capacity-scheduler.xml --yarn-site yarn-site.xml"
	status, stdout, _ := runLine(t, line+" --cluster memory=200Gi")
	assert.Equal(t, exitDone, status)
	assert.Regexp(t, `root\.idle +memory=100Gi +memory=200Gi +1 +memory=100Gi +memory=20Gi\n`, stdout)
	assert.Contains(t, stdout, "capacity-scheduler.xml:20: root.idle: a user limit factor of 1 stops a lone user at 100Gi memory")
	assert.Contains(t, stdout, "fix: set user-limit-factor to -1, or raise it to 2\n")
	assert.Contains(t, stdout, "yarn.scheduler.maximum-allocation-mb")

	status, stdout, _ = runLine(t, line+" --strict --output json")
	assert.Equal(t, exitFailed, status)
	var result struct{ Queues, Findings, Notes []map[string]any }
	require.NoError(t, json.Unmarshal([]byte(stdout), &result))
	assert.Equal(t, map[string]any{"*": "50%"}, result.Queues[1]["guarantee"])
	assert.Len(t, result.Findings, 2)
	assert.Len(t, result.Notes, 2)
}

func TestConfigCommandsRefuseBadInput(t *testing.T) {
	t.Chdir("../../examples/yarn/2113-second-user")
	for line, want := range map[string]string{
		"config check absent.yaml":                                         "absent.yaml",
		"config convert scenario.yaml":                                     `scenario.yaml:3: unknown key "config"`,
		"config check yarn-site.xml":                                       "give it with --yarn-site",
		"config check capacity-scheduler.xml --cluster 5":                  "--cluster",
		"config check ../../cluster/queues.yaml --yarn-site yarn-site.xml": "goes only with",
	} {
		status, stdout, stderr := runLine(t, line)
		assert.Equal(t, exitBadInput, status, line)
		assert.Empty(t, stdout, line)
		assert.Contains(t, stderr, want, line)
	}
}

func TestCommandsInTheConfigurationPagesRun(t *testing.T) {
	for _, name := range []string{"configuration.md", "yarn.md"} {
		t.Run(name, func(t *testing.T) {
			t.Chdir("../..")
			page, err := os.ReadFile("docs/" + name)
			require.NoError(t, err)
			commands := regexp.MustCompile(`(?m)^(cd|heddle) (.*)$`).FindAllStringSubmatch(string(page), -1)
			require.NotEmpty(t, commands)
			for _, command := range commands {
				if command[1] == "cd" {
					t.Chdir(command[2])
					continue
				}
				status, _, stderr := runLine(t, command[2])
				assert.Equal(t, exitDone, status, command[0]+stderr)
			}
		})
	}
}
