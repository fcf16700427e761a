package yarn

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func expand(text string) string { return strings.ReplaceAll(text, "~", capacityPrefix) }

func TestEveryFormGivesTheSameConfiguration(t *testing.T) {
	const lines = "~root.queues=a\n~root.a.capacity=100\n~root.acl_submit_applications= \n~root.a.acl_submit_applications= ops\n" +
		"~root.a.maximum-capacity=[memory=4096,vcores=2]\n~root.a.disable_preemption=true\n"
	const object = `{"~root.queues": "a", "~root.a.capacity": 100, "~root.acl_submit_applications": " ", "~root.a.acl_submit_applications": " ops",
		"~root.a.maximum-capacity": "[memory=4096,vcores=2]", "~root.a.disable_preemption": true}`
	want := mustLoad(t, hadoopXML(lines), nil).Config
	require.Equal(t, &config.ACL{Groups: []string{"ops"}}, want.Root.Queues[0].Submit)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(expand(lines))
	require.NoError(t, err)
	for name, text := range map[string]string{
		"lines":            lines,
		"Windows":          "\ufeff# queues\r\n\r\n" + strings.ReplaceAll(lines, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(lines, "\n", "\r"),
		"UTF-16":           utf16,
		"spaced":           strings.NewReplacer("s=", "s = ", "y=", "y = ").Replace(strings.Replace(lines, "vcores=", "vcores =", 1)),
		"trimmed":          strings.ReplaceAll(lines, " \n", "\n"),
		"Ambari's editor":  "capacity-scheduler=null\n" + lines,
		"object":           "\ufeff" + object,
		"EMR":              `[{"Classification": "spark", "Properties": {"yarn.x": "1"}}, {"Properties": ` + object + `, "Classification": "capacity-scheduler", "Configurations": []}]`,
		"EMR's console":    `[{"classification": "capacity-scheduler", "properties": ` + object + `}]`,
		"describe-cluster": `{"Cluster": {"Name": "c", "Configurations": [{"Classification": "capacity-scheduler", "Properties": ` + object + `}]}}`,
		"blueprint":        `{"Blueprints": {"stack_name": "s"}, "configurations": [{"core-site": {"a": "b"}}, {"capacity-scheduler": ` + object + `}]}`,
		"blueprint export": `{"configurations": [{"capacity-scheduler": {"properties_attributes": {}, "properties": ` + object + `}}], "host_groups": [
			{"configurations": [{"capacity-scheduler": {"~root.queues": "other"}}]}]}`,
		"Ambari's API":    `{"href": "h", "items": [{"type": "capacity-scheduler", "version": 2, "Config": {"cluster_name": "c"}, "properties": ` + object + `}]}`,
		"lines in a JSON": `{"capacity-scheduler": {"properties": {"capacity-scheduler": "` + strings.ReplaceAll(lines, "\n", `\n`) + `"}}}`,
	} {
		assert.True(t, Recognizes([]byte(expand(text))), name)
		got, err := load(t, expand(text), nil)
		if assert.NoError(t, err, name) {
			assert.Equal(t, want, got.Config, name)
		}
	}
	for _, own := range []string{"# a=b\nqueues: []", `{"queues": [{"name": "yarn-site", "max": {"yarn.io/gpu": 1}}]}`, "{}"} {
		assert.False(t, Recognizes([]byte(own)), own)
	}
}

func TestTheSiteComesInEveryForm(t *testing.T) {
	both := expand(`[{"Classification": "yarn-site", "Properties": {"` + monitorKey + `": "true"}},
		{"Classification": "hive-site", "Properties": {}},
		{"Classification": "capacity-scheduler", "Properties": {
			"~root.acl_submit_applications": "u",
			"~node-locality-delay": "40"}}]`)
	got := mustLoad(t, both, nil)
	assert.Equal(t, config.ScopeGuarantee, got.Config.Preemption.Scope)
	assert.Equal(t, percent(100), got.queue("root.default").Guarantee)
	assert.NotNil(t, got.Config.Root.Submit, "the JSON holds only changes, so it does not say that ACLs are off")
	assertNotes(t, map[int]string{1: "assumed: stock file", 2: "no effect here: not one of the scheduler's", 5: "no effect here: does not wait"}, got)

	for _, site := range []string{both, monitorKey + "=true"} {
		got := mustLoad(t, hadoopXML(oneQueue), map[string]string{"yarn-site.xml": site})
		assert.Equal(t, config.ScopeGuarantee, got.Config.Preemption.Scope)
	}
}

func TestFaultsInOtherFormsAreLocated(t *testing.T) {
	for text, want := range map[string]string{
		"~root.queues=a\n\n~root.a.capacity=half":                 "s.xml:3: ",
		"~root.queues=a\n~root.a.capacity 100":                    "s.xml:2: \"" + capacityPrefix + "root.a.capacity 100\" is not key=value",
		"{\"~root.queues\": \"a\",\n\"~root.a.capacity\": \"x\"}": "s.xml:2: ",
		"{\"~root.queues\": \"a\",\n}":                            "s.xml:2: not valid JSON",
		"{\n\"~root.queues\": [\"a\"]}":                           "s.xml:2: " + capacityPrefix + "root.queues: its value must be text",
		`[{"Classification": "spark", "Properties": {"a": "b"}}]`: "no properties of capacity-scheduler",
		`~root.acl_submit_applications="u g"`:                     "quotes would be part of the value",
		strings.Repeat("[", 300) + strings.Repeat("]", 300):       "200 levels",
	} {
		_, err := load(t, expand(text), nil)
		assert.ErrorContains(t, err, want, text)
	}
}
