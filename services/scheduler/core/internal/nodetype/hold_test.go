package nodetype

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// placeEach tries every member on every node.
func placeEach(members, rooms []vec.Vec) bool {
	return len(members) == 0 || slices.ContainsFunc(rooms, func(room vec.Vec) bool {
		if !room.Covers(members[0]) {
			return false
		}
		room.Add(members[0], -1)
		defer room.Add(members[0], 1)
		return placeEach(members[1:], rooms)
	})
}

func TestHoldAgreesWithTryingEveryWay(t *testing.T) {
	random, answers := rand.New(rand.NewPCG(1, 1)), map[bool]int{}
	size := func(most int64) vec.Vec { return vec.Vec{1 + random.Int64N(most), random.Int64N(most)} }
	for range 5000 {
		table := NewTable(0, nil)
		var rooms, members []vec.Vec
		var taken *Type
		for capacity := size(8); len(rooms) == 0 || (len(rooms) < 5 && random.IntN(4) > 0); {
			taken, rooms = table.Join(capacity, &model.Node{}), append(rooms, slices.Clone(capacity))
			if random.IntN(2) == 0 {
				capacity = size(8)
			}
		}
		rest := rooms[len(rooms)-1]
		rest[0] -= random.Int64N(2)
		parts := make([]Part, 1+random.IntN(3))
		for i := range parts {
			parts[i] = Part{Size: size(4), Selector: &table.Any, Count: 1 + random.IntN(2)}
			members = append(members, slices.Repeat([]vec.Vec{parts[i].Size}, parts[i].Count)...)
		}
		want := placeEach(members, rooms)
		require.Equal(t, want, Hold(table.All, parts, taken, rest), "%v on %v", members, rooms)
		answers[want]++
	}
	require.Greater(t, min(answers[true], answers[false]), 1000)
}

func TestHoldSeesThatManyNodesAreTooLittleInSum(t *testing.T) {
	table := NewTable(0, nil)
	for range 1000 {
		table.Join(vec.Vec{8, 8}, &model.Node{})
		table.Join(vec.Vec{64, 0}, &model.Node{})
	}
	parts := func(count int) []Part {
		return []Part{{Size: vec.Vec{4, 1}, Selector: &table.Any, Count: 1000}, {Size: vec.Vec{2, 1}, Selector: &table.Any, Count: count}}
	}
	require.True(t, Hold(table.All, parts(2000), nil, nil))
	require.False(t, Hold(table.All, parts(2001), nil, nil))
}
