package yarn

import (
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Heddle's names for YARN's own resources.
const (
	memory = "memory"
	cpu    = "cpu"
)

func heddleName(name string) string {
	switch name {
	case "memory-mb":
		return memory
	case "vcores":
		return cpu
	case "yarn.io/gpu":
		return "gpu"
	}
	return name
}

// knows reports whether YARN has a resource of this name, as far as the files can say.
func (im *importer) knows(name string) bool {
	return name == memory || name == "memory-mb" || name == "vcores" || !im.hasSite() || slices.Contains(im.resourceTypes, name)
}

// resourceName returns Heddle's name for a resource that s mentions, where YARN takes only those that it knows.
func (im *importer) resourceName(s *setting, name string) string {
	if !im.knows(name) {
		s.note(RefusedByYARN, "the resource %.80q is not declared in %s; here it is taken as written", name, resourceTypesKey)
	}
	return heddleName(name)
}

// amount reads a quantity of the resource that Heddle calls name. Memory with no unit is in MiB.
func (s *setting) amount(name, text string) config.Term {
	text = strings.ReplaceAll(text, " ", "")
	if _, bare := parseNumber(text); bare && name == memory {
		text += "Mi"
	}
	value, err := resource.Parse(name, text)
	if err != nil {
		s.fail("%.300s", err)
	}
	return config.Term{Value: value}
}

// wholeAmount reads a setting that YARN takes as a whole number of the resource's own unit.
func (s *setting) wholeAmount(name string) config.Term {
	value, _, err := parseInteger(s.word())
	if err != nil {
		s.note(RefusedByYARN, "it must be a whole number with no unit; here it is taken as written")
		return s.amount(name, s.word())
	}
	return s.amount(name, strconv.FormatInt(value, 10))
}

func setTerm(share *config.Share, name string, term config.Term) {
	if share.Each == nil {
		share.Each = map[string]config.Term{}
	}
	share.Each[name] = term
}

// pairs splits "memory-mb=1024, vcores=2".
func (s *setting) pairs(text string) [][2]string {
	var pairs [][2]string
	for _, item := range splitList(text) {
		name, value, ok := strings.Cut(item, "=")
		if !ok || len(pairs) == config.MaxResourceKinds {
			s.expected("a short list of name=amount, such as memory-mb=1024, vcores=2")
			return nil
		}
		pairs = append(pairs, [2]string{strings.TrimSpace(name), strings.TrimSpace(value)})
	}
	return pairs
}

func percent(value float64) config.Share {
	return config.Share{All: &config.Term{Kind: config.Percent, Percent: value}}
}
