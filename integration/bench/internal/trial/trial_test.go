package trial

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func load(t *testing.T, size Size) *Workload {
	w, err := size.Load("../../" + Root)
	require.NoError(t, err)
	return w
}

func TestSizes(t *testing.T) {
	for size, want := range map[Size][]int{
		{File: "fill"}:               {5000, 0, 50_000, 0},
		{File: "tenants"}:            {5000, 0, 100_000, 0},
		{File: "tenants", Times: 10}: {50_000, 0, 1_000_000, 0},
		{File: "reclaim"}:            {1000, 16_000, 8000, 8000},
		{File: "reclaim", Over: 10}:  {100, 1600, 800, 800},
	} {
		w := load(t, size)
		require.Equal(t, want, []int{len(w.Nodes), Containers(w.Before...), Containers(w.Timed...), w.Preempted}, size)
	}
}

func TestVerifyRefusesWorkThatWasNotDone(t *testing.T) {
	w := load(t, Size{File: "reclaim", Over: 500})
	var right []Placement
	for i, apps := range [][]string{{"a-0", "a-1", "a-2", "a-3", "a-4", "a-5", "a-6", "a-7"}, {"b-0", "b-1", "b-2", "b-3", "b-4", "b-5", "b-6", "b-7"}} {
		for _, app := range slices.Repeat(apps, 2) {
			right = append(right, Placement{app, w.Nodes[i].Name})
		}
	}
	require.NoError(t, w.Verify(right))
	require.ErrorContains(t, w.Verify(right[:31]), "b-7 has 1 containers, not 2")
	require.ErrorContains(t, w.Verify(right[1:]), "31 containers are running, not 32")
	right[0].Node = w.Nodes[1].Name
	require.ErrorContains(t, w.Verify(right), "too little cpu")
}

func TestPercentile(t *testing.T) {
	require.Equal(t, 2, Percentile([]int{3, 1, 2}, 50))
	hundred := make([]int, 100)
	for i := range hundred {
		hundred[i] = 100 - i
	}
	require.Equal(t, 99, Percentile(hundred, 99))
	require.Equal(t, 100, Percentile(hundred, 100))
}
