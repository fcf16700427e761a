package scenario

import (
	"path/filepath"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// Load reads a scenario file, and the configuration files that it names. The
// caller may replace or add parts, and should then call Validate.
func Load(path string) (*Scenario, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse is Load for a file that has been read.
func Parse(path string, data []byte) (*Scenario, error) {
	return parse(path, data, configfile.Load)
}

type reader struct {
	Scenario
	dir string
	// loadConfig is replaced for fuzzing, which must open no file that its input names.
	loadConfig func(path, yarnSite string) (*configfile.File, error)
	// loaded has the configurations by their paths, which many events may share.
	loaded map[[2]string]*config.Config
}

func parse(path string, data []byte, loadConfig func(path, yarnSite string) (*configfile.File, error)) (*Scenario, error) {
	file, err := workload.ParseFile(path, data)
	if err != nil {
		return nil, err
	}
	if file.Until != nil && *file.Until > workload.MaxTime {
		return nil, file.Source.Key("until").Expected("at most ten years")
	}
	r := reader{Scenario{Until: file.Until}, filepath.Dir(path), loadConfig, map[[2]string]*config.Config{}}
	if r.Config, err = r.config(file.Source); err != nil {
		return nil, err
	}
	if r.Nodes, err = decodeNodes(file.Nodes); err != nil {
		return nil, err
	}
	if r.Apps, err = decodeApps(file.Apps); err != nil {
		return nil, err
	}
	if r.Events, err = r.events(file.Events); err != nil {
		return nil, err
	}
	if r.Expect, err = decodeExpect(file.Expect); err != nil {
		return nil, err
	}
	return &r.Scenario, nil
}

// config reads the keys "config" and "yarnSite" of a mapping.
func (r *reader) config(mapping yamlfile.Node) (*config.Config, error) {
	value, site := mapping.Key("config"), mapping.Key("yarnSite")
	switch {
	case site.Exists() && !value.IsScalar():
		return nil, site.Errorf(`"yarnSite" goes with a "config" that names a YARN file`)
	case !value.Exists():
		return nil, nil
	case !value.IsScalar():
		return config.Decode(value)
	}
	paths := [2]string{r.resolve(value.Text()), r.resolve(site.Text())}
	if cfg := r.loaded[paths]; cfg != nil {
		return cfg, nil
	}
	file, err := r.loadConfig(paths[0], paths[1])
	if err != nil {
		return nil, value.Errorf("%w", err)
	}
	if summary := file.Summary(); summary != "" {
		r.Notes = append(r.Notes, summary)
	}
	r.loaded[paths] = file.Config
	return file.Config, nil
}

func (r *reader) resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(r.dir, path)
}

func decodeApps(list yamlfile.Node) ([]App, error) {
	entries, err := workload.Decode(list)
	if err != nil {
		return nil, err
	}
	var apps []App
	for _, entry := range entries {
		if err := rules.Check(entry.Spec); err != nil {
			return nil, entry.Source.Errorf("%w", err)
		}
		spec, err := wire.ParseSpec(entry.Spec)
		if err != nil {
			return nil, entry.Source.Errorf("%w", err)
		}
		for name, at := range entry.Copies() {
			spec.Name = name
			apps = append(apps, App{At: at, Series: entry.Name, Position: entry.Source.Position(), AppSpec: spec})
		}
	}
	return apps, nil
}

// ParseNodes reads a file that holds a list of nodes, alone or under the key "nodes".
func ParseNodes(path string, data []byte) ([]Node, error) {
	list, err := yamlfile.Parse(path, data)
	if err != nil {
		return nil, err
	}
	if !list.IsList() {
		var file workload.File
		if err := list.Decode(&file); err != nil {
			return nil, err
		}
		list = file.Nodes
	}
	return decodeNodes(list)
}

func decodeNodes(list yamlfile.Node) ([]Node, error) {
	var items []struct {
		workload.Series `yaml:",inline"`
		Resources       resource.List     `yaml:"resources"`
		Labels          map[string]string `yaml:"labels"`
		Pool            string            `yaml:"pool"`
	}
	if err := list.Decode(&items); err != nil {
		return nil, err
	}
	var nodes []Node
	roll := workload.Roll{}
	for _, item := range items {
		if err := roll.Add(item.Series); err != nil {
			return nil, err
		}
		spec := model.NodeSpec{Name: item.Name, Resources: item.Resources, Labels: item.Labels, Pool: item.Pool}
		if err := CheckNode(spec); err != nil {
			return nil, item.Source.Errorf("%w", err)
		}
		for name, at := range item.Copies() {
			spec.Name = name
			nodes = append(nodes, Node{at, spec})
		}
	}
	return nodes, nil
}

// CheckNode applies the rules that an agent's description of a node must meet.
func CheckNode(spec model.NodeSpec) error {
	return rules.Check(&heddlev1.NodeSpec{Name: spec.Name, Resources: spec.Resources.Values(), Labels: spec.Labels, Pool: spec.Pool})
}
