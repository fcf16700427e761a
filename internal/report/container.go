package report

import (
	"io"
	"time"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Container is one attempt at one task.
type Container struct {
	ID        string     `json:"id"`
	App       string     `json:"app"`
	Request   string     `json:"request"`
	Node      string     `json:"node"`
	State     string     `json:"state"`
	Task      int32      `json:"task"`
	Queue     string     `json:"queue"`
	User      string     `json:"user"`
	Resources Quantities `json:"resources"`
	Started   time.Time  `json:"started,omitzero"`
	Warning   *Warning   `json:"warning,omitempty"`
	Devices   Devices    `json:"devices,omitempty"`
	// TimeLimit, and Saved, the work that its task resumed from, are seconds.
	TimeLimit float64 `json:"timeLimit,omitempty"`
	Saved     float64 `json:"saved,omitempty"`
}

// Warning says to whom a container must yield, under which rule, and by when.
type Warning struct {
	Plan     string    `json:"plan"`
	Reason   string    `json:"reason"`
	ForApp   string    `json:"forApp,omitempty"`
	Deadline time.Time `json:"deadline"`
}

// ContainerOf converts a container.
func ContainerOf(c *heddlev1.Container) Container {
	container := Container{
		ID: c.Id, App: c.Application, Request: c.Request, Node: c.Node, State: heddlev1.Word(c.State),
		Task: c.Task, Queue: c.Queue, User: c.User, Resources: present(c.Resources), Started: timeOf(c.StartTime),
		Devices: DevicesOf(c), TimeLimit: c.TimeLimit.AsDuration().Seconds(), Saved: c.Saved.AsDuration().Seconds(),
	}
	if w := c.Warning; w != nil {
		container.Warning = &Warning{w.Plan, heddlev1.Word(w.Reason), w.ForApplication, timeOf(w.Deadline)}
	}
	return container
}

// ContainerTable prints one row for each container.
func ContainerTable(w io.Writer, containers []Container) {
	header := []string{"ID", "APP", "REQUEST", "TASK", "NODE", "STATE", "RESOURCES", "DEVICES", "YIELDS TO"}
	Table(w, header, All(containers, func(c Container) []string {
		return []string{c.ID, c.App, c.Request, itoa(c.Task), c.Node, c.State, c.Resources.String(), c.Devices.String(), c.yieldsTo()}
	}))
}

func (c Container) yieldsTo() string {
	if c.Warning == nil {
		return ""
	}
	return beneficiary(c.Warning.ForApp, c.Warning.Reason)
}

func beneficiary(app, reason string) string {
	if app == "" {
		return "an operator"
	}
	return app + " (" + reason + ")"
}
