package results

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

type span struct{ from, to time.Duration }

// spans is a set of times. Its spans may overlap until it is merged.
type spans []span

func (s *spans) add(from, to time.Duration) {
	if from >= to {
		return
	}
	if last := len(*s) - 1; last >= 0 && (*s)[last].from <= from && from <= (*s)[last].to {
		(*s)[last].to = max((*s)[last].to, to)
		return
	}
	*s = append(*s, span{from, to})
}

// merged returns the same times as spans that are in order and apart.
func (s spans) merged() spans {
	var result spans
	for _, next := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return cmp.Compare(a.from, b.from) }) {
		result.add(next.from, next.to)
	}
	return result
}

// within returns the times that are also in limits, which must be merged.
func (s spans) within(limits spans) spans {
	var result spans
	for _, own := range s.merged() {
		i := sort.Search(len(limits), func(i int) bool { return limits[i].to > own.from })
		for ; i < len(limits) && limits[i].from < own.to; i++ {
			result.add(max(own.from, limits[i].from), min(own.to, limits[i].to))
		}
	}
	return result
}

func (s spans) length() (total time.Duration) {
	for _, part := range s.merged() {
		total += part.to - part.from
	}
	return total
}
