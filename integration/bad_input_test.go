package integration

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/integration/harness"
)

func TestBadInputThatIsFoundLateStillExitsWithTwo(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	for line, want := range map[string]string{
		"agent --name a\x1bb":                    "control character",
		"submit --resources cpu=1 --name a\xffb": "not valid UTF-8",
		"submit --resources memory=4096":         "did you mean 4096Mi?",
		"explain a\xffb":                         "not valid UTF-8",
		"serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --credentials none": "heddle credentials init",
	} {
		result := s.Run(words(line)...)
		assert.Equal(t, 2, result.Status, "%q", line)
		assert.Contains(t, result.Stderr, want, "%q", line)
	}
}

func TestEveryKindOfDurationFlagTakesDays(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--node-timeout", "1d")
	s.Must(words("submit --name long --resources cpu=1 --lifetime 2d --duration 1.5d --timeout 1d")...)
}

func TestATimeoutIsNotTakenForAMissingScheduler(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t)
	s.Pause()
	for _, timeout := range []string{"200ms", "6s"} { // within the time to connect, and past it
		busy := s.Run("apps", "--timeout", timeout).Stderr
		assert.Contains(t, busy, "may be busy")
		assert.NotContains(t, busy, "Start a scheduler")
	}
	s.Kill()
	assert.Contains(t, s.Run("apps").Stderr, "Start a scheduler")
}
