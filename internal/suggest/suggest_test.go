package suggest

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestNearest(t *testing.T) {
	known := []string{"guarantee", "max", "maxRunningApps", "name", "root.ml", "root.etl", "b", "a"}
	for word, want := range map[string]string{
		"guaranttee":             "guarantee",
		"max_running_apps":       "maxRunningApps",
		"naem":                   "name",
		"MAX":                    "max",
		"root.mll":               "root.ml",
		"c":                      "",
		"capacity":               "",
		"":                       "",
		strings.Repeat("a", 1e6): "",
	} {
		got, ok := Nearest(word, known)
		assert.Equal(t, want, got, "%.20s", word)
		assert.Equal(t, want != "", ok)
	}
}

func TestTiesDoNotDependOnOrder(t *testing.T) {
	assert.Equal(t, "; did you mean job1?", Hint("job3", []string{"job2", "job1"}))
	assert.Equal(t, "; did you mean job1?", Hint("job3", []string{"job1", "job2"}))
	assert.Empty(t, Hint("job3", nil))
}
