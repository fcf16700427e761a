package report

import (
	"fmt"
	"time"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Event is one line of the event log.
type Event struct {
	// T is seconds since the Unix epoch, which is where a simulation starts.
	T         float64 `json:"t"`
	Type      string  `json:"type"`
	Container string  `json:"container,omitempty"`
	App       string  `json:"app,omitempty"`
	Request   string  `json:"request,omitempty"`
	Queue     string  `json:"queue,omitempty"`
	Node      string  `json:"node,omitempty"`
	Plan      string  `json:"plan,omitempty"`
	ForApp    string  `json:"forApp,omitempty"`
	Reason    string  `json:"reason,omitempty"`
	State     string  `json:"state,omitempty"`
	Message   string  `json:"message,omitempty"`
	// Devices are those that an allocated or adopted container holds on its node.
	Devices Devices `json:"devices,omitempty"`
}

// EventOf converts an event.
func EventOf(e *heddlev1.Event) Event {
	event := Event{T: float64(e.Time.AsTime().UnixNano()) / 1e9, Type: heddlev1.Word(e.Type)}
	if a := e.GetApplication(); a != nil {
		event.App, event.Queue, event.State, event.Message = a.Name, a.Queue, heddlev1.Word(a.State), a.Message
	}
	if n := e.GetNode(); n != nil {
		event.Node, event.State = n.Name, NodeOf(n).condition()
	}
	c := e.GetContainer()
	if c == nil {
		return event
	}
	event.Container, event.App, event.Request, event.Queue, event.Node = c.Id, c.Application, c.Request, c.Queue, c.Node
	switch e.Type {
	case heddlev1.EventType_EVENT_TYPE_ALLOCATE:
		event.Plan, event.Devices = c.Plan, DevicesOf(c)
	case heddlev1.EventType_EVENT_TYPE_ADOPT:
		event.Devices = DevicesOf(c)
	case heddlev1.EventType_EVENT_TYPE_PREEMPT, heddlev1.EventType_EVENT_TYPE_OBSERVE:
		w := c.Warning
		event.Plan, event.ForApp, event.Reason = w.GetPlan(), w.GetForApplication(), heddlev1.Word(w.GetReason())
	case heddlev1.EventType_EVENT_TYPE_RELEASE:
		event.Reason = heddlev1.Word(c.Outcome)
	}
	return event
}

// String writes the event as one line, with its local time. Users' text is not yet escaped.
func (e Event) String() string {
	at := time.UnixMilli(int64(e.T * 1000)).Format("15:04:05.000")
	return fmt.Sprintf("%s  %-12s  %s", at, e.Type, e.sentence())
}

func (e Event) sentence() string {
	container := fmt.Sprintf("%s of %s/%s on %s", e.Container, e.App, e.Request, e.Node)
	switch e.Type {
	case "allocate", "adopt":
		return container + suffix(" with ", e.Devices.String()) + suffix(", in room made by ", e.Plan)
	case "preempt":
		return container + " must yield to " + beneficiary(e.ForApp, e.Reason)
	case "observe":
		return container + " would yield to " + beneficiary(e.ForApp, e.Reason)
	case "reprieve":
		return container + " may stay"
	case "release":
		return container + ": " + e.Reason
	case "app":
		return e.App + " in " + e.Queue + ": " + e.State + suffix(", ", e.Message)
	case "node":
		return e.Node + ": " + e.State
	case "node-removed":
		return e.Node + " has left"
	case "config":
		return "a configuration was applied"
	}
	return ""
}

func suffix(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
