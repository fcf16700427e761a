package yarn

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// setting is a property or an element, as written. A nil setting is one that
// was left out: it reads as the fallback, and takes no notes.
type setting struct {
	im         *importer
	name, text string
	at         yamlfile.Position
	// used means that it was applied or has a note.
	used   bool
	failed bool
}

// maxRead bounds the text that a conversion reads. A default counts again for each queue that takes it.
const maxRead = 4 * yamlfile.MaxBytes

// read counts the setting as applied.
func (s *setting) read() *setting {
	if s != nil {
		s.used = true
		if s.im.bytesRead += len(s.text); s.im.bytesRead > maxRead {
			s.fail("written out for every queue, the settings are larger than the limit of %d MiB", maxRead>>20)
			s.text = ""
		}
	}
	return s
}

func (s *setting) note(fate Fate, format string, args ...any) {
	if s != nil {
		s.used = true
		s.im.Notes = append(s.im.Notes, Note{s.at, s.name, fate, fmt.Sprintf(format, args...)})
	}
}

func (s *setting) trap(name, queue, consequence, fix string) {
	s.im.Traps = append(s.im.Traps, Trap{s.at, name, queue, consequence, fix})
}

// fail records a setting's first fault.
func (s *setting) fail(format string, args ...any) {
	if s != nil && !s.failed {
		s.failed = true
		err := fmt.Errorf("%.300s: %s", s.name, fmt.Sprintf(format, args...))
		s.im.faults = append(s.im.faults, &yamlfile.Error{Position: s.at, Err: err})
	}
}

func (s *setting) expected(form string) { s.fail("%.80q is not %s", s.word(), form) }

func (s *setting) word() string {
	if s == nil {
		return ""
	}
	return strings.TrimSpace(s.text)
}

func (s *setting) list() []string { return splitList(s.word()) }

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func parseNumber(text string) (float64, bool) {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func (s *setting) number(fallback float64) float64 {
	if s == nil {
		return fallback
	}
	value, ok := parseNumber(s.text)
	if !ok {
		s.expected("a number")
		return fallback
	}
	return value
}

func (s *setting) integer(fallback int64) int64 {
	if s == nil {
		return fallback
	}
	value, err := strconv.ParseInt(s.word(), 10, 64)
	if err != nil {
		s.expected("a whole number")
		return fallback
	}
	return value
}

// limit reads a count of applications. A negative one, and Java's largest, are no limit.
func (s *setting) limit() *int {
	value := s.integer(-1)
	if value < 0 || value >= math.MaxInt32 {
		return nil
	}
	return new(int(value))
}

// duration reads a count of units, up to the longest duration that a configuration holds.
func (s *setting) duration(unit time.Duration, fallback int64) time.Duration {
	return unit * time.Duration(max(min(s.integer(fallback), int64(config.MaxDuration/unit)), -1))
}

func (s *setting) boolean(fallback bool) bool {
	switch strings.ToLower(s.word()) {
	case "true":
		return true
	case "false":
		return false
	}
	s.note(NoEffectInYARN, "%.80q is neither true nor false, so it counts as %t", s.word(), fallback)
	return fallback
}

// masterPercent reads a fraction as maxMasterPercent.
func (s *setting) masterPercent(fallback float64) float64 {
	fraction := s.number(fallback)
	if fraction > 1 {
		s.note(Approximated, "this is a fraction, so %s lets masters take everything; did you mean %v?", s.word(), tidy(fraction/100))
	}
	return tidy(100 * min(fraction, 1))
}

// tidy removes the noise of binary fractions: 100 × 0.07 is 7.
func tidy(value float64) float64 {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
	return value
}
