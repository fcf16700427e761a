package web

import (
	"maps"
	"net/url"
	"slices"
)

// link returns a path with parameters, given as names and values in turn.
func link(path string, pairs ...string) string { return path + query(url.Values{}, pairs) }

// With links to the same page with some parameters changed.
func (v view) With(pairs ...string) string { return query(maps.Clone(v.Query), pairs) }

// query leaves out parameters that are empty.
func query(values url.Values, pairs []string) string {
	for pair := range slices.Chunk(pairs, 2) {
		values.Set(pair[0], pair[1])
	}
	maps.DeleteFunc(values, func(_ string, texts []string) bool { return texts[0] == "" })
	return "?" + values.Encode()
}
