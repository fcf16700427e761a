package model_test

import (
	"maps"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestByTaskIsAMapWhoseCopiesStayAsTheyWere(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	tasks := []int{0, 1, 15, 16, 17, 255, 4096, 9_999_999, math.MaxInt32}
	var figures model.ByTask[int]
	want := map[int]int{}
	for range 1000 {
		earlier, wantedEarlier := figures, maps.Clone(want)
		task, value := tasks[random.IntN(len(tasks))], random.IntN(2)*random.IntN(9)
		figures.Set(task, value)
		if want[task] = value; value == 0 {
			delete(want, task)
		}
		require.Equal(t, value, figures.Of(task))
		require.True(t, maps.Equal(want, figures.Map()))
		require.True(t, maps.Equal(wantedEarlier, earlier.Map()))
		require.Equal(t, model.ByTaskOf(want), figures)
	}
}
