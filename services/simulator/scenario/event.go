package scenario

import (
	"time"

	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// MaxEvents bounds a scenario's events, each of which may load a configuration.
const MaxEvents = 100_000

type eventItem struct {
	Source      yamlfile.Node `yaml:",source"`
	At          time.Duration `yaml:"at"`
	Config      yamlfile.Node `yaml:"config"`
	YarnSite    string        `yaml:"yarnSite"`
	RemoveNode  string        `yaml:"removeNode"`
	DrainNode   *Drain        `yaml:"drainNode"`
	UndrainNode string        `yaml:"undrainNode"`
	KillApp     string        `yaml:"killApp"`
	FinishApp   string        `yaml:"finishApp"`
	Ask         *Ask          `yaml:"ask"`
	Preempt     *preemption   `yaml:"preempt"`
}

type preemption struct {
	Containers []string `yaml:"containers"`
	App        string   `yaml:"app"`
	Queue      string   `yaml:"queue"`
	Node       string   `yaml:"node"`
	Count      int32    `yaml:"count"`
	For        string   `yaml:"for"`
}

// UnmarshalNode reads a node's name, or a mapping.
func (d *Drain) UnmarshalNode(node yamlfile.Node) error {
	if node.IsScalar() {
		d.Name = node.Text()
		return nil
	}
	type fields Drain
	return node.Decode((*fields)(d))
}

// SetDefaults names the usual request, and leaves a count that must be replaced.
func (a *Ask) SetDefaults() { a.Request, a.Count = "tasks", -1 }

func (r *reader) events(list yamlfile.Node) ([]Event, error) {
	if list.Len() > MaxEvents {
		return nil, list.Errorf("there are more events than the limit of %d", MaxEvents)
	}
	var items []eventItem
	if err := list.Decode(&items); err != nil {
		return nil, err
	}
	events := make([]Event, len(items))
	for i, item := range items {
		var err error
		if events[i], err = r.event(item); err != nil {
			return nil, err
		}
	}
	return events, nil
}

func (r *reader) event(item eventItem) (Event, error) {
	e := Event{
		At: item.At, Position: item.Source.Position(), RemoveNode: item.RemoveNode, DrainNode: item.DrainNode,
		UndrainNode: item.UndrainNode, KillApp: item.KillApp, FinishApp: item.FinishApp, Ask: item.Ask,
	}
	commands := 0
	for key, value := range item.Source.Entries() {
		if !value.Exists() || value.IsScalar() && value.Text() == "" {
			return e, value.Errorf("%q has no value", key)
		}
		if key != "at" && key != "yarnSite" {
			commands++
		}
	}
	switch {
	case commands != 1:
		return e, item.Source.Errorf("an event does one of config, removeNode, drainNode, undrainNode, killApp, finishApp, ask and preempt; this does %d", commands)
	case !item.Source.Key("at").Exists():
		return e, item.Source.Errorf(`"at" is missing: say when, as in at: 5m`)
	case e.At > workload.MaxTime:
		return e, item.Source.Key("at").Expected("at most ten years")
	case e.DrainNode != nil && e.DrainNode.Name == "":
		return e, item.Source.Errorf(`"drainNode" needs a name, as in {name: n-0, evict: true}`)
	case e.Ask != nil && (e.Ask.App == "" || e.Ask.Count < 0):
		return e, item.Source.Errorf(`"ask" needs an app and a count of 0 or more, as in {app: etl, count: 8}`)
	}
	var err error
	if item.Preempt != nil {
		if e.Preempt, err = item.Preempt.parse(); err != nil {
			return e, item.Source.Key("preempt").Errorf("%w", err)
		}
	}
	e.Config, err = r.config(item.Source)
	return e, err
}

func (p *preemption) parse() (*core.Preemption, error) {
	request := &heddlev1.PreemptRequest{
		Containers: p.Containers, Application: p.App, Queue: p.Queue, Node: p.Node, Count: p.Count, ForApplication: p.For,
	}
	if err := rules.Check(request); err != nil {
		return nil, err
	}
	parsed, err := wire.ParsePreemption(request)
	return &parsed, err
}
