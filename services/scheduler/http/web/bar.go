package web

import (
	"math"

	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

// bar holds the marks of one bar, as percentages of its width. It is drawn in SVG,
// whose sizes are attributes: the content security policy allows no inline style.
type bar struct {
	// Within is the part of Used that the guarantee covers.
	Used, Within, Guarantee, Entitlement, Max float64
}

func barOf(name string, used, guarantee, entitlement, limit, full map[string]string) bar {
	// Usage stays above a limit that was lowered, and above a pool that has shrunk.
	width := max(local.Amount(full, name), local.Amount(used, name))
	if width == 0 {
		return bar{}
	}
	mark := func(quantities map[string]string) float64 {
		return math.Ceil(min(local.Amount(quantities, name)/width, 1)*1000) / 10 // up, so that a little still shows
	}
	return bar{mark(used), min(mark(used), mark(guarantee)), mark(guarantee), mark(entitlement), mark(limit)}
}
