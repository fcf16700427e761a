package config

import (
	"os"
	"reflect"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheManualListsEverySettingAndItsExamplesLoad(t *testing.T) {
	page, err := os.ReadFile("../../../docs/configuration.md")
	require.NoError(t, err)
	for _, settings := range []any{Config{}, Preemption{}, Queue{}, Rule{}} {
		for field := range reflect.TypeOf(settings).Fields() {
			if key := field.Tag.Get("yaml"); key != ",inline" {
				assert.True(t, regexp.MustCompile("(?m)^\\|[^|]*`"+key+"`").Match(page), "no row for %s", key)
			}
		}
	}
	examples := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllSubmatch(page, -1)
	require.NotEmpty(t, examples)
	for _, example := range examples {
		parse(t, string(example[1]))
	}
}
