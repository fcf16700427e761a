package lint

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
)

// collected holds real clusters' files, which are not ours to distribute.
const collected = "../../../../../shared/data/configs"

func TestCollectedFiles(t *testing.T) {
	if _, err := os.Stat(collected); err != nil {
		t.Skip("the collected files are not here")
	}
	paths, err := filepath.Glob(collected + "/*/*.xml")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		file, err := configfile.Load(path, "")
		if strings.Contains(path, "capacity/19-") || strings.Contains(path, "fair/14-") {
			assert.Regexp(t, `\.xml:\d+: `, err)
			continue
		}
		require.NoError(t, err)
		converted, err := config.Parse("converted", config.Marshal(file.Config))
		require.NoError(t, err, path)
		assert.Equal(t, file.Config, converted, path)
		for _, finding := range Check(file, nil).Findings {
			assert.Positive(t, finding.Line, finding)
		}
	}

	guarantees := map[string]string{}
	for _, q := range check(t, collected+"/capacity/26-doc-capacity-vectors.xml", "", "cpu=32,memory=32Gi").Queues[1:] {
		guarantees[q.settings.Name] = q.Guarantee.String()
	}
	assert.Equal(t, map[string]string{
		"default": "cpu=4,memory=4Gi", "test_1": "cpu=16,memory=16Gi", "test_2": "cpu=12,memory=12Gi",
		"test_1_1": "cpu=2,memory=2Gi", "test_1_2": "cpu=2,memory=2Gi", "test_1_3": "cpu=12,memory=12Gi",
	}, guarantees)
}
