// Package duration reads lengths of time as people type them.
package duration

import (
	"errors"
	"strings"
	"time"

	"github.com/xhit/go-str2duration/v2"
)

// Form says what Parse reads, for messages.
const Form = "a duration that is not negative, such as 90s, 1h30m or 2d"

// Parse reads Go's durations, and days of 24 hours and weeks too. It ignores spaces.
func Parse(text string) (time.Duration, error) {
	value, err := str2duration.ParseDuration(strings.ReplaceAll(text, " ", ""))
	if err != nil || value < 0 {
		return 0, errors.New("write " + Form)
	}
	return value, nil
}
