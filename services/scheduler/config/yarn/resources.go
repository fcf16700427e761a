package yarn

import (
	"slices"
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

// resourceName returns Heddle's name for a resource that s mentions, unless YARN would skip it.
func (im *importer) resourceName(s *setting, name string) (string, bool) {
	builtIn := name == memory || name == "memory-mb" || name == "vcores"
	if !builtIn && im.hasSite && !slices.Contains(im.resourceTypes, name) {
		s.note(NoEffectInYARN, "the resource %.80q is not declared in %s, so its part is skipped", name, resourceTypesKey)
		return "", false
	}
	return heddleName(name), true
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

func (im *importer) setAmount(share *config.Share, s *setting, yarnName, text string) {
	if name, known := im.resourceName(s, yarnName); known {
		setTerm(share, name, s.amount(name, text))
	}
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
