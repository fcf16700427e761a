package trace

import (
	"encoding/csv"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/suggest"
)

var (
	separator = regexp.MustCompile(`[,;\t|]`)
	totalRow  = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)
	wordGaps  = strings.NewReplacer(" ", "_", "-", "_")
)

func columnName(title string) string { return wordGaps.Replace(strings.ToLower(title)) }

// csvRow is a line of a table, whose cells are found by their column's name.
type csvRow struct {
	fields
	columns map[string]int
	cells   []string
}

func (r *csvRow) text(column string) string {
	i, ok := r.columns[column]
	if !ok || strings.EqualFold(r.cells[i], "nan") {
		return ""
	}
	return r.cells[i]
}

func (r *csvRow) amount(column string) int64 {
	return r.whole(column, r.cells[r.columns[column]], 0, maxAmount)
}

func (r *csvRow) stamp(column string) time.Duration {
	return r.time(column, r.text(column), time.Second, maxStamp)
}

// readCSV reads the rows under the header. needed is given the header's names, and returns those that must be there.
func (t *Trace) readCSV(text string, needed func(names []string) []string, read func(*csvRow) error) error {
	header := openBHeader.FindStringIndex(opening(text))
	above := strings.Count(text[:header[0]], "\n")
	reader := csv.NewReader(strings.NewReader(text[header[0]:]))
	reader.FieldsPerRecord, reader.ReuseRecord = -1, true
	if found := separator.FindString(text[header[0]:header[1]]); found != "" {
		reader.Comma = rune(found[0])
	}
	reader.TrimLeadingSpace = reader.Comma != '\t'
	var names []string
	for row := (csvRow{}); ; {
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return t.at(above+fault.StartLine).Errorf("not valid CSV: %w", fault.Err)
		} else if errors.Is(err, io.EOF) {
			return nil
		}
		line, _ := reader.FieldPos(0)
		row.at, row.cells = t.at(above+line), cells
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		switch {
		case names == nil:
			names = report.All(cells, columnName)
			row.readHeader(names, needed(names))
			t.noteUnknownColumns(names)
		case !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }):
		case slices.EqualFunc(cells, names, func(cell, name string) bool { return columnName(cell) == name }): // files that were joined
		case totalRow.MatchString(cells[0]):
			t.notef("Line %d of %s was taken for a row of totals, and left out.", row.at.Line, filepath.Base(t.Path))
		case len(cells) != len(names):
			row.failf("the header has %d columns, and this row has %d", len(names), len(cells))
		default:
			err = read(&row)
		}
		if err = errors.Join(row.err, err); err != nil {
			return err
		}
	}
}

func (t *Trace) noteUnknownColumns(names []string) {
	unknown := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "" || slices.Contains(openBColumns, name) })
	if len(unknown) > 0 {
		t.notef("These columns are not known, and had no effect: %.300s.", strings.Join(unknown, ", "))
	}
}

func (r *csvRow) readHeader(names, needed []string) {
	r.columns = map[string]int{}
	for i, name := range names {
		if _, twice := r.columns[name]; twice && name != "" {
			r.failf("two columns are named %.40q", name)
		}
		r.columns[name] = i
	}
	for _, name := range needed {
		if _, ok := r.columns[name]; ok {
			continue
		}
		hint := ""
		others := slices.DeleteFunc(slices.Clone(names), func(other string) bool { return slices.Contains(needed, other) })
		if near, ok := suggest.Nearest(name, others); ok {
			hint = "; is it the one named " + near + "?"
		}
		r.failf("there is no column %s%s (a list of tasks has name and num_gpu, a list of nodes has sn and gpu)", name, hint)
	}
}
