package core

import (
	"flag"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
)

var (
	seeds     = flag.Uint64("seeds", 40, "how many random worlds to try")
	firstSeed = flag.Uint64("first-seed", 0, "the first of them")
)

// TestTheBooksAgreeWithTheRows takes random worlds through random inputs one
// decision at a time, and checks every total and index after each.
func TestTheBooksAgreeWithTheRows(t *testing.T) {
	usual := state.ExactSlots
	t.Cleanup(func() { state.ExactSlots = usual })
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			if state.ExactSlots = usual; seed%4 == 3 {
				state.ExactSlots = 3 // so that most shapes share a slot
			}
			w := newWorld(t, seed)
			w.stride = 1
			for range 120 {
				if w.act(); w.chance(0.7) {
					w.step()
				}
			}
			for id := range w.state.Apps {
				w.explain(id)
			}
			copied := w.rehearsal().open()
			require.NoError(t, copied.Check())
		})
	}
}
