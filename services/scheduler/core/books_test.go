package core_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// TestTheBooksAgreeWithTheRows takes random worlds through random inputs one
// decision at a time, and checks every total and index after each.
func TestTheBooksAgreeWithTheRows(t *testing.T) {
	usual := state.ExactSlots
	t.Cleanup(func() { state.ExactSlots = usual })
	coretest.EachSeed(t, 16, func(t *testing.T, seed uint64) {
		if state.ExactSlots = usual; seed%4 >= 2 {
			state.ExactSlots = 3 // so that most shapes share a slot
		}
		w := coretest.NewWorld(t, seed)
		w.Stride, w.Rested = 1, func() { require.NoError(t, w.Check()) }
		w.Flushed = func(out model.Output) {
			if len(out.Events)+len(out.Orders) > 0 {
				require.NoError(t, w.Check())
			}
		}
		w.Play(100, nil)
		require.NoError(t, w.Rehearsal().Open().Check())
	})
}
