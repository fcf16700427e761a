package duration

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestParse(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"0": 0, "1.5ms": 1500 * time.Microsecond, "1h 30m": 90 * time.Minute,
		"2d": 48 * time.Hour, "2.5d": 60 * time.Hour, "1d12h": 36 * time.Hour, "1w": 168 * time.Hour,
	} {
		got, err := Parse(text)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
	for _, text := range []string{"", "5", "d", "-1d", "2days", "1y", "110000d", "100000d100000d", "100000d100000d100000d"} {
		_, err := Parse(text)
		assert.ErrorContains(t, err, "such as 90s", text)
	}
}
