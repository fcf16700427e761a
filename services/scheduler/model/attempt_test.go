package model

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestAFailureOutlastsTheExitsThatFollowIt(t *testing.T) {
	kept := WithAttempt(nil, Attempt{Container: 1, Outcome: OutcomeFailed})
	first := kept
	for id := ContainerID(2); id <= 100; id++ {
		kept = WithAttempt(kept, Attempt{Container: id, Outcome: OutcomeKilled})
	}
	var ids []ContainerID
	for _, a := range kept {
		ids = append(ids, a.Container)
	}
	require.Equal(t, []ContainerID{1, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100}, ids)
	require.Equal(t, []Attempt{{Container: 1, Outcome: OutcomeFailed}}, first)

	for range 100 {
		kept = WithAttempt(kept, Attempt{Outcome: OutcomeTimedOut})
	}
	require.Len(t, kept, 2*KeptAttempts)
}

func TestStartsCountEachTasksAttempts(t *testing.T) {
	var starts Starts
	for _, task := range []int{0, 1, 2, 1, 1} {
		starts.Add(task)
	}
	before := starts.Clone()
	starts.Finish(1)
	starts.Add(3)
	require.Equal(t, []int32{1, 3, 1, 0}, []int32{before.Of(0), before.Of(1), before.Of(2), before.Of(3)})
	require.Equal(t, Starts{IndexSet{{0, 4}}, ByTask[int]{}}, starts)
}
