package yarn

import (
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// claim is one entry of a capacity: a percentage, a weight or an amount.
type claim struct {
	form   form
	number float64
	amount int64
}

func (c claim) isZero() bool { return c.number == 0 && c.amount == 0 }

type form int

const (
	percentage form = iota
	weighted
	absolute
)

// capacity is "12.5", "3w", or a vector such as [memory=50%,vcores=2w,gpu=1].
// The zero capacity is 0%.
type capacity struct {
	from   *setting
	all    claim
	vector map[string]claim
}

// claim returns the entry for a resource. A vector gives 0% of those it leaves out.
func (c capacity) claim(name string) claim {
	if c.vector != nil {
		return c.vector[name]
	}
	return c.all
}

func (im *importer) parseCapacity(s *setting) capacity {
	parsed := capacity{from: s}
	if s == nil {
		return parsed
	}
	inner, isVector := strings.CutPrefix(s.word(), "[")
	if !isVector {
		if strings.HasSuffix(s.word(), "%") {
			s.note(RefusedByYARN, "a percentage is written without the %% sign")
		}
		parsed.all = s.relativeClaim(s.word())
		return parsed
	}
	inner, closed := strings.CutSuffix(inner, "]")
	if !closed {
		s.expected("closed by ]")
	}
	parsed.vector = map[string]claim{}
	for _, pair := range s.pairs(inner) {
		switch name, text := heddleName(pair[0]), pair[1]; {
		case !im.knows(pair[0]):
			s.note(NoEffectInYARN, "the resource %.80q is not declared in %s, so its part is skipped", pair[0], resourceTypesKey)
		case strings.HasSuffix(text, "%") || strings.HasSuffix(text, "w"):
			parsed.vector[name] = s.relativeClaim(text)
		default:
			parsed.vector[name] = claim{form: absolute, amount: s.amount(name, text).Value}
		}
	}
	if parsed.vector[memory].isZero() && slices.ContainsFunc(slices.Collect(maps.Values(parsed.vector)), func(c claim) bool { return !c.isZero() }) {
		s.note(Approximated, "YARN ignores a list of resources that has no memory; here the others are applied")
	}
	return parsed
}

func (s *setting) relativeClaim(text string) claim {
	const maxWeight = 10_000
	parsed, most := claim{}, 100.0
	digits, isWeight := strings.CutSuffix(strings.TrimSuffix(text, "%"), "w")
	if isWeight {
		parsed.form, most = weighted, maxWeight
	}
	number, ok := parseNumber(digits)
	if !ok || number < 0 || number > most {
		s.expected("a percentage up to 100, a weight up to 10000w, or amounts such as [memory=10240,vcores=12]")
		return parsed
	}
	parsed.number = max(number, 0) // not -0
	return parsed
}

// parseMaximum reads a maximum-capacity. The parent's whole max is the zero Share.
func (im *importer) parseMaximum(s *setting) config.Share {
	if number, ok := parseNumber(s.word()); s == nil || ok && (number == -1 || number == 100) {
		return config.Share{}
	}
	parsed := im.parseCapacity(s)
	if parsed.vector == nil && parsed.all.form == percentage {
		return percent(parsed.all.number)
	}
	if own, named := parsed.vector[memory]; named && own.isZero() {
		s.note(NoEffectInYARN, "a max with no memory counts as not set, so its zeros limit nothing")
		maps.DeleteFunc(parsed.vector, func(_ string, c claim) bool { return c.isZero() })
	}
	var share config.Share
	hasWeight := parsed.vector == nil
	for name, claim := range parsed.vector {
		if counted := im.Config.CountedResources; len(counted) > 0 && !slices.Contains(counted, name) {
			s.note(NoEffectInYARN, "the default resource calculator limits memory alone")
			continue
		}
		switch claim.form {
		case percentage:
			setTerm(&share, name, config.Term{Kind: config.Percent, Percent: claim.number})
		case absolute:
			setTerm(&share, name, config.Term{Value: claim.amount})
		case weighted:
			hasWeight = true
		}
	}
	if hasWeight {
		s.note(NoEffectHere, "a max cannot be a weight; write a percentage or an amount")
	}
	return share
}
