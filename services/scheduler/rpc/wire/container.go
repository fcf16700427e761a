package wire

import (
	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// sampleSize bounds the lists of containers in replies that have no pages.
const sampleSize = 1000

// Container converts a container that has not ended.
func Container(c *model.Container) *heddlev1.Container { return new(Converter).Container(c) }

// Containers converts containers that have not ended.
func Containers(list []*model.Container) []*heddlev1.Container {
	return each(list, new(Converter).Container)
}

// Sample converts the start of a list that may be long, and counts all of it.
func Sample(list []*model.Container) ([]*heddlev1.Container, int32) {
	return Containers(list[:min(len(list), sampleSize)]), int32(len(list))
}

// Events converts events.
func Events(list []model.Event) []*heddlev1.Event { return each(list, new(Converter).Event) }

// ContainerState returns the state of a container that has not ended.
func ContainerState(c *model.Container) heddlev1.ContainerState {
	switch {
	case c.Stopping:
		return heddlev1.ContainerState_CONTAINER_STATE_STOPPING
	case c.Warning != nil:
		return heddlev1.ContainerState_CONTAINER_STATE_WARNED
	}
	return heddlev1.ContainerState_CONTAINER_STATE_RUNNING
}

// Converter converts many containers or events, and formats what a run of them
// has in common only once. The zero value is ready.
type Converter struct {
	// Private includes what only an application's user may read.
	Private bool

	origin    *model.Origin
	appID     string
	resources map[string]string
}

// Container converts a container that has not ended.
func (v *Converter) Container(c *model.Container) *heddlev1.Container {
	if v.origin != c.Origin {
		*v = Converter{v.Private, c.Origin, c.App.String(), quantities(c.Resources)}
	}
	return &heddlev1.Container{
		Id:            c.ID.String(),
		Application:   c.AppName,
		ApplicationId: v.appID,
		Queue:         c.Queue,
		User:          c.User,
		Request:       c.Request,
		Task:          c.Task,
		Attempt:       c.Attempt,
		Node:          c.Node,
		Resources:     v.resources,
		State:         ContainerState(c),
		StartTime:     timestamp(c.Started),
		Plan:          c.Plan.String(),
		Warning:       warning(c.Warning),
		Devices:       Devices(c.Devices),
		TimeLimit:     optionalDuration(c.TimeLimit),
		Saved:         optionalDuration(c.Saved),
	}
}

// Subject converts the container that an event is about.
func (v *Converter) Subject(e model.Event) *heddlev1.Container {
	m := v.Container(e.Container)
	if e.Type == model.EventRelease {
		setEnd(m, e.At, e.Outcome, e.Status, v.Private)
	}
	return m
}

// Event converts an event.
func (v *Converter) Event(e model.Event) *heddlev1.Event {
	m := &heddlev1.Event{Time: timestamp(e.At), Type: eventTypes[e.Type]}
	switch {
	case e.Container != nil:
		m.Subject = &heddlev1.Event_Container{Container: v.Subject(e)}
	case e.App != nil:
		m.Subject = &heddlev1.Event_Application{Application: App(e.App)}
	case e.Node != nil:
		m.Subject = &heddlev1.Event_Node{Node: Node(e.Node)}
	}
	if e.Type == model.EventAllocate {
		m.Waited = durationpb.New(e.Waited)
	}
	return m
}

// Devices converts the devices that a container holds.
func Devices(held model.Devices) map[string]*heddlev1.Devices {
	if len(held) == 0 {
		return nil
	}
	m := make(map[string]*heddlev1.Devices, len(held))
	for name, indexes := range held {
		m[name] = &heddlev1.Devices{Indexes: each(indexes, func(i int) int32 { return int32(i) })}
	}
	return m
}

func warning(w *model.Warning) *heddlev1.Warning {
	if w == nil {
		return nil
	}
	return &heddlev1.Warning{
		Plan:           w.Plan.String(),
		Reason:         reasons[w.Reason],
		ForApplication: w.ForApp,
		ForQueue:       w.ForQueue,
		Deadline:       timestamp(w.Deadline),
	}
}
