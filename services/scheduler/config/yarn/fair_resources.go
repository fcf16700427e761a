package yarn

import (
	"regexp"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

var (
	megabytes     = regexp.MustCompile(`(-?[0-9]+)(?:\.[0-9]*)?\s*mb`)
	vcores        = regexp.MustCompile(`(-?[0-9]+)(?:\.[0-9]*)?\s*vcores`)
	memoryPercent = regexp.MustCompile(`(-?[0-9.]+)\s*%\s*memory`)
	cpuPercent    = regexp.MustCompile(`(-?[0-9.]+)\s*%\s*cpu`)
)

// parseResources reads any of the Fair Scheduler's forms. Percentages are of the cluster.
func (im *importer) parseResources(s *setting) config.Share {
	var share config.Share
	text := strings.ToLower(s.word())
	both := func(forMemory, forCPU *regexp.Regexp, suffix string) bool {
		m, c := forMemory.FindStringSubmatch(text), forCPU.FindStringSubmatch(text)
		rest := forCPU.ReplaceAllString(forMemory.ReplaceAllString(text, ""), "")
		// YARN would find "024 mb" in "1,024 mb", and pass over the rest.
		if m == nil || c == nil || strings.ContainsAny(rest, "0123456789") {
			return false
		}
		setTerm(&share, memory, s.fairTerm(memory, m[1]+suffix))
		setTerm(&share, cpu, s.fairTerm(cpu, c[1]+suffix))
		return true
	}
	switch {
	case s == nil:
	case strings.Contains(text, "="):
		for _, pair := range s.pairs(s.word()) {
			if name, known := im.resourceName(s, pair[0]); known {
				setTerm(&share, name, s.fairTerm(name, pair[1]))
			}
		}
	case both(megabytes, vcores, "") || both(memoryPercent, cpuPercent, "%"):
	case strings.HasSuffix(text, "%"):
		share.All = new(s.fairTerm("", text))
	default:
		s.expected(`resources such as "1024 mb, 2 vcores", "memory-mb=1024, vcores=2" or "50%"`)
	}
	return share
}

func (s *setting) fairTerm(name, text string) config.Term {
	digits, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		return s.amount(name, text)
	}
	number, ok := parseNumber(digits)
	if !ok || number < 0 {
		s.fail("%.80q is not a percentage", text)
	}
	return config.Term{Kind: config.Percent, Percent: min(max(number, 0), 100)}
}

// parseAmounts reads resources where YARN takes no percentage.
func (im *importer) parseAmounts(s *setting) config.Share {
	share := im.parseResources(s)
	if strings.Contains(s.word(), "%") {
		s.fail("only a maximum can be a percentage; write amounts such as \"1024 mb, 2 vcores\"")
		return config.Share{}
	}
	return share
}

func (f *fairImporter) applyShares(q *fairQueue) {
	if q.parent == nil {
		for _, name := range []string{"minResources", "maxResources"} {
			q.get(name).note(NoEffectHere, "root always has the whole cluster")
		}
		if weight := q.get("weight"); weight.number(1) != 1 {
			weight.note(NoEffectInYARN, "root has no siblings to be weighed against")
		}
		return
	}
	for name, term := range f.parseAmounts(f.from(q.path, "guarantee", q.get("minResources"))).Each {
		if term.Value > 0 {
			setTerm(&q.Guarantee, name, term)
		}
	}
	weight := q.get("weight")
	if weight.number(1) < 0 {
		weight.expected("a number that is not negative")
	}
	q.Weight = boundedWeight(weight.number(1))

	s := f.getOr(q, "maxResources", "queueMaxResourcesDefault")
	if q.isTemplate() && q.parent.section["maxChildResources"] != nil {
		s = q.parent.get("maxChildResources")
	}
	q.maximum = f.parseResources(f.from(q.path, "max", s))
	if q.maximum.All != nil {
		q.applyPercentOfEverything(s)
		return
	}
	raised := false
	for name, term := range q.maximum.Each {
		if least := q.Guarantee.Each[name]; term.Kind == config.Absolute && term.Value < least.Value {
			term, raised = least, true
		}
		setTerm(&q.Max, name, q.relativeToParent(s, name, term))
	}
	if raised {
		s.note(NoEffectInYARN, "where it is below minResources, it is raised to that")
		s.trap("max-below-guarantee", q.path, "its max is below its minResources and is raised to that, so it can hold more than the max says",
			"lower minResources, or raise maxResources")
	}
}

// applyPercentOfEverything converts a max such as "50%", which ancestors may limit differently in each resource.
func (q *fairQueue) applyPercentOfEverything(s *setting) {
	whole := q.relativeToParent(s, "", *q.maximum.All)
	q.Max = config.Share{All: &whole}
	if forMemory, forCPU := q.relativeToParent(s, memory, *q.maximum.All), q.relativeToParent(s, cpu, *q.maximum.All); forMemory != whole || forCPU != whole {
		q.Max = config.Share{Each: map[string]config.Term{memory: forMemory, cpu: forCPU}}
	}
}

// relativeToParent turns a percentage of the cluster into one of the parent's max.
func (q *fairQueue) relativeToParent(s *setting, name string, term config.Term) config.Term {
	if term.Kind == config.Absolute {
		return term
	}
	parents := 100.0
	for above := q.parent; above != nil; above = above.parent {
		if limit, ok := above.maximum.Term(name); ok && limit.Kind == config.Absolute {
			s.note(Approximated, "%s has amounts for its max, so this is a percentage of those and not of the cluster", above.path)
		} else if ok {
			parents = min(parents, limit.Percent)
		}
	}
	if term.Percent >= parents {
		return config.Term{Kind: config.Percent, Percent: 100}
	}
	return config.Term{Kind: config.Percent, Percent: tidy(100 * term.Percent / parents)}
}
