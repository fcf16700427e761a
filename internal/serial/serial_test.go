package serial

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestItAgreesWithAMapAndKeepsNoEmptyPage(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var got Map[uint64, int]
	want := map[uint64]*int{}
	for step := range 500 {
		key := random.Uint64N(3 * pageSize)
		if require.Same(t, want[key], got.Get(key)); want[key] == nil {
			want[key] = &step
			got.Add(key, &step)
		} else {
			delete(want, key)
			got.Remove(key)
		}
		require.Equal(t, len(want), got.Len())
		require.ElementsMatch(t, slices.Collect(maps.Values(want)), slices.Collect(got.Values()))
	}
	for key := range want {
		got.Remove(key)
	}
	require.Empty(t, got.pages)
}
