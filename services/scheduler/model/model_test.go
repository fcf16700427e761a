package model

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestContainerIDs(t *testing.T) {
	for text, id := range map[string]ContainerID{"c7": 7, "c3-7": ContainerID(EpochBase(3) + 7)} {
		assert.Equal(t, text, id.String())
		parsed, err := ParseContainerID(text)
		require.NoError(t, err)
		assert.Equal(t, id, parsed)
	}
	for _, text := range []string{"", "7", "c", "c0", "c-7", "c3-", "p7", "c99999999-1", "c1-2-3"} {
		_, err := ParseContainerID(text)
		assert.Error(t, err, text)
	}
}

func TestIndexSetAgreesWithAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	var set IndexSet
	model := map[int]bool{}
	for range 5000 {
		index := random.IntN(24)
		require.Equal(t, model[index], set.Has(index))
		if random.IntN(3) > 0 {
			require.Equal(t, !model[index], set.Add(index))
			model[index] = true
		} else {
			require.Equal(t, model[index], set.Remove(index))
			delete(model, index)
		}
		lowest := 0
		for model[lowest] {
			lowest++
		}
		require.Equal(t, []int{len(model), lowest}, []int{set.Len(), set.LowestMissing()})
		for i := 1; i < len(set); i++ {
			require.Less(t, set[i-1].To, set[i].From)
		}
	}
}

func TestAppIDs(t *testing.T) {
	id := AppID(EpochBase(3) + 12)
	parsed, err := ParseAppID(id.String())
	require.NoError(t, err)
	require.Equal(t, id, parsed)
	for _, text := range []string{"", "3-12", "c3-12", "a", "a0"} {
		_, err := ParseAppID(text)
		require.Error(t, err, text)
	}
}
