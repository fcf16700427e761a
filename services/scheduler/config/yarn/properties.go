package yarn

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// properties holds Hadoop configuration files, each laid over those before it.
type properties struct {
	*importer
	byName map[string]*property
	sorted []string // the names, once all files are in
	grown  int      // bytes written by expanding variables
}

type property struct {
	setting
	raw             string
	final, expanded bool
}

// add takes in a <configuration>.
func (p *properties) add(configuration *element) {
	for _, child := range configuration.children {
		switch child.name {
		case "configuration":
			p.add(child)
		case "property":
			p.addProperty(child)
		default:
			child.note(NoEffectInYARN, "only <property> is read here%s", p.hint(child.name, []string{"property"}))
		}
	}
}

func (p *properties) addProperty(e *element) {
	fields := map[string]*setting{"name": e.attribute("name"), "value": e.attribute("value"), "final": e.attribute("final")}
	for _, child := range e.children {
		switch child.name {
		case "name", "value", "final":
			fields[child.name].note(NoEffectInYARN, "the same <property> has another <%s> on line %d", child.name, child.at.Line)
			fields[child.name] = &child.setting
		case "description", "source", "tag":
		case "property":
			child.note(NoEffectHere, "it is inside another <property>; close that one first")
		default:
			child.note(NoEffectInYARN, "a <property> has no such part%s", p.hint(child.name, []string{"name", "value", "final"}))
		}
	}
	name := fields["name"].word()
	if name == "" {
		e.note(NoEffectInYARN, "it has no name")
		return
	}
	added := &property{setting: setting{im: p.importer, name: name, at: fields["name"].at, viaGetters: true}, final: fields["final"].word() == "true"}
	if value := fields["value"]; value != nil {
		added.raw = value.text
	}
	earlier := p.byName[name]
	switch {
	case added.raw == "":
		added.note(NoEffectInYARN, "an empty value sets nothing")
	case earlier != nil && earlier.final:
		added.note(NoEffectInYARN, "it is final at %s", earlier.at)
	default:
		if earlier != nil {
			earlier.note(NoEffectInYARN, "it is set again at %s, and the last one counts", added.at)
		}
		p.byName[name] = added
	}
}

// get returns the first of the named properties that is set, and counts it as applied.
func (p *properties) get(names ...string) *setting {
	for _, name := range names {
		if found := p.byName[name]; found != nil {
			p.expand(found)
			return found.read()
		}
	}
	return nil
}

// under returns the rest of each name that has the prefix, in order.
func (p *properties) under(prefix string) []string {
	if len(p.sorted) != len(p.byName) {
		p.sorted = slices.Sorted(maps.Keys(p.byName))
	}
	var rests []string
	first, _ := slices.BinarySearch(p.sorted, prefix)
	for _, name := range p.sorted[first:] {
		rest, ok := strings.CutPrefix(name, prefix)
		if !ok {
			break
		}
		rests = append(rests, rest)
	}
	return rests
}

// unused returns the properties with the prefix that are neither applied nor noted.
func (p *properties) unused(prefix string) []*setting {
	var unused []*setting
	for _, rest := range p.under(prefix) {
		if found := p.byName[prefix+rest]; !found.used {
			unused = append(unused, &found.setting)
		}
	}
	return unused
}

// dismiss gives one note to every unused property with the prefix.
func (p *properties) dismiss(prefix string, fate Fate, reason string) {
	for _, s := range p.unused(prefix) {
		s.note(fate, "%s", reason)
	}
}

var variable = regexp.MustCompile(`\$\{([^}$ ]+)\}`)

// expand replaces ${name} as Hadoop does: from the left, stopping at the first that is unbound.
func (p *properties) expand(s *property) {
	const maxExpansions = 20
	if s.expanded {
		return
	}
	s.text, s.expanded = s.raw, true
	for count := 0; ; count++ {
		match := variable.FindStringSubmatchIndex(s.text)
		if match == nil {
			return
		}
		value, bound := p.lookup(s.text[match[2]:match[3]])
		if !bound {
			s.note(Approximated, "%.80q is not set in these files or in the environment, so it stays as written", s.text[match[0]:match[1]])
			return
		}
		if p.grown += len(s.text) + len(value); count == maxExpansions || p.grown > yamlfile.MaxBytes {
			s.fail("its variables expand more than %d times, or to more than %d MiB", maxExpansions, yamlfile.MaxBytes>>20)
			return
		}
		s.text = s.text[:match[0]] + value + s.text[match[1]:]
	}
}

func (p *properties) lookup(name string) (string, bool) {
	if name, ok := strings.CutPrefix(name, "env."); ok {
		name, fallback, hasFallback := strings.Cut(name, "-")
		name, alsoIfEmpty := strings.CutSuffix(name, ":")
		value, set := os.LookupEnv(name)
		if hasFallback && (!set || alsoIfEmpty && value == "") {
			return fallback, true
		}
		return value, set
	}
	found := p.byName[name]
	if found == nil {
		return "", false
	}
	found.used = true
	return found.raw, true
}
