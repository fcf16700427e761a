// Package yarn turns the files of Hadoop YARN's Capacity and Fair schedulers
// into a Heddle configuration, with YARN's defaults. Every setting is either
// applied or named in a Note.
//
// It reads includes from the disk and variables from the environment, so it is
// for local files only: a server must never pass it what a caller sent.
package yarn

import (
	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Scheduler names one of YARN's schedulers.
type Scheduler string

// The schedulers.
const (
	Capacity Scheduler = "Capacity Scheduler"
	Fair     Scheduler = "Fair Scheduler"
)

// Fate says what became of a setting that was not simply applied.
type Fate int

// The fates.
const (
	// RefusedByYARN is a fault that stops YARN, in a file whose meaning is still plain.
	RefusedByYARN Fate = iota
	NoEffectInYARN
	NoEffectHere
	Approximated
	// Assumed is a value that no file states.
	Assumed
)

func (f Fate) String() string {
	return [...]string{"YARN would refuse", "no effect in YARN either", "no effect here", "applied with a difference", "assumed"}[f]
}

// Note accounts for one setting.
type Note struct {
	yamlfile.Position
	Setting string
	Fate    Fate
	Reason  string
}

// Trap is a likely mistake that shows in YARN's files and no longer in the Config.
type Trap struct {
	yamlfile.Position
	Name, Queue, Consequence, Fix string
}

// Import is a converted configuration.
type Import struct {
	Scheduler Scheduler
	// Config is valid.
	Config *config.Config
	// Notes are in order of fate, file and line.
	Notes []Note
	Traps []Trap

	sources map[source]yamlfile.Position
}

// source names a Heddle setting as config.SettingError does.
type source struct{ queue, key string }

// Locate returns where a Heddle setting came from. For one that took a
// default, it is the nearest thing that was written, such as its queue.
func (i *Import) Locate(queue, key string) yamlfile.Position {
	for {
		if at, ok := i.sources[source{queue, key}]; ok {
			return at
		}
		if key != "" {
			key = config.ParentPath(key) // a key has dots between its levels too
		} else {
			queue = config.ParentPath(queue) // the empty source is always there
		}
	}
}

// Load converts data, the content of the capacity-scheduler.xml or
// fair-scheduler.xml at path. sitePath names a yarn-site.xml, or is empty.
// Files of properties may also be key=value lines or JSON.
// A file with no usable meaning gets one *yamlfile.Error for each fault, joined.
func Load(path string, data []byte, sitePath string) (*Import, error) {
	im := &importer{sitePath: sitePath, Import: Import{Config: &config.Config{}, sources: map[source]yamlfile.Position{}}}
	im.Config.SetDefaults()
	im.files = newLocalFiles(path, sitePath)
	im.props = &properties{importer: im, byName: map[string]*property{}}
	sections := []string{capacitySection}
	if sitePath == "" {
		sections = append(sections, siteSections...)
	}
	root, err := im.parse(path, data, sections...)
	if err != nil {
		return nil, err
	}
	im.top = &root.setting
	im.from("", "", im.top)
	if err := im.readSite(); err != nil {
		return nil, err
	}
	switch root.name {
	case "configuration":
		im.Scheduler = Capacity
		importCapacity(im, root)
	case "allocations":
		im.Scheduler = Fair
		importFair(im, root)
	default:
		return nil, root.at.Errorf("the top element is %.80q; capacity-scheduler.xml has <configuration>, and fair-scheduler.xml has <allocations>", root.name)
	}
	return im.finish()
}
