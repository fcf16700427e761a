package client_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualShowsOnlyCodeThatTestsRun(t *testing.T) {
	t.Parallel()
	read := func(path string) string { return string(must(os.ReadFile(path))(t)) }
	unindented := func(code string) string { return strings.Join(strings.Fields(code), " ") }
	tested := unindented(read("example_test.go") + read("../examples/framework/main.go"))
	examples := regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(read("../docs/sdk.md"), -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		assert.True(t, strings.Contains(tested, unindented(example[1])), "no example has:\n%s", example[1])
	}
}
