package hub

import (
	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// newLaunch returns a launch of no containers yet.
func newLaunch(o *model.Origin) *heddlev1.Launch {
	origin := &heddlev1.Origin{Application: uint64(o.App), Request: o.Request, Resources: o.Resources.Values()}
	launch := &heddlev1.Launch{Containers: &heddlev1.Containers{Origin: origin}, Payload: o.Payload, ApplicationName: o.AppName}
	if o.TimeLimit > 0 {
		launch.TimeLimit = durationpb.New(o.TimeLimit)
	}
	return launch
}

func addToLaunch(launch *heddlev1.Launch, o order) {
	c, list := o.container, launch.Containers
	launch.SavedNanos = setEntry(launch.SavedNanos, len(list.Ids), int64(c.Saved))
	list.Ids = append(list.Ids, uint64(c.ID))
	list.Nodes = append(list.Nodes, o.node)
	list.Tasks = append(list.Tasks, c.Task)
	list.SetLastDevices(c.Devices)
}

// setEntry adds to a column whose zeros at the end are left out.
func setEntry[T int32 | int64](column []T, i int, value T) []T {
	if value == 0 {
		return column
	}
	return append(append(column, make([]T, i-len(column))...), value)
}
