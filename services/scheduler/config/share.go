package config

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// Share is a guarantee or a max: one term for every resource ("40%"), or a term
// for each named one ({gpu: 8, memory: 50%}). The zero Share states nothing.
type Share struct {
	All  *Term
	Each map[string]Term
}

// Term returns what the share states for a resource.
func (s Share) Term(resource string) (Term, bool) {
	if s.All != nil {
		return *s.All, true
	}
	term, ok := s.Each[resource]
	return term, ok
}

// IsZero reports whether the share states nothing.
func (s Share) IsZero() bool { return s.All == nil && len(s.Each) == 0 }

// TermKind says what a Term is measured against.
type TermKind int

// The kinds of term.
const (
	// Absolute is a quantity: "8", "4Gi".
	Absolute TermKind = iota
	// Percent is of the parent's guarantee or max: "40%".
	Percent
	// PercentOfRest is of what the siblings' other terms leave of the parent's
	// guarantee: "40% of rest". Only guarantees use it.
	PercentOfRest
)

// Term is one resource's part of a Share.
type Term struct {
	Kind    TermKind
	Value   int64   // for Absolute, in the resource's unit
	Percent float64 // for the others, 0 to 100
}

var percentage = regexp.MustCompile(`(?i)^([0-9]+\.?[0-9]*|\.[0-9]+) *%( +of +(?:the +)?rest)?$`)

func parsePercent(text string) (Term, error) {
	match := percentage.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return Term{}, fmt.Errorf("%.80q is not a percentage, such as 40%% or 40%% of rest", text)
	}
	percent, err := strconv.ParseFloat(match[1], 64)
	if err != nil || percent > 100 {
		return Term{}, fmt.Errorf("%.80s is more than 100%%", text)
	}
	if match[2] != "" {
		return Term{Kind: PercentOfRest, Percent: percent}, nil
	}
	return Term{Kind: Percent, Percent: percent}, nil
}

func parseTerm(name string, node yamlfile.Node) (Term, error) {
	if text := node.Text(); strings.Contains(text, "%") {
		term, err := parsePercent(text)
		return term, errors.Join(err, checkResourceName(name))
	}
	value, err := node.Quantity(name)
	return Term{Value: value}, err
}

func checkResourceName(name string) error {
	_, err := resource.Parse(name, "0")
	return err
}

// Format writes the term of the named resource as it is written in YAML.
func (t Term) Format(name string) string {
	if t.Kind == Absolute {
		return resource.Format(name, t.Value)
	}
	text := strconv.FormatFloat(t.Percent, 'f', -1, 64) + "%"
	if t.Kind == PercentOfRest {
		text += " of rest"
	}
	return text
}

// UnmarshalNode reads "40%" or {gpu: 8, memory: 50%}.
func (s *Share) UnmarshalNode(node yamlfile.Node) error {
	*s = Share{}
	if strings.Contains(node.Text(), "%") {
		term, err := parsePercent(node.Text())
		if err != nil {
			return node.Errorf("%w", err)
		}
		s.All = &term
		return nil
	}
	if !node.IsMapping() {
		return node.Expected("a percentage such as 40%, or amounts such as {gpu: 8}")
	}
	var texts map[string]string
	if err := node.Decode(&texts); err != nil || len(texts) == 0 {
		return err
	}
	s.Each = make(map[string]Term, len(texts))
	for name, value := range node.Entries() {
		term, err := parseTerm(name, value)
		if err != nil {
			return value.Errorf("%w", err)
		}
		s.Each[name] = term
	}
	return nil
}

// MarshalValue returns the share as UnmarshalNode reads it.
func (s Share) MarshalValue() any {
	if s.All != nil {
		return yamlfile.Literal(s.All.Format(""))
	}
	texts := make(map[string]yamlfile.Literal, len(s.Each))
	for name, term := range s.Each {
		texts[name] = yamlfile.Literal(term.Format(name))
	}
	return texts
}
