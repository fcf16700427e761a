package workload

import (
	"iter"
	"strconv"
	"time"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

const (
	// MaxCopies bounds the applications of a file, and its nodes.
	MaxCopies = 1_000_000
	// MaxTime is the latest that anything may be set to happen.
	MaxTime = 10 * 365 * 24 * time.Hour

	maxNameBytes = 253
)

// Series names one thing, or numbered copies of it, and says when each arrives.
type Series struct {
	Source yamlfile.Node `yaml:",source"`
	Name   string        `yaml:"name"`
	// Count is nil for a single thing, whose name gets no number.
	Count *int          `yaml:"count"`
	At    time.Duration `yaml:"at"`
	Every time.Duration `yaml:"every"`
}

// Len returns the number of copies.
func (s Series) Len() int {
	if s.Count == nil {
		return 1
	}
	return *s.Count
}

// Copies yields each copy's name and time.
func (s Series) Copies() iter.Seq2[string, time.Duration] {
	return func(yield func(string, time.Duration) bool) {
		for i := range s.Len() {
			if !yield(s.copyName(i), s.At+time.Duration(i)*s.Every) {
				return
			}
		}
	}
}

func (s Series) copyName(i int) string {
	if s.Count == nil {
		return s.Name
	}
	return s.Name + "-" + strconv.Itoa(i)
}

// Roll holds the names that a list has used, each with its line.
type Roll map[string]int

// Add checks a series against the limits and the names so far, and records its own.
func (r Roll) Add(s Series) error {
	last := max(s.Len()-1, 0)
	switch {
	case s.Name == "":
		return s.Source.Errorf(`"name" is missing`)
	case s.Len() < 0:
		return s.Source.Key("count").Expected("0 or more")
	case s.Len() > MaxCopies-len(r):
		return s.Source.Key("count").Errorf("with its copies, the list is longer than the limit of %d", MaxCopies)
	case len(s.copyName(last)) > maxNameBytes:
		return s.Source.Key("name").Errorf("the name, with a copy's number, is longer than the limit of %d bytes", maxNameBytes)
	case s.Count == nil && s.Every != 0:
		return s.Source.Key("every").Errorf(`"every" is the time between copies; add a "count"`)
	case s.At > MaxTime || last > 0 && s.Every > (MaxTime-s.At)/time.Duration(last):
		return s.Source.Errorf("%s would arrive after the limit of ten years", s.copyName(last))
	}
	for name := range s.Copies() {
		if line, used := r[name]; used {
			return s.Source.Key("name").Errorf("the name %q is already used on line %d", name, line)
		}
		r[name] = s.Source.Position().Line
	}
	return nil
}
