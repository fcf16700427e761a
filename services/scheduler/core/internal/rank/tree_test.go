package rank

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

func TestTreeAgreesWithASortedList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var tree Tree[int]
	entries := make([]Entry[int], 60)
	for range 3000 {
		i := random.IntN(len(entries))
		switch entries[i].Value = i; {
		case random.IntN(4) == 0:
			entries[i].Remove()
		case random.IntN(8) == 0:
			for j := range tree.All() {
				key := *entries[j].Key()
				key.Ranks[1] += float64(random.IntN(3) - 1)
				entries[j].Rekey(key)
			}
			tree.Resort()
		case entries[i].In() != nil && random.IntN(4) == 0:
			var mask, before Mask
			mask.Set(random.IntN(6) * 40)
			before.Assign(tree.Union())
			changed := entries[i].Remask(mask)
			require.Equal(t, before.Assign(tree.Union()), changed)
		default:
			var mask Mask
			mask.Set(random.IntN(6) * 40)
			key := Key{Ranks: [4]float64{float64(random.IntN(3)), float64(random.IntN(9))}, Serial: uint64(i)}
			tree.Put(&entries[i], key, mask, vec.Vec{random.Int64N(8), random.Int64N(8)})
		}

		var sorted, marked, fitting, found []int
		for i := range entries {
			if entries[i].In() != nil {
				sorted = append(sorted, i)
			}
		}
		slices.SortFunc(sorted, func(a, b int) int { return map[bool]int{true: -1, false: 1}[entries[a].key.Less(&entries[b].key)] })
		require.Equal(t, sorted, slices.Collect(tree.All()))

		bit, size := random.IntN(6)*40, vec.Vec{random.Int64N(8), random.Int64N(8)}
		for _, i := range sorted {
			if entries[i].mask.Has(bit) {
				if marked = append(marked, i); entries[i].room.Covers(size) {
					fitting = append(fitting, i)
				}
			}
		}
		var mask Mask
		mask.Set(bit)
		tree.Search(&Query{Mask: mask, Size: size}, func(i int) bool {
			found = append(found, i)
			return false
		})
		require.Equal(t, fitting, found)

		require.Equal(t, len(marked) > 0, tree.Union().Has(bit))
		if first := tree.FirstMeeting(mask); first != nil || len(marked) > 0 {
			require.Equal(t, marked[0], first.Value)
		}
	}
}
