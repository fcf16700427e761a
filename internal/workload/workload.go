// Package workload reads the `apps:` list that scenarios and `heddle submit -f`
// share, and turns it into the API's submissions. Whether a scheduler accepts
// them is for that scheduler to say.
package workload

import (
	"cmp"
	"slices"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// MaxRequests bounds the requests of all the applications in a file, copies included.
const MaxRequests = 2_000_000

// Entry is one item of the list: an application, or a series of copies of one.
type Entry struct {
	Series
	// Spec has the entry's name, not a copy's.
	Spec *heddlev1.ApplicationSpec
}

// App is one application to submit.
type App struct {
	Name string
	// At is the time from the start of the workload.
	At       time.Duration
	Position yamlfile.Position
	shared   *heddlev1.ApplicationSpec
}

// Spec returns the submission, which the caller may modify.
func (a App) Spec() *heddlev1.ApplicationSpec {
	spec := proto.CloneOf(a.shared)
	spec.Name = a.Name
	return spec
}

// Load reads the applications of a file, by time and then in file order. The
// file may be a whole scenario, whose other parts are passed over.
func Load(path string) ([]App, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := ParseFile(path, data)
	if err != nil {
		return nil, err
	}
	entries, err := Decode(file.Apps)
	if err != nil {
		return nil, err
	}
	var apps []App
	for _, entry := range entries {
		for name, at := range entry.Copies() {
			apps = append(apps, App{name, at, entry.Source.Position(), entry.Spec})
		}
	}
	if len(apps) == 0 {
		return nil, file.Apps.Errorf("there is nothing to submit: list applications under apps")
	}
	slices.SortStableFunc(apps, func(a, b App) int { return cmp.Compare(a.At, b.At) })
	return apps, nil
}

// File is the top level of a scenario, with its parts not yet decoded.
type File struct {
	Source   yamlfile.Node  `yaml:",source"`
	Config   yamlfile.Node  `yaml:"config"`
	YarnSite string         `yaml:"yarnSite"`
	Nodes    yamlfile.Node  `yaml:"nodes"`
	Apps     yamlfile.Node  `yaml:"apps"`
	Events   yamlfile.Node  `yaml:"events"`
	Until    *time.Duration `yaml:"until"`
	Expect   yamlfile.Node  `yaml:"expect"`
}

// ParseFile reads the top level. The path is only for messages.
func ParseFile(path string, data []byte) (file File, err error) {
	root, err := yamlfile.Parse(path, data)
	if err == nil {
		err = root.Decode(&file)
	}
	return file, err
}

// Decode reads the list of applications.
func Decode(list yamlfile.Node) ([]Entry, error) {
	var items []application
	if err := list.Decode(&items); err != nil {
		return nil, err
	}
	entries := make([]Entry, len(items))
	roll, requests := Roll{}, 0
	for i, item := range items {
		if err := roll.Add(item.Series); err != nil {
			return nil, err
		}
		if requests += item.Len() * len(item.Requests); requests > MaxRequests {
			return nil, item.Source.Errorf("with their copies, the applications have more than the limit of %d requests", MaxRequests)
		}
		spec, err := item.spec()
		if err != nil {
			return nil, err
		}
		entries[i] = Entry{item.Series, spec}
	}
	return entries, linkDependencies(entries)
}
