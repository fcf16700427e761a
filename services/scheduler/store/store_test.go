package store

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSnapshotsAndForksKeepApart(t *testing.T) {
	s := New()
	for id := range ContainerID(2 * rowsPerTxn) {
		s.Put(&Container{ID: id + 1})
	}
	snapshot := s.Snapshot()
	fork := snapshot.Fork()
	s.Delete(&Container{ID: 1})
	fork.Put(&Node{NodeSpec: NodeSpec{Name: "n"}})

	assert.Nil(t, s.Snapshot().Read().Container(1))
	assert.NotNil(t, fork.Snapshot().Read().Container(1))
	assert.Nil(t, s.Read().Node("n"))
	assert.Nil(t, snapshot.Read().Node("n"))
	rest := slices.Collect(snapshot.Read().Containers(255))
	require.Len(t, rest, 2*rowsPerTxn-254)
	assert.Equal(t, []ContainerID{255, 256}, []ContainerID{rest[0].ID, rest[1].ID})
}

func TestNamesThatArePrefixesListInOrder(t *testing.T) {
	s := New()
	names := []string{"n", "n-1", "n-10", "n-2", "o"}
	for _, name := range names {
		s.Put(&Node{NodeSpec: NodeSpec{Name: name}})
	}
	for i, from := range names {
		var listed []string
		for node := range s.Snapshot().Read().Nodes(from) {
			listed = append(listed, node.Name)
		}
		assert.Equal(t, names[i:], listed)
	}
}

func TestANameGoesToItsLatestApplication(t *testing.T) {
	s := New()
	first, second := &App{ID: 1, Spec: &AppSpec{Name: "etl"}}, &App{ID: 2, Spec: &AppSpec{Name: "etl"}}
	s.AddApp(first)
	s.AddApp(second)
	s.RemoveApp(first)
	assert.Same(t, second, s.Read().AppByName("etl"))
	s.RemoveApp(second)
	assert.Nil(t, s.Read().AppByName("etl"))
}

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
