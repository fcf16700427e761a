package yarn

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

var (
	megabytes     = regexp.MustCompile(`(-?[0-9]+)(?:\.[0-9]*)?\s*mb`)
	vcores        = regexp.MustCompile(`(-?[0-9]+)(?:\.[0-9]*)?\s*vcores`)
	memoryPercent = regexp.MustCompile(`(-?[0-9.]+)\s*%\s*memory`)
	cpuPercent    = regexp.MustCompile(`(-?[0-9.]+)\s*%\s*cpu`)
	// fairPercent leaves out ".5" and "1e1", of which YARN would see only the last digits.
	fairPercent = regexp.MustCompile(`^([0-9]+(?:\.[0-9]*)?)\s*%(.*)$`)
)

// parseResources reads any of the Fair Scheduler's forms. Percentages are of the cluster.
func (im *importer) parseResources(s *setting) config.Share {
	var share config.Share
	text := strings.ToLower(strings.Join(strings.Fields(s.word()), " "))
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
			if _, err := strconv.ParseInt(pair[1], 10, 64); !strings.Contains(pair[1], "%") && (err != nil || strings.Contains(text, "%")) {
				s.note(RefusedByYARN, "its values must be all whole numbers with no unit, or all percentages; here they are taken as written")
			}
			name := im.resourceName(s, pair[0])
			setTerm(&share, name, s.fairTerm(name, pair[1]))
		}
	case strings.Contains(text, "%") && !strings.Contains(text, ","):
		share.All = new(s.fairTerm("", text))
	case both(megabytes, vcores, "") || both(memoryPercent, cpuPercent, "%"):
	default:
		s.expected(`resources such as "1024 mb, 2 vcores", "memory-mb=1024, vcores=2" or "50%"`)
	}
	return share
}

func (s *setting) fairTerm(name, text string) config.Term {
	if !strings.Contains(text, "%") {
		return s.amount(name, text)
	}
	match := fairPercent.FindStringSubmatch(text)
	if match == nil {
		s.fail("%.80q is not a percentage such as 50%% or 0.5%%", text)
		return config.Term{Kind: config.Percent}
	}
	if rest := strings.TrimSpace(match[2]); rest != "" {
		s.note(NoEffectInYARN, `%.80q is not read: with no comma, the first percentage is for every resource; write "40%% memory, 60%% cpu"`, rest)
	}
	number, _ := parseNumber(match[1])
	return config.Term{Kind: config.Percent, Percent: min(number, 100)}
}

// parseAmounts reads resources where YARN takes a percentage, and then makes no use of it.
func (im *importer) parseAmounts(s *setting) config.Share {
	share := im.parseResources(s)
	if strings.Contains(s.word(), "%") {
		s.note(NoEffectInYARN, `a percentage sets nothing here, so the queue has no %s; write amounts such as "1024 mb, 2 vcores"`, s.name)
		return config.Share{}
	}
	return share
}

func (f *fairImporter) applyShares(q *fairQueue) {
	minimum, weight := f.from(q.path, "guarantee", q.get("minResources")), q.get("weight")
	least := f.parseAmounts(minimum)
	if weight.number(1) < 0 {
		weight.expected("a number that is not negative")
	}
	if q.parent == nil {
		minimum.note(NoEffectInYARN, "root has no siblings to be served before")
		if weight.number(1) != 1 {
			weight.note(NoEffectInYARN, "root has no siblings to be weighed against")
		}
	} else {
		q.Weight = boundedWeight(weight.number(1))
		for name, term := range least.Each {
			if term.Value > 0 {
				setTerm(&q.Guarantee, name, term)
			}
		}
	}
	f.applyMaximum(q, least)
}

func (f *fairImporter) applyMaximum(q *fairQueue, minimum config.Share) {
	s := f.getOr(q, "maxResources", "queueMaxResourcesDefault")
	if q.isTemplate() && q.parent.section["maxChildResources"] != nil {
		s = q.parent.get("maxChildResources")
	}
	q.maximum = f.parseResources(f.from(q.path, "max", s))
	if q.maximum.All != nil {
		q.applyPercentOfEverything(s)
		return
	}
	if s != nil && !strings.Contains(s.text, "=") {
		for _, name := range f.resourceTypes {
			setTerm(&q.maximum, heddleName(name), config.Term{})
			s.note(Assumed, "this form names only memory and vcores, so as in YARN its %s is 0; write name=amount for each resource", name)
		}
	}
	raised := false
	for name, term := range q.maximum.Each {
		if least := minimum.Each[name]; term.Kind == config.Absolute && term.Value < least.Value {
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
