package terminal

import (
	"strings"
	"testing"

	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/stretchr/testify/assert"
)

func TestLineShowsControlsAndKeepsTheRest(t *testing.T) {
	for in, want := range map[string]string{
		`it's "é" \ 数据`:      `it's "é" \ 数据`,
		"a\r\nb\tc":          `a\r\nb\tc`,
		"\x1b]0;title\a":     `\x1b]0;title\a`,
		"\u009b2J":           `\u009b2J`,
		"left\u202eright":    `left\u202eright`,
		"not utf-8: \x9b2J.": "not utf-8: \ufffd2J.",
	} {
		assert.Equal(t, want, Line(in))
	}
}

func TestOnlyAMessagesOwnLineBreaksSurvive(t *testing.T) {
	assert.Equal(t, "one\n\\x1btwo", Text("one\n\x1btwo"))
	var out strings.Builder
	Say(&out, "%s:\n%d", "a\nb", 1)
	assert.Equal(t, "a\\nb:\n1\n", out.String())
}

func TestNoColourOffATerminal(t *testing.T) {
	assert.Equal(t, "plain", Paint(&strings.Builder{}, "plain", text.FgRed))
}
