package timers_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/timers"
)

func TestTimersComeByTimeAndThenInTheOrderSet(t *testing.T) {
	type due struct {
		at    int64
		value int
	}
	random := rand.New(rand.NewPCG(1, 2))
	var heap timers.Heap[int64, int]
	var want []due // in the order set
	all := make([]timers.Timer[int], 200)
	for range 20_000 {
		i, at := random.IntN(len(all)), random.Int64N(30)
		timer, set := &all[i], due{at, i + 1}
		timer.Value = set.value
		was := slices.IndexFunc(want, func(d due) bool { return d.value == set.value })
		reset := func(to ...due) {
			want = append(slices.DeleteFunc(want, func(d due) bool { return d.value == set.value }), to...)
		}
		switch random.IntN(5) {
		case 0, 1:
			if heap.Set(timer, at); was < 0 || want[was].at != at {
				reset(set)
			}
		case 2:
			if heap.SetBy(timer, at); was < 0 || want[was].at > at {
				reset(set)
			}
		case 3:
			heap.Cancel(timer)
			reset()
		default:
			set = due{}
			if len(want) > 0 {
				if first := slices.MinFunc(want, func(a, b due) int { return cmp.Compare(a.at, b.at) }); first.at <= at {
					set = first
				}
			}
			require.Equal(t, set.value, heap.Pop(at))
			reset()
		}
	}
	require.NotEmpty(t, want)
	for _, d := range want {
		at, set := heap.At(&all[d.value-1])
		require.True(t, set)
		require.Equal(t, d.at, at)
	}
}
