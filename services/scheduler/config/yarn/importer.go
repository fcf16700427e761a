package yarn

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// maxFaults bounds the errors that are reported for one file.
const maxFaults = 20

// importer is what the two conversions share. It collects faults, so that a
// conversion reads straight through and the operator sees them together.
type importer struct {
	Import
	files *localFiles
	props *properties
	top   *setting
	// sitePath names the cluster's whole yarn-site.xml, so that what it leaves out has YARN's default.
	sitePath string
	// resourceTypes are YARN's names for the resources declared beyond memory and vcores.
	resourceTypes []string
	// largest is the cluster's largest container.
	largest config.Share
	acls    acls
	faults  []*yamlfile.Error
	// These count what is bounded for a whole conversion.
	elements, bytesRead, poolShares, hints int
}

func (im *importer) hasSite() bool { return im.sitePath != "" }

// from records that a Heddle setting comes from s, if s was written.
func (im *importer) from(queue, key string, s *setting) *setting {
	if s != nil {
		im.sources[source{queue, key}] = s.at
	}
	return s
}

func (im *importer) assume(name, format string, args ...any) {
	im.Notes = append(im.Notes, Note{yamlfile.Position{File: im.top.at.File}, name, Assumed, fmt.Sprintf(format, args...)})
}

func byPosition(a, b yamlfile.Position) int {
	return cmp.Or(strings.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
}

func (im *importer) finish() (*Import, error) {
	if len(im.faults) > 0 {
		slices.SortStableFunc(im.faults, func(a, b *yamlfile.Error) int { return byPosition(a.Position, b.Position) })
		var faults []error
		for _, fault := range im.faults[:min(len(im.faults), maxFaults)] {
			faults = append(faults, fault)
		}
		if more := len(im.faults) - maxFaults; more > 0 {
			faults = append(faults, fmt.Errorf("and %d more", more))
		}
		return nil, errors.Join(faults...)
	}
	if invalid, ok := errors.AsType[*config.SettingError](im.Config.Validate()); ok {
		return nil, im.Locate(invalid.Queue, invalid.Key).Errorf("%w", invalid)
	}
	slices.SortFunc(im.Notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(a.Fate, b.Fate), byPosition(a.Position, b.Position),
			strings.Compare(a.Setting, b.Setting), strings.Compare(a.Reason, b.Reason))
	})
	im.Notes = slices.Compact(im.Notes) // a default for all queues is read once for each
	return &im.Import, nil
}

// limitUser bounds one user's running applications.
func (im *importer) limitUser(user string, s *setting) {
	if im.Config.Users == nil {
		im.Config.Users = map[string]config.User{}
	}
	limit := im.from("", "users."+user, s).limit()
	if limit == nil {
		limit = new(config.MaxCount) // it must still override the limit for all users
	}
	im.Config.Users[user] = config.User{MaxRunningApps: limit}
}

func (im *importer) addRule(rule config.Rule, s *setting) {
	im.from("", "placement."+strconv.Itoa(len(im.Config.Placement)), s)
	im.Config.Placement = append(im.Config.Placement, rule)
}

func rejection() config.Rule {
	rule := config.NewRule("")
	rule.Reject = true
	return rule
}

// dismissPreemption accounts for preemption's settings when its switch is off.
func (im *importer) dismissPreemption(prefix, key string, enable *setting) {
	im.props.dismiss(prefix, NoEffectInYARN, "preemption is off unless "+key+" is true")
	if enable == nil && !im.hasSite() {
		im.assume(key, "preemption is off, as it is by default in YARN; give --yarn-site if the cluster turns it on")
	}
}

// dismissUnknown claims that YARN ignores a key only if it looks like a slip for one that YARN reads.
func (im *importer) dismissUnknown(s *setting, key string, known []string) {
	if hint := im.hint(key, known); hint != "" && !slices.Contains(known, key) {
		s.note(NoEffectInYARN, "YARN has no such setting%s", hint)
	} else {
		s.note(NoEffectHere, "Heddle has no such setting")
	}
}

// hint is suggest.Hint for a file's first few hundred mistakes, which bounds its cost.
func (im *importer) hint(word string, known []string) string {
	const maxHints = 300
	if im.hints++; im.hints > maxHints {
		return ""
	}
	return suggest.Hint(word, known)
}
