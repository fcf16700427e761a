package api

import (
	"runtime"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// turns belongs to the process, as the processors do.
var turns = make(chan struct{}, max(1, runtime.GOMAXPROCS(0)/4))

// convertInTurn converts events for a watcher, a few watchers at a time. Go shares
// the processors equally, so a thousand that were all busy would leave the writer
// and the agents' streams a thousandth each. No turn is held during a Send.
func convertInTurn(events []model.Event) []*heddlev1.Event {
	if len(events) == 0 {
		return nil
	}
	turns <- struct{}{}
	defer func() { <-turns }()
	return wire.Events(events)
}
