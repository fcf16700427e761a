// Package report gives the API's messages the two forms in which commands
// print them: JSON with fixed field names, and tables. The CLI and the
// simulator share it, so a live cluster and a simulated one read alike.
package report

import (
	"fmt"
	"io"
	"regexp"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/heddle-sched/heddle/internal/terminal"
)

// figure matches a cell that holds one number, with or without a unit.
var figure = regexp.MustCompile(`^[-+~]?[0-9][0-9.,]*[A-Za-z%]{0,2}$`)

// stateColours marks the words that a reader looks for in a STATE column.
var stateColours = map[string]text.Colors{
	"running": {text.FgGreen}, "ready": {text.FgGreen}, "leading": {text.FgGreen},
	"waiting": {text.FgYellow}, "warned": {text.FgYellow}, "draining": {text.FgYellow},
	"failed": {text.FgRed}, "killed": {text.FgRed}, "rejected": {text.FgRed}, "disconnected": {text.FgRed},
	"unreachable": {text.FgRed},
}

// Table prints rows under a header. Cells are escaped, and columns of numbers align right.
func Table(w io.Writer, header []string, rows [][]string) {
	writer := table.NewWriter()
	style := table.StyleDefault
	style.Options = table.OptionsNoBordersAndSeparators
	style.Box.PaddingLeft, style.Box.PaddingRight = "", "  "
	style.Format.Header = text.FormatDefault
	writer.SetStyle(style)
	writer.SuppressTrailingSpaces()

	titles := make(table.Row, len(header))
	columns := make([]table.ColumnConfig, len(header))
	for i, title := range header {
		titles[i] = terminal.Paint(w, terminal.Line(title), text.Bold)
		align := alignment(rows, i)
		columns[i] = table.ColumnConfig{Number: i + 1, Align: align, AlignHeader: align}
	}
	writer.AppendHeader(titles)
	for _, row := range rows {
		cells := make(table.Row, len(row))
		for i, cell := range row {
			cells[i] = terminal.Line(cell)
			if header[i] == "STATE" {
				cells[i] = terminal.Paint(w, terminal.Line(cell), stateColours[cell]...)
			}
		}
		writer.AppendRow(cells)
	}
	writer.SetColumnConfigs(columns)
	fmt.Fprintln(w, writer.Render())
}

// alignment is right for a column that holds numbers and nothing else. The first holds names.
func alignment(rows [][]string, column int) text.Align {
	align := text.AlignLeft
	for _, row := range rows {
		if column >= len(row) || row[column] == "" || row[column] == "-" {
			continue
		}
		if column == 0 || !figure.MatchString(row[column]) {
			return text.AlignLeft
		}
		align = text.AlignRight
	}
	return align
}
