package terminal

import (
	"io"
	"strings"
	"unicode/utf8"
)

// Output is Text for what a program wrote, whose tabs stay. A carriage return
// starts a new line, so that a progress bar reads well and hides nothing.
func Output(s string) string {
	cells := strings.Split(strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n"), "\t")
	for i, cell := range cells {
		cells[i] = Text(cell)
	}
	return strings.Join(cells, "\t")
}

// Escaping returns a writer that passes all through Output.
func Escaping(w io.Writer) io.Writer { return &escaping{w: w} }

type escaping struct {
	w io.Writer
	// partial is the start of a character whose end has yet to come.
	partial []byte
}

func (e *escaping) Write(p []byte) (int, error) {
	e.partial = append(e.partial, p...)
	whole := len(e.partial)
	for i := max(0, whole-utf8.UTFMax+1); i < whole; i++ {
		if !utf8.FullRune(e.partial[i:]) {
			whole = i
		}
	}
	_, err := io.WriteString(e.w, Output(string(e.partial[:whole])))
	e.partial = e.partial[whole:]
	return len(p), err
}
