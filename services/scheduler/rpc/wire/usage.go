package wire

import (
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Usage converts what a queue or a user has used.
func Usage(u *model.Usage) *heddlev1.Usage {
	return &heddlev1.Usage{Queue: u.Queue, User: u.User, UsedResourceSeconds: byName(u.Used), LostResourceSeconds: byName(u.Lost)}
}

func addUse(m *heddlev1.Application, requests []model.RequestStatus) {
	var used, lost, preempted model.Work
	for _, r := range requests {
		used.Hold(r.Resources, r.Use.Ran)
		lost.Hold(r.Resources, r.Use.Lost)
		preempted.Hold(r.Resources, float64(r.Use.Preempted))
	}
	m.UsedResourceSeconds, m.LostResourceSeconds, m.PreemptedResources = byName(used), byName(lost), byName(preempted)
}

func byName(w model.Work) map[string]float64 {
	if len(w) == 0 {
		return nil
	}
	values := make(map[string]float64, len(w))
	for _, a := range w {
		values[a.Name] = a.Value
	}
	return values
}

func waitPart(p model.WaitPart) *heddlev1.WaitPart {
	return &heddlev1.WaitPart{Cause: causes[p.Cause], Queue: p.Queue, PerUser: p.PerUser, Seconds: p.Time.Seconds()}
}
