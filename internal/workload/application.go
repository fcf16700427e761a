package workload

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

type application struct {
	Series            `yaml:",inline"`
	Queue             string         `yaml:"queue"`
	User              string         `yaml:"user"`
	Groups            words          `yaml:"groups"`
	Priority          *int32         `yaml:"priority"`
	Master            *master        `yaml:"master"`
	Requests          []request      `yaml:"requests"`
	Open              bool           `yaml:"open"`
	Gang              bool           `yaml:"gang"`
	Lifetime          *time.Duration `yaml:"lifetime"`
	MaxRetries        *int32         `yaml:"maxRetries"`
	MaxMasterRestarts *int32         `yaml:"maxMasterRestarts"`

	Labels     map[string]string `yaml:"labels"`
	DependsOn  words             `yaml:"dependsOn"`
	Lease      *time.Duration    `yaml:"lease"`
	AtMostOnce bool              `yaml:"atMostOnce"`
}

// container is what a master and a task have in common.
type container struct {
	Source       yamlfile.Node    `yaml:",source"`
	Resources    resource.List    `yaml:"resources"`
	Pool         string           `yaml:"pool"`
	NodeSelector map[string]words `yaml:"nodeSelector"`
	PreferNodes  words            `yaml:"preferNodes"`
	PreferRacks  words            `yaml:"preferRacks"`
	TimeLimit    *time.Duration   `yaml:"timeLimit"`

	Command []string          `yaml:"command"`
	Env     map[string]string `yaml:"env"`
	Payload string            `yaml:"payload"`
	Inputs  words             `yaml:"inputs"`
	Workdir string            `yaml:"workdir"`

	Duration    *time.Duration `yaml:"duration"`
	StartDelay  *time.Duration `yaml:"startDelay"`
	FailureRate float64        `yaml:"failureRate"`
	Seed        uint64         `yaml:"seed"`
	Yields      bool           `yaml:"yields"`
}

type request struct {
	Name       string         `yaml:"name"`
	Count      int32          `yaml:"count"`
	After      *time.Duration `yaml:"after"`
	Gang       bool           `yaml:"gang"`
	Within     string         `yaml:"within"`
	Checkpoint *time.Duration `yaml:"checkpoint"`
	Container  container      `yaml:",inline"`
}

func (r *request) SetDefaults() { r.Name, r.Count = "tasks", 1 }

// master is written as its resources alone, or as a container with the key "resources".
type master struct{ container }

func (m *master) UnmarshalNode(node yamlfile.Node) error {
	if node.Key("resources").Exists() {
		return node.Decode(&m.container)
	}
	m.Source = node
	return node.Decode(&m.Resources)
}

// words is a list, or one word in place of a list of one.
type words []string

func (w *words) UnmarshalNode(node yamlfile.Node) error {
	if node.IsScalar() {
		*w = words{node.Text()}
		return nil
	}
	return node.Decode((*[]string)(w))
}

func (a *application) spec() (*heddlev1.ApplicationSpec, error) {
	if len(a.Requests) == 0 && !a.Open {
		return nil, a.Source.Errorf("%s asks for nothing: add requests, such as [{count: 4, resources: {cpu: 1}}]", a.Name)
	}
	spec := &heddlev1.ApplicationSpec{
		Name: a.Name, Queue: a.Queue, User: a.User, Groups: a.Groups, Open: a.Open, Gang: a.Gang,
		Priority:          optionalInt(a.Priority),
		Lifetime:          optionalDuration(a.Lifetime),
		MaxRetries:        optionalInt(a.MaxRetries),
		MaxMasterRestarts: optionalInt(a.MaxMasterRestarts),
		Labels:            a.Labels, DependsOn: a.DependsOn, Lease: optionalDuration(a.Lease), AtMostOnce: a.AtMostOnce,
	}
	if a.Master != nil {
		var err error
		if spec.Master, err = a.Master.message(); err != nil {
			return nil, err
		}
	}
	named := make(map[string]bool, len(a.Requests))
	for _, r := range a.Requests {
		if named[r.Name] {
			return nil, r.Container.Source.Errorf("%s has two requests named %q; give each a name of its own", a.Name, r.Name)
		}
		named[r.Name] = true
		m, err := r.Container.message()
		if err != nil {
			return nil, err
		}
		m.Name, m.Count, m.Gang, m.After = r.Name, r.Count, r.Gang, optionalDuration(r.After)
		m.Within, m.Checkpoint = r.Within, optionalDuration(r.Checkpoint)
		spec.Requests = append(spec.Requests, m)
	}
	return spec, nil
}

func (c *container) message() (*heddlev1.Request, error) {
	if len(c.Resources) == 0 {
		return nil, c.Source.Errorf("a container needs resources, such as {cpu: 1, memory: 2Gi}")
	}
	m := &heddlev1.Request{
		Resources: c.Resources.Strings(), Pool: c.Pool, PreferNodes: c.PreferNodes, PreferRacks: c.PreferRacks,
		TimeLimit: optionalDuration(c.TimeLimit),
		Command:   c.Command, Env: c.Env, Payload: []byte(c.Payload), Inputs: c.Inputs, Workdir: c.Workdir,
		NodeSelector: make(map[string]*heddlev1.LabelValues, len(c.NodeSelector)),
		Fake: &heddlev1.FakeContainer{
			Duration: optionalDuration(c.Duration), StartDelay: optionalDuration(c.StartDelay),
			FailureRate: c.FailureRate, Seed: c.Seed, Yields: c.Yields,
		},
	}
	for label, values := range c.NodeSelector {
		m.NodeSelector[label] = &heddlev1.LabelValues{Values: values}
	}
	return m, nil
}

func optionalInt(n *int32) *wrapperspb.Int32Value {
	if n == nil {
		return nil
	}
	return wrapperspb.Int32(*n)
}

func optionalDuration(d *time.Duration) *durationpb.Duration {
	if d == nil {
		return nil
	}
	return durationpb.New(*d)
}
