package terminal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestOutputIsShownAndNotObeyedHoweverItIsCut(t *testing.T) {
	const output = "é\t€\x1b[2J\u009b\u202e😀\r50%\n"
	for cut := range len(output) {
		var shown strings.Builder
		w := Escaping(&shown)
		for _, part := range []string{output[:cut], output[cut:]} {
			_, err := w.Write([]byte(part))
			require.NoError(t, err)
		}
		require.Equal(t, "é\t€\\x1b[2J\\u009b\\u202e😀\n50%\n", shown.String())
	}
}
