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
		"explain a\xffb":                         "not valid UTF-8",
		"serve --listen 127.0.0.1:0 --http 127.0.0.1:0 --credentials none": "heddle credentials init",
	} {
		result := s.Run(words(line)...)
		assert.Equal(t, 2, result.Status, "%q", line)
		assert.Contains(t, result.Stderr, want, "%q", line)
	}
}
