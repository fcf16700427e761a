package trace

import (
	"cmp"
	"encoding/csv"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/internal/report"
)

var (
	totalRow = regexp.MustCompile(`(?i)^((grand |sub)?totals?|sum):?$`)
	// blankCell is a run of text in a table of blanks. Two of sacct's values have blanks in them.
	blankCell = regexp.MustCompile(`CANCELLED by \S+|None assigned|\S+`)
)

// row is a line of a table.
type row struct {
	fields
	cells []string
	// european is set where a point may part the thousands.
	european bool
}

// text returns a cell, or nothing if it only says that it has no value.
func (r *row) text(c column) string {
	if !c.exists() || strings.EqualFold(r.cells[c.place-1], "nan") {
		return ""
	}
	return r.cells[c.place-1]
}

// rowReader returns the cells of the next row and its line, or else io.EOF.
type rowReader func() (cells []string, line int, err error)

// readRows reads the rows under a header.
func (t *Trace) readRows(src *source, h *header, read func(*row) error) error {
	if h.err != nil {
		return h.err
	}
	for range h.headerLine {
		_, _ = src.line() // they are in the opening, which has been read
	}
	next := t.quotedRows(src, h.layout)
	if h.separator == 0 || h.separator == '|' && t.Format == Sacct && !h.quoted {
		next = t.bareRows(src, h.layout)
	}
	for r := (row{european: h.separator == ';'}); ; {
		cells, line, err := next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		// A separator may end a row, as well as divide it.
		for len(cells) > len(h.titles) && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		r.at, r.cells = t.at(line), cells
		switch {
		case !slices.ContainsFunc(cells, func(cell string) bool { return cell != "" }):
		case slices.EqualFunc(cells, h.titles, isTitle): // files that were joined
		case len(cells[0]) < len("grand totals:") && totalRow.MatchString(cells[0]) && (len(cells) != len(h.titles) || slices.Contains(cells, "")):
			t.notef("Line %d of %s was taken for a row of totals, and left out.", line, filepath.Base(t.Path))
		case len(cells) != len(h.titles) && h.headerLine == 0:
			r.failf("--columns names %d columns, and this row has %d", len(h.titles), len(cells))
		case len(cells) != len(h.titles):
			r.failf("the header has %d columns, and this row has %d", len(h.titles), len(cells))
		default:
			err = read(&r)
		}
		if err = cmp.Or(r.err, err); err != nil {
			return err
		}
	}
}

func isTitle(cell, title string) bool { return plain(cell) == plain(title) }

func newCSV(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

// splitTitles divides a line as a header, without the empty titles that a separator at its end makes.
func splitTitles(line string, separator rune) []string {
	reader := newCSV(strings.NewReader(line), separator)
	reader.LazyQuotes = true
	cells, _ := reader.Read() // with lazy quotes, any line is valid
	titles := report.All(cells, strings.TrimSpace)
	for len(titles) > 0 && titles[len(titles)-1] == "" {
		titles = titles[:len(titles)-1]
	}
	return titles
}

func (t *Trace) quotedRows(src *source, l layout) rowReader {
	reader := newCSV(src.Reader, l.separator)
	return func() ([]string, int, error) {
		src.nextRecord()
		cells, err := reader.Read()
		if fault, ok := errors.AsType[*csv.ParseError](err); ok {
			return nil, 0, t.at(l.headerLine+fault.StartLine).Errorf("not valid CSV: %w", fault.Err)
		} else if errors.Is(err, io.EOF) {
			return nil, 0, err
		} else if err != nil {
			return nil, 0, t.at(0).Errorf("%w", err)
		}
		line, _ := reader.FieldPos(0)
		return cells, l.headerLine + line, nil
	}
}

// bareRows reads a table that knows no quotes, as sacct writes it.
func (t *Trace) bareRows(src *source, l layout) rowReader {
	number := l.headerLine
	// A separator too many belongs to the column of free text.
	free := slices.IndexFunc(l.titles, func(title string) bool { return isTitle(title, "SubmitLine") })
	if free < 0 {
		free = slices.IndexFunc(l.titles, func(title string) bool { return isTitle(title, "JobName") })
	}
	widths := report.All(strings.Fields(l.ruler), func(dashes string) int { return len(dashes) })
	return func() ([]string, int, error) {
		number++
		line, err := src.line()
		switch {
		case errors.Is(err, io.EOF):
			return nil, 0, err
		case err != nil:
			return nil, 0, t.at(number).Errorf("%w", err)
		case l.separator == 0:
			return cutByWidths(line, widths), number, nil
		}
		cells := strings.Split(line, "|")
		if len(cells) > len(l.titles) && strings.TrimSpace(cells[len(cells)-1]) == "" {
			cells = cells[:len(cells)-1]
		}
		if extra := len(cells) - len(l.titles); extra > 0 && free >= 0 {
			cells = slices.Delete(cells, free, free+extra)
		}
		return cells, number, nil
	}
}

// cutByWidths divides a line into cells that are one blank apart or, if it does not keep to the widths, at its blanks.
func cutByWidths(line string, widths []int) []string {
	if ruler.MatchString(line) {
		return nil
	}
	cells, rest := make([]string, len(widths)), line
	for i, width := range widths {
		if width < len(rest) && rest[width] != ' ' {
			break
		}
		cells[i], rest = rest[:min(width, len(rest))], rest[min(width+1, len(rest)):]
	}
	if strings.TrimSpace(rest) != "" {
		return blankCell.FindAllString(line, -1)
	}
	return cells
}
