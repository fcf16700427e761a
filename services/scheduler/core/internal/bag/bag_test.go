package bag_test

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
)

type item struct {
	number int
	index  bag.Index
}

func indexOf(i *item) *bag.Index { return &i.index }

func TestABagHoldsWhatWasLastPutIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	items, inside := make([]item, 9), map[int]bool{}
	var held []*item
	for step := range 500 {
		i, in := random.IntN(len(items)), random.IntN(2) == 0
		items[i].number, inside[i] = i, in
		bag.Set(&held, &items[i], in, indexOf)
		if byNumber := func(a, b *item) int { return cmp.Compare(a.number, b.number) }; step%7 == 0 {
			bag.Sort(held, byNumber, indexOf)
			require.True(t, slices.IsSortedFunc(held, byNumber))
		}
		for i := range items {
			require.Equal(t, inside[i], slices.Contains(held, &items[i]))
			require.Equal(t, inside[i], bag.Has(held, &items[i], items[i].index))
		}
	}
}
