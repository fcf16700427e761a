// Package configfile loads a configuration from a local file in any format that
// Heddle reads, and says where each setting was written. It follows includes, so
// it is never given a remote caller's input.
package configfile

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/yarn"
)

// File is a loaded configuration.
type File struct {
	Path string
	// Config is valid.
	Config *config.Config
	// Scheduler, Notes and Traps are empty for Heddle's YAML.
	Scheduler yarn.Scheduler
	Notes     []yarn.Note
	Traps     []yarn.Trap
	// Locate returns where a setting, named as in config.SettingError, was
	// written. For one left out it returns the nearest thing that was.
	Locate func(queue, key string) yamlfile.Position
}

// IsYARN reports whether a file can be read, and holds YARN's settings.
func IsYARN(path string) bool {
	data, err := yamlfile.ReadFile(path)
	return err == nil && yarn.Recognizes(data)
}

// Load reads Heddle's YAML or the settings of either of YARN's schedulers, told
// apart by content. yarnSite names a yarn-site.xml for the latter, or is empty.
func Load(path, yarnSite string) (*File, error) {
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if yarn.Recognizes(data) {
		imported, err := yarn.Load(path, data, yarnSite)
		if err != nil {
			return nil, err
		}
		return &File{path, imported.Config, imported.Scheduler, imported.Notes, imported.Traps, imported.Locate}, nil
	}
	if yarnSite != "" {
		return nil, fmt.Errorf("%s does not hold YARN's settings, and a yarn-site.xml goes only with those", path)
	}
	cfg, err := config.Parse(path, data)
	if err != nil {
		return nil, err
	}
	return &File{Path: path, Config: cfg, Locate: locator(path, data)}, nil
}

// Summary returns one line on what was not applied as written, or nothing.
func (f *File) Summary() string {
	counts := map[yarn.Fate]int{}
	for _, note := range f.Notes {
		counts[note.Fate]++
	}
	var parts []string
	for fate := yarn.RefusedByYARN; fate <= yarn.Assumed; fate++ {
		if counts[fate] > 0 {
			parts = append(parts, fmt.Sprintf("%s: %d", fate, counts[fate]))
		}
	}
	if len(parts) == 0 {
		return ""
	}
	summary := fmt.Sprintf("%s has settings that are not applied as written (%s); heddle config check lists them.", f.Path, strings.Join(parts, ", "))
	if f.Config.Preemption.Scope == config.ScopeOff {
		summary += " Preemption is off, as in YARN, unless --yarn-site turns it on."
	}
	return summary
}

// locator reads valid YAML again, if it is ever asked for a position.
func locator(path string, data []byte) func(queue, key string) yamlfile.Position {
	queues := sync.OnceValue(func() map[string]yamlfile.Node {
		document, _ := yamlfile.Parse(path, data) // it has parsed once
		queues := map[string]yamlfile.Node{}
		index(queues, config.RootName, document)
		return queues
	})
	return func(queue, key string) yamlfile.Position {
		node, written := queues()[queue]
		if !written {
			node = queues()[config.RootName]
		}
		for part := range strings.SplitSeq(key, ".") {
			if i, err := strconv.Atoi(part); err == nil && node.IsList() {
				node = node.Index(i)
			} else {
				node = node.Key(part)
			}
		}
		return node.Position()
	}
}

func index(queues map[string]yamlfile.Node, path string, queue yamlfile.Node) {
	queues[path] = queue
	children := queue.Key("queues")
	for i := range children.Len() {
		index(queues, path+"."+children.Index(i).Key("name").Text(), children.Index(i))
	}
	if template := queue.Key("template"); template.Exists() {
		index(queues, path+"."+config.TemplateName, template)
	}
}
