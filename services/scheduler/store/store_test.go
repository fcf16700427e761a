package store

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestSnapshotsAndForksKeepApart(t *testing.T) {
	s := New()
	for id := range model.ContainerID(2 * rowsPerTxn) {
		s.Put(&model.Container{ID: id + 1})
	}
	snapshot := s.Snapshot()
	fork := snapshot.Fork()
	s.Delete(&model.Container{ID: 1})
	fork.Put(&model.Node{NodeSpec: model.NodeSpec{Name: "n"}})

	assert.Nil(t, s.Snapshot().Read().Container(1))
	assert.NotNil(t, fork.Snapshot().Read().Container(1))
	assert.Nil(t, s.Read().Node("n"))
	assert.Nil(t, snapshot.Read().Node("n"))
	rest := slices.Collect(snapshot.Read().Containers(255))
	require.Len(t, rest, 2*rowsPerTxn-254)
	assert.Equal(t, []model.ContainerID{255, 256}, []model.ContainerID{rest[0].ID, rest[1].ID})
}

func TestNamesThatArePrefixesListInOrder(t *testing.T) {
	s := New()
	names := []string{"n", "n-1", "n-10", "n-2", "o"}
	for _, name := range names {
		s.Put(&model.Node{NodeSpec: model.NodeSpec{Name: name}})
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
	first, second := &model.App{ID: 1, Spec: &model.AppSpec{Name: "etl"}}, &model.App{ID: 2, Spec: &model.AppSpec{Name: "etl"}}
	s.AddApp(first)
	s.AddApp(second)
	s.RemoveApp(first)
	assert.Same(t, second, s.Read().AppByName("etl"))
	s.RemoveApp(second)
	assert.Nil(t, s.Read().AppByName("etl"))
}
