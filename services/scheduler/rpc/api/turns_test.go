package api

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func TestAWatcherWaitsForItsTurnAndGivesItBack(t *testing.T) {
	defer func(shared chan struct{}) { turns = shared }(turns)
	synctest.Test(t, func(t *testing.T) {
		turns = make(chan struct{}, 1)
		turns <- struct{}{} // another watcher's
		require.Empty(t, convertInTurn(nil), "a message with no events needs no turn")

		converted := make(chan []*heddlev1.Event, 1)
		go func() { converted <- convertInTurn([]model.Event{{Type: model.EventNode, Node: &model.Node{}}}) }()
		synctest.Wait()
		require.Empty(t, converted)

		<-turns
		require.Len(t, <-converted, 1)
		require.Empty(t, turns)
	})
}
