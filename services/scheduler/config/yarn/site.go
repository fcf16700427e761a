package yarn

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const resourceTypesKey = "yarn.resource-types"

// readSite takes in yarn-site.xml, and the resource-types.xml beside it if there is one.
func (im *importer) readSite() error {
	path := im.sitePath
	if path == "" {
		return nil
	}
	data, err := yamlfile.ReadFile(path)
	if err != nil {
		return err
	}
	if err := im.addSiteFile(path, data); err != nil {
		return err
	}
	typesPath, data, err := im.files.read(path, "resource-types.xml")
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return yamlfile.Position{File: typesPath}.Errorf("%w", err)
	}
	return im.addSiteFile(typesPath, data)
}

func (im *importer) addSiteFile(path string, data []byte) error {
	root, err := im.parse(path, data, siteSections...)
	if err != nil {
		return err
	}
	if root.name != "configuration" {
		return root.at.Errorf("the top element is %.80q, where yarn-site.xml has <configuration>", root.name)
	}
	im.props.add(root)
	return nil
}

// applySite applies the settings that both schedulers take from yarn-site.xml.
func (im *importer) applySite() {
	types := im.props.get(resourceTypesKey)
	if im.resourceTypes = types.list(); len(im.resourceTypes) > config.MaxResourceKinds {
		types.fail("there are more than the limit of %d resources", config.MaxResourceKinds)
		im.resourceTypes = nil
	}
	class := im.props.get("yarn.resourcemanager.scheduler.class")
	if class != nil && !strings.HasSuffix(class.word(), strings.ReplaceAll(string(im.Scheduler), " ", "")) {
		class.note(NoEffectHere, "it names another scheduler, so YARN would not read the %s's file at all", im.Scheduler)
	}
	im.applyACLSwitch()
	im.largest = im.largestContainer()
	im.limitContainers(&im.Config.Root, im.largest)
}

// largestContainer takes YARN's defaults only with a yarn-site.xml in hand:
// nearly every cluster raises them, so without one they would be a poor guess.
func (im *importer) largestContainer() config.Share {
	var largest config.Share
	for _, limit := range []struct{ name, key, fallback string }{
		{"memory-mb", "yarn.scheduler.maximum-allocation-mb", "8192"},
		{"vcores", "yarn.scheduler.maximum-allocation-vcores", "4"},
	} {
		s := im.props.get(resourceTypesKey + "." + limit.name + ".maximum-allocation")
		if s == nil || s.word() == "-1" {
			s = im.props.get(limit.key)
		}
		if name := heddleName(limit.name); s != nil {
			setTerm(&largest, name, s.wholeAmount(name))
		} else if im.hasSite() {
			setTerm(&largest, name, im.top.amount(name, limit.fallback))
			im.assume(limit.key, "yarn-site.xml does not set it, so YARN's default of %s bounds each container", limit.fallback)
		}
	}
	for _, name := range im.resourceTypes {
		if s := im.props.get(resourceTypesKey + "." + name + ".maximum-allocation"); s != nil {
			setTerm(&largest, heddleName(name), s.wholeAmount(heddleName(name)))
		}
	}
	return largest
}

// limitContainers gives a queue its own largest container, within the cluster's.
func (im *importer) limitContainers(q *config.Queue, own config.Share) {
	for name, term := range own.Each {
		if cluster, limited := im.largest.Each[name]; limited {
			term.Value = min(term.Value, cluster.Value)
		}
		setTerm(&q.MaxContainer, name, term)
	}
}

// dismissSite accounts for the properties outside the scheduler's own.
func (im *importer) dismissSite() {
	for _, s := range im.props.unused("") {
		switch {
		case strings.Contains(s.name, "minimum-allocation"), strings.Contains(s.name, "increment-allocation"):
			s.note(NoEffectHere, "Heddle grants what is asked for, and rounds nothing up")
		case strings.HasPrefix(s.name, "yarn.scheduler.maximum-allocation-") && im.overridden(s):
			s.note(NoEffectInYARN, "the same limit under %s goes first", resourceTypesKey)
		case strings.HasPrefix(s.name, "yarn.nodemanager."):
			s.note(NoEffectHere, "nodes are described by their agents")
		case strings.HasPrefix(s.name, "yarn.node-labels."):
			s.note(NoEffectHere, "labels become pools, and each agent names its own")
		case s.name == "yarn.admin.acl":
			s.note(NoEffectHere, "operators are named by their credentials")
		default:
			im.dismissUnknown(s, s.name, siteKeys)
		}
	}
}

func (im *importer) overridden(s *setting) bool {
	name := map[string]string{"mb": "memory-mb", "vcores": "vcores"}[s.name[strings.LastIndex(s.name, "-")+1:]]
	return im.props.byName[resourceTypesKey+"."+name+".maximum-allocation"] != nil
}

// siteKeys are the settings of yarn-site.xml that are worth a hint when mistyped.
var siteKeys = []string{
	aclSwitchKey, resourceTypesKey, monitorKey, maxPriorityKey, fairPrefix + "preemption",
	"yarn.scheduler.maximum-allocation-mb", "yarn.scheduler.maximum-allocation-vcores",
}
