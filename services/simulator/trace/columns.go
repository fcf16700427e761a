package trace

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/suggest"
)

// Columns is what a user says of a table's columns.
type Columns struct {
	// titles stand in for a header.
	titles []string
	// mapped has the file's title for some of our names. An empty one means that it has no such column.
	mapped map[string]string
}

// ParseColumns reads the titles of a file that has no header, and entries such as submit=submit_time.
func ParseColumns(entries []string) (Columns, error) {
	c := Columns{mapped: map[string]string{}}
	for _, entry := range entries {
		ours, theirs, isMapped := strings.Cut(entry, "=")
		ours = strings.TrimSpace(ours)
		_, twice := c.mapped[ours]
		switch {
		case !isMapped:
			// sacct's --format may give a width, as in JobID%20.
			title, _, _ := strings.Cut(ours, "%")
			c.titles = append(c.titles, title)
		case ours == "" || twice:
			return c, fmt.Errorf("%q: name each column once, as in submit=submit_time", entry)
		default:
			c.mapped[ours] = strings.TrimSpace(theirs)
		}
	}
	return c, nil
}

func (c Columns) isZero() bool { return len(c.titles)+len(c.mapped) == 0 }

// plain returns a title without what people vary: letter case, and what lies between words.
func plain(title string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune(`_-"()[]`, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, title)
}

// layout says where a table begins and how its rows are divided.
type layout struct {
	Columns
	// titles are the header's, which is on line headerLine. If that is 0 there is none, and they are the user's.
	titles     []string
	headerLine int
	// separator is 0 for a table of blanks, which may have a ruler under its header.
	separator rune
	ruler     string
	// quoted is set if the header is.
	quoted bool
}

var ruler = regexp.MustCompile(`^ *-+( +-+)+ *$`)

// maxTitleRows bounds the lines that may stand above a header.
const maxTitleRows = 30

// findLayout looks for a header: the first row that has a title by which a table is known.
func findLayout(opening string, columns Columns) (layout, bool) {
	lines := strings.SplitN(opening, "\n", maxTitleRows+2)
	if columns.titles != nil {
		return layout{Columns: columns, titles: columns.titles, separator: separatorOf(strings.Join(lines[:min(len(lines), maxTitleRows)], ""))}, true
	}
	marks := slices.Concat(submitNames, durationNames, []string{"cpumilli", "jobid", "jobidraw"}, report.All(slices.Collect(maps.Values(columns.mapped)), plain))
	for i, line := range lines[:min(len(lines), maxTitleRows)] {
		l := layout{Columns: columns, headerLine: i + 1, separator: separatorOf(line), quoted: strings.HasPrefix(line, `"`)}
		switch {
		case i+1 < len(lines) && ruler.MatchString(lines[i+1]):
			l.separator, l.ruler, l.titles = 0, lines[i+1], strings.Fields(line)
		case l.separator == 0 || strings.HasPrefix(line, "; ") || l.separator == ';' && strings.Count(line, ";") == 1:
			continue // prose, or a comment of Standard Workload Format
		default:
			l.titles = splitTitles(line, l.separator)
		}
		if slices.ContainsFunc(l.titles, func(title string) bool { return title != "" && slices.Contains(marks, plain(title)) }) {
			return l, true
		}
	}
	return layout{}, false
}

// separatorOf returns the likeliest, or 0 if the text has none.
func separatorOf(text string) rune {
	most := slices.MaxFunc([]string{"|", "\t", ";", ","}, func(a, b string) int { return cmp.Compare(strings.Count(text, a), strings.Count(text, b)) })
	if !strings.Contains(text, most) {
		return 0
	}
	return rune(most[0])
}

func (l layout) has(name string) bool {
	return slices.ContainsFunc(l.titles, func(title string) bool { return plain(title) == plain(name) })
}

// column is a place in a row. The zero column is one that the table lacks.
type column struct {
	place int // from 1
	title string
}

func (c column) exists() bool { return c.place > 0 }

// header finds a format's columns in a table, and keeps the first fault.
type header struct {
	layout
	fields
	taken map[int]bool
	// asked has our names for the columns that were looked for, and guessed those that were found by another.
	asked, guessed []string
}

func (t *Trace) newHeader(l layout) *header {
	return &header{layout: l, fields: fields{at: t.at(l.headerLine)}, taken: map[int]bool{}}
}

// find returns the column that the user maps our name to, or else the first that has it or one of the other names.
func (h *header) find(ours string, others ...string) column {
	h.asked = append(h.asked, ours)
	for name, theirs := range h.mapped {
		if plain(name) == plain(ours) {
			c := h.titled(theirs)
			if theirs != "" && !c.exists() {
				h.failf("--columns: there is no column %s%s", theirs, cmp.Or(suggest.Hint(theirs, h.titles), "; there are "+h.list()))
			}
			return c
		}
	}
	for i, name := range append([]string{ours}, others...) {
		if h.isMapped(name) {
			continue
		}
		if c := h.titled(name); c.exists() {
			if i > 0 {
				h.guessed = append(h.guessed, ours+"="+c.title)
			}
			return c
		}
	}
	return column{}
}

// isMapped reports whether the user has said what the column with a title is.
func (h *header) isMapped(title string) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(h.mapped)), func(theirs string) bool { return plain(theirs) == plain(title) })
}

func (h *header) titled(name string) (found column) {
	for i, title := range h.titles {
		if title == "" || plain(title) != plain(name) {
			continue
		}
		if found.exists() {
			h.failf("two columns are named %.40q", title)
		}
		found, h.taken[i] = column{i + 1, title}, true
	}
	return found
}

// need is find for a column that must be there.
func (h *header) need(name, advice string) column {
	c := h.find(name)
	if !c.exists() {
		h.lacks(name, advice)
	}
	return c
}

func (h *header) lacks(name, advice string) {
	hint := ""
	if near, ok := suggest.Nearest(name, h.unused()); ok {
		hint = "; is it the one named " + near + "?"
	}
	h.failf("there is no column %s%s (%s)", name, hint, advice)
}

// unused returns the titles that have not been found.
func (h *header) unused() (titles []string) {
	for i, title := range h.titles {
		if !h.taken[i] && title != "" {
			titles = append(titles, title)
		}
	}
	return titles
}

func (h *header) list() string { return fmt.Sprintf("%.300s", strings.Join(h.titles, ", ")) }

// unasked returns the user's names that have not been looked for.
func (h *header) unasked() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.mapped)), func(name string) bool {
		return slices.ContainsFunc(h.asked, func(ours string) bool { return plain(ours) == plain(name) })
	})
}

func (t *Trace) noteUnused(h *header) {
	if unused := h.unused(); len(unused) > 0 {
		t.notef("These columns are not known, and had no effect: %.300s.", strings.Join(unused, ", "))
	}
}
