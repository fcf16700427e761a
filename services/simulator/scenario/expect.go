package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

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
	// Field is a key of an application in the report, or names a figure of the whole run.
	Field string
	// Bounds are those of a figure, and Range those of a field's sum. With neither, the field must be Word in every application.
	Bounds *Bounds
	Range  *Range
	Word   string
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
func (r *Range) UnmarshalNode(node yamlfile.Node) (err error) {
	r.Least, r.Most, err = decodeEnds[int](node, "a number")
	return err
}

// decodeEnds reads [least, most], or one value that is both.
func decodeEnds[T cmp.Ordered](node yamlfile.Node, kind string) (least, most T, err error) {
	first, last := node, node
	if node.Len() == 2 {
		first, last = node.Index(0), node.Index(1)
	} else if !node.IsScalar() {
		return least, most, node.Expected(kind + ", or [least, most]")
	}
	if err = cmp.Or(first.Decode(&least), last.Decode(&most)); err == nil && least > most {
		err = node.Errorf("no number is in [%s, %s]; write the least first", first.Text(), last.Text())
	}
	return least, most, err
}

// Bounds are the least and the most that a figure may be: seconds for a wait, and a fraction for work lost.
type Bounds struct{ Least, Most float64 }

// ceiling is written as [least, most], or as the most alone.
type ceiling[T ~int64 | ~float64] struct{ least, most T }

func (c *ceiling[T]) UnmarshalNode(node yamlfile.Node) (err error) {
	if c.least, c.most, err = decodeEnds[T](node, "the most that it may be"); node.IsScalar() {
		c.least = 0
	}
	return err
}

func (c *ceiling[T]) in(unit T) *Bounds {
	if c == nil {
		return nil
	}
	return &Bounds{float64(c.least) / float64(unit), float64(c.most) / float64(unit)}
}

type percent float64

func (p *percent) UnmarshalNode(node yamlfile.Node) error {
	number, marked := strings.CutSuffix(node.Text(), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if err != nil || !(value >= 0) || !marked && value != 0 {
		return node.Expected("a percentage, such as 1.5%")
	}
	*p = percent(value)
	return nil
}

type state string

func (state) Values() []string {
	return append(heddlev1.Words[heddlev1.ApplicationState](), StateRejected)
}

type cause string

func (cause) Values() []string { return append(heddlev1.Words[heddlev1.WaitCause](), "") }

type wanted struct {
	Source     yamlfile.Node           `yaml:",source"`
	Running    *Range                  `yaml:"running"`
	Pending    *Range                  `yaml:"pending"`
	Finished   *Range                  `yaml:"finished"`
	Preempted  *Range                  `yaml:"preempted"`
	WaitMean   *ceiling[time.Duration] `yaml:"waitMean"`
	WaitP95    *ceiling[time.Duration] `yaml:"waitP95"`
	WaitMax    *ceiling[time.Duration] `yaml:"waitMax"`
	Slowdown   *ceiling[float64]       `yaml:"slowdown"`
	WorkLost   *ceiling[percent]       `yaml:"workLost"`
	State      state                   `yaml:"state"`
	WaitingFor cause                   `yaml:"waitingFor"`
	Queue      string                  `yaml:"queue"`
	User       string                  `yaml:"user"`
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
	bounds := map[string]*Bounds{
		"waitMean": w.WaitMean.in(time.Second), "waitP95": w.WaitP95.in(time.Second), "waitMax": w.WaitMax.in(time.Second),
		"slowdown": w.Slowdown.in(1), "workLost": w.WorkLost.in(100),
	}
	var list []Expectation
	for field, value := range w.Source.Entries() {
		list = append(list, Expectation{value.Position(), app, queue, field, bounds[field], ranges[field], words[field]})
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
		if w := expect.Apps[name]; w.WorkLost != nil {
			return nil, w.Source.Key("workLost").Errorf("workLost is kept for queues and the total; for an application use preempted")
		}
		list = append(list, expect.Apps[name].expectations(name, "")...)
	}
	for _, path := range slices.Sorted(maps.Keys(expect.Queues)) {
		list = append(list, expect.Queues[path].expectations("", path)...)
	}
	return list, nil
}
