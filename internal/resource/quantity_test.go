package resource

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestQuantitiesReadAndWriteExactly(t *testing.T) {
	for _, c := range []struct {
		name, text string
		value      int64
		written    string
	}{
		{"cpu", "2", 2000, "2"},
		{"cpu", "500m", 500, "0.5"},
		{"cpu", " 10.50 ", 10500, "10.5"},
		{"gpu", "0.0001", 1, "0.001"},
		{"licences", "2k", 2_000_000, "2000"},
		{"memory", "0.5Gi", 1 << 29, "512Mi"},
		{"memory", "1G", 1e9, "1G"},
		{"memory", "1e3", 1000, "1k"},
		{"memory", "1500", 1500, "1.5k"},
		{"memory", "1", 1, "0.001k"},
		{"memory", "1048577", 1<<20 + 1, "1048577"},
		{"hugepage-bytes", "100", 100, "100"},
		{"gpu-memory", "80Gi", 80 << 30, "80Gi"},
		{"ephemeral-storage", "4Pi", MaxValue, "4Pi"},
	} {
		value, err := Parse(c.name, c.text)
		require.NoError(t, err)
		assert.Equal(t, c.value, value, c.text)
		assert.Equal(t, c.written, Format(c.name, value))
		again, err := ParseTyped(c.name, c.written)
		require.NoError(t, err)
		assert.Equal(t, value, again)
	}
}

func TestBadListsNameTheCause(t *testing.T) {
	for text, cause := range map[string]string{
		"cpu":                "is not name=quantity",
		"cpu=1,cpu=2":        "cpu is given twice",
		"cpu=-1":             "not negative",
		"cpu=1e999999999":    "is not a quantity",
		"cpu=1e99":           "above the limit",
		"memory=8Ei":         "above the limit of 4Pi",
		"memory=4GB":         "is not a quantity",
		"memory=512m":        "did you mean 512Mi?",
		"memory=4096":        "did you mean 4096Mi?",
		"gpu-memory=0.5":     "did you mean 0.5Gi?",
		"disk=100":           "did you mean 100Gi?",
		"<b>=1":              "is not a resource name",
		"cpu=1,,memory=1Gi,": "is not name=quantity",
	} {
		_, err := ParseList(text)
		assert.ErrorContains(t, err, cause, text)
	}
}

func TestListsAreSortedAndLeaveOutZeros(t *testing.T) {
	list, err := ParseList("memory=4Gi, gpu=0, cpu=1.5")
	require.NoError(t, err)
	assert.Equal(t, "cpu=1.5,memory=4Gi", list.String())
	assert.Equal(t, list, Of(map[string]int64{"memory": 4 << 30, "cpu": 1500, "gpu": 0}))
}
