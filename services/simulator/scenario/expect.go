package scenario

import (
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// StateRejected is the state reported for an application that the scheduler refused.
const StateRejected = "rejected"

// Expectation is one thing that must be true at the end, of some applications:
// those of App, which may name a series, or those under Queue, or else all.
type Expectation struct {
	Position   yamlfile.Position
	App, Queue string
	// Field is a key of an application in the report.
	Field string
	// Range bounds the field's sum. If it is nil, the field must be Word in every application.
	Range *Range
	Word  string
}

// Range is the numbers from Least to Most.
type Range struct{ Least, Most int }

func (r Range) String() string {
	if r.Least == r.Most {
		return fmt.Sprint(r.Least)
	}
	return fmt.Sprintf("%d to %d", r.Least, r.Most)
}

// UnmarshalNode reads a number, or [least, most].
func (r *Range) UnmarshalNode(node yamlfile.Node) error {
	least, most := node, node
	if node.Len() == 2 {
		least, most = node.Index(0), node.Index(1)
	} else if !node.IsScalar() {
		return node.Expected("a number, or [least, most]")
	}
	if err := least.Decode(&r.Least); err != nil {
		return err
	}
	if err := most.Decode(&r.Most); err != nil {
		return err
	}
	if r.Least > r.Most {
		return node.Errorf("no number is in [%d, %d]; write the least first", r.Least, r.Most)
	}
	return nil
}

type state string

func (state) Values() []string {
	return append(heddlev1.Words[heddlev1.ApplicationState](), StateRejected)
}

type cause string

func (cause) Values() []string { return append(heddlev1.Words[heddlev1.WaitCause](), "") }

type wanted struct {
	Source     yamlfile.Node `yaml:",source"`
	Running    *Range        `yaml:"running"`
	Pending    *Range        `yaml:"pending"`
	Finished   *Range        `yaml:"finished"`
	Preempted  *Range        `yaml:"preempted"`
	State      state         `yaml:"state"`
	WaitingFor cause         `yaml:"waitingFor"`
	Queue      string        `yaml:"queue"`
	User       string        `yaml:"user"`
}

// UnmarshalNode refuses a key with no value, which would check nothing.
func (w *wanted) UnmarshalNode(node yamlfile.Node) error {
	for key, value := range node.Entries() {
		if !value.Exists() {
			return value.Errorf("%q has no value", key)
		}
	}
	type fields wanted
	return node.Decode((*fields)(w))
}

func (w *wanted) expectations(app, queue string) []Expectation {
	ranges := map[string]*Range{"running": w.Running, "pending": w.Pending, "finished": w.Finished, "preempted": w.Preempted}
	words := map[string]string{"state": string(w.State), "waitingFor": string(w.WaitingFor), "queue": w.Queue, "user": w.User}
	var list []Expectation
	for field, value := range w.Source.Entries() {
		list = append(list, Expectation{value.Position(), app, queue, field, ranges[field], words[field]})
	}
	return list
}

func decodeExpect(node yamlfile.Node) ([]Expectation, error) {
	var expect struct {
		Total  wanted             `yaml:"total"`
		Apps   map[string]*wanted `yaml:"apps"`
		Queues map[string]*wanted `yaml:"queues"`
	}
	if err := node.Decode(&expect); err != nil {
		return nil, err
	}
	list := expect.Total.expectations("", "")
	for _, name := range slices.Sorted(maps.Keys(expect.Apps)) {
		list = append(list, expect.Apps[name].expectations(name, "")...)
	}
	for _, path := range slices.Sorted(maps.Keys(expect.Queues)) {
		list = append(list, expect.Queues[path].expectations("", path)...)
	}
	return list, nil
}
