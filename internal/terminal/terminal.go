// Package terminal makes text safe to print, and decides whether to colour it.
package terminal

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"
)

// Line escapes whatever could move the cursor, start a line or reorder the
// display, so that a user's text is shown and never obeyed.
func Line(s string) string {
	var safe strings.Builder
	for _, r := range s {
		if strconv.IsGraphic(r) {
			safe.WriteRune(r)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return safe.String()
}

// Text is Line for a message whose line breaks are its own.
func Text(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		lines[i] = Line(line)
	}
	return strings.Join(lines, "\n")
}

// Say prints a line. Its string arguments may be users' text.
func Say(w io.Writer, format string, args ...any) {
	safe := slices.Clone(args)
	for i, arg := range safe {
		if s, ok := arg.(string); ok {
			safe[i] = Line(s)
		}
	}
	fmt.Fprintf(w, format+"\n", safe...)
}

// Is reports whether w is a terminal that understands escape sequences.
func Is(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

// Paint colours s if w is a terminal and NO_COLOR is not set.
func Paint(w io.Writer, s string, colours ...text.Color) string {
	if len(colours) == 0 || !Is(w) || os.Getenv("NO_COLOR") != "" {
		return s
	}
	return text.Colors(colours).Sprint(s)
}
