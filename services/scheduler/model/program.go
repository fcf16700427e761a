package model

import (
	"iter"
	"slices"
	"strings"
)

const (
	// ProgramsLabel is on the nodes that run programs. Its value lists the users for whom
	// they do, with commas between them, or is AnyUser. Only the scheduler sets it.
	ProgramsLabel = "heddle/runs-programs-for"
	// AnyUser stands for all of them.
	AnyUser = "*"
)

// RunsProgram reports whether the request is confined to nodes that run programs.
func (r *Request) RunsProgram() bool { return r.Selector[ProgramsLabel] != nil }

// LabelValues yields the values by which a selector matches a node's label.
func LabelValues(name, value string) iter.Seq[string] {
	if name == ProgramsLabel {
		return strings.SplitSeq(value, ",")
	}
	return slices.Values([]string{value})
}
