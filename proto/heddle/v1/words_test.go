package heddlev1

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestWords(t *testing.T) {
	require.Equal(t, "fair-share", Word(PreemptionReason_PREEMPTION_REASON_FAIR_SHARE))
	require.Empty(t, Word(Outcome_OUTCOME_UNSPECIFIED))
	require.Empty(t, Word(Outcome(99)))

	cause, err := ParseWord[WaitCause]("No-Matching-Node")
	require.NoError(t, err)
	require.Equal(t, WaitCause_WAIT_CAUSE_NO_MATCHING_NODE, cause)

	_, err = ParseWord[NodeState]("gone")
	require.EqualError(t, err, `"gone" is not one of ready, disconnected, awaited`)
}

func TestOnlyFinalStatesHaveEnded(t *testing.T) {
	var ended []string
	for number := range int32(len(ApplicationState_name)) {
		if state := ApplicationState(number); state.Ended() {
			ended = append(ended, Word(state))
		}
	}
	require.Equal(t, []string{"finished", "failed", "killed"}, ended)
}
