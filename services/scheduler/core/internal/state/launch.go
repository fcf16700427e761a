package state

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// A batch application's gang counts only what the members of one launch have done
// together. A launch's containers are numbered in the order of their requests and
// tasks, so each member's id tells which launch it belongs to, to any later leader.

// Whole reports whether the unit is a gang that only ever starts with all its members.
func (u *Unit) Whole() bool { return u.Gang && !u.App.Spec.Open }

// Launch returns the id of the first member of the gang's latest launch, or zero if that is not known.
func (u *Unit) Launch() model.ContainerID { return u.Requests[0].progress.Launch }

// SetLaunch records the gang's latest launch.
func (u *Unit) SetLaunch(first model.ContainerID) {
	u.Requests[0].progress.Launch = first
	u.Requests[0].noteProgress()
}

// LaunchOf returns the launch of the container that runs a task of a whole gang.
func (r *Request) LaunchOf(id model.ContainerID, task int32) model.ContainerID {
	for _, earlier := range r.Unit.Requests[:slices.Index(r.Unit.Requests, r)] {
		id -= model.ContainerID(earlier.Spec.Count)
	}
	return id - model.ContainerID(task)
}

// beginLaunch records a whole gang's start on the spots, and puts them in the order of their requests.
func (u *Unit) beginLaunch(spots []Spot) {
	slices.SortStableFunc(spots, func(a, b Spot) int { return cmp.Compare(a.Request.Index, b.Request.Index) })
	u.SetLaunch(u.Account.Pool.lastContainer + 1)
}
