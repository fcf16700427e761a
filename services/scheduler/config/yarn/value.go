package yarn

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// splitList splits at commas and line ends, as Hadoop's getTrimmedStrings does.
func splitList(text string) []string {
	var items []string
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func (s *setting) list() []string { return splitList(s.word()) }

var (
	// javaFloat is what Float.parseFloat takes, but for NaN, which means nothing in any setting.
	javaFloat = regexp.MustCompile(`^([+-]?Infinity)$|^(?i:([+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|0x(?:[\da-f]+\.?[\da-f]*|\.[\da-f]+)p[+-]?\d+))[fd]?)$`)
	hadoopHex = regexp.MustCompile(`^(-?)0[xX](.*)$`)
)

// parseNumber reads a float as Java does. It may be infinite.
func parseNumber(text string) (float64, bool) {
	match := javaFloat.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, false
	}
	value, _ := strconv.ParseFloat(match[1]+match[2], 64) // out of range is infinite, in Java too
	return value, true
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

// parseInteger reads a whole number as Hadoop's getLong does.
func parseInteger(text string) (value int64, hex bool, err error) {
	if match := hadoopHex.FindStringSubmatch(text); match != nil {
		value, err = strconv.ParseInt(match[1]+match[2], 16, 64)
		return value, true, err
	}
	value, err = strconv.ParseInt(text, 10, 64)
	return value, false, err
}

func (s *setting) long(fallback int64) int64 {
	if s == nil {
		return fallback
	}
	value, hex, err := parseInteger(s.word())
	if err != nil {
		s.expected("a whole number")
		return fallback
	}
	if hex && !s.viaGetters {
		s.note(RefusedByYARN, "this number must be decimal; here it is %d", value)
	}
	return value
}

// bypassGetters marks a property that YARN hands to Java's own parsers.
func (s *setting) bypassGetters() *setting {
	if s != nil {
		s.viaGetters = false
	}
	return s
}

// integer reads what YARN keeps in 32 bits.
func (s *setting) integer(fallback int64) int64 {
	value := s.long(fallback)
	bounded := min(max(value, math.MinInt32), math.MaxInt32)
	if bounded != value {
		s.note(RefusedByYARN, "it does not fit Java's int; here it is %d", bounded)
	}
	return bounded
}

// limit reads a count of applications, of which Java's largest is no limit.
func (s *setting) limit() *int {
	value := s.integer(math.MaxInt32)
	if value == math.MaxInt32 {
		return nil
	}
	if value < 0 {
		s.trap("negative-limit", "", "a negative limit is not the lack of one: as in YARN, it lets no application run", "remove "+s.name+" for no limit")
	}
	return new(int(max(value, 0)))
}

// duration reads a count of units, up to the longest duration that a configuration holds.
func (s *setting) duration(unit time.Duration, fallback int64) time.Duration {
	return unit * time.Duration(max(min(s.long(fallback), int64(config.MaxDuration/unit)), -1))
}

// flag is nil for a setting that is left out, or that YARN passes over.
func (s *setting) flag() *bool {
	switch isTrue := strings.EqualFold(s.word(), "true"); {
	case s == nil:
		return nil
	case isTrue || strings.EqualFold(s.word(), "false"):
		return &isTrue
	case s.viaGetters:
		s.note(NoEffectInYARN, "%.80q is neither true nor false, so it counts as not set", s.word())
		return nil
	}
	s.note(Approximated, "anything but true is false, so YARN and Heddle both read %.80q as false; was that meant?", s.word())
	return new(false)
}

func (s *setting) boolean(fallback bool) bool {
	if value := s.flag(); value != nil {
		return *value
	}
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
