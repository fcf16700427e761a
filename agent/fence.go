package agent

import (
	"fmt"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// refusal is why the agent will not obey a scheduler. It counts as UNAVAILABLE, so the next address is tried.
type refusal string

func (r refusal) Error() string              { return string(r) }
func (r refusal) GRPCStatus() *status.Status { return status.New(codes.Unavailable, string(r)) }

// admit decides whether to obey a leader, and remembers it if so.
func (a *agent) admit(w *heddlev1.Welcome) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.cluster != "" && w.GetClusterId() != a.cluster {
		a.advance()
		if running := a.host.Running(); running > 0 {
			return refusal(fmt.Sprintf("it leads cluster %s, but this agent runs %d containers of cluster %s: "+
				"start the scheduler with its former journal, or restart this agent to drop them", w.GetClusterId(), running, a.cluster))
		}
		a.Log.Warn("moving to another cluster", "from", a.cluster, "to", w.GetClusterId())
		// The new cluster uses the same ids, so no old exit may be kept.
		for _, n := range a.Nodes {
			a.host.AddNode(n.Name, n.Resources)
		}
		a.epoch = 0
	}
	if w.GetEpoch() < a.epoch {
		return refusal(fmt.Sprintf("its epoch is %d, but this agent has obeyed epoch %d: "+
			"it has been replaced; if it was restored from an old copy of its journal, restart this agent", w.GetEpoch(), a.epoch))
	}
	a.cluster, a.epoch = w.GetClusterId(), w.GetEpoch()
	return nil
}
