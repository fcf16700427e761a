package yamlfile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/heddle-sched/heddle/internal/resource"
)

type speed string

func (speed) Values() []string { return []string{"fast", "slow"} }

type job struct {
	Name      string            `yaml:"name"`
	Count     int32             `yaml:"count"`
	Ratio     float64           `yaml:"ratio"`
	Gang      *bool             `yaml:"gang"`
	Every     time.Duration     `yaml:"every"`
	Speed     speed             `yaml:"speed"`
	Resources resource.List     `yaml:"resources"`
	Labels    map[string]string `yaml:"labels"`
	Steps     []job             `yaml:"steps"`
}

func (j *job) SetDefaults() { j.Count = 1 }

func read(text string) (job, error) {
	var j job
	node, err := Parse("f.yaml", []byte(text))
	if err == nil {
		err = node.Decode(&j)
	}
	return j, err
}

func TestValuesAreReadByTheFieldsType(t *testing.T) {
	got, err := read("name: 007\ncount: 010\nratio: 1e-1\ngang: Yes\nevery: 1h 30m\nspeed: FAST\nresources: {cpu: 0.5, memory: 1Gi}\nlabels: {on: no}\nsteps: [{}]")
	require.NoError(t, err)
	assert.Equal(t, job{
		Name: "007", Count: 10, Ratio: 0.1, Gang: new(true), Every: 90 * time.Minute, Speed: "fast",
		Resources: resource.Of(map[string]int64{"cpu": 500, "memory": 1 << 30}),
		Labels:    map[string]string{"on": "no"}, Steps: []job{{Count: 1}},
	}, got)
}

func TestOwnKeysGoBeforeMergedOnesAndEarlierMergesBeforeLater(t *testing.T) {
	got, err := read(`
steps:
  - &a {name: a, count: 2}
  - &b {<<: *a, name: b, ratio: 3, count: 5}
  - {name: c, <<: [*a, *b]}
  - *b`)
	require.NoError(t, err)
	b := job{Name: "b", Count: 5, Ratio: 3}
	assert.Equal(t, []job{{Name: "a", Count: 2}, b, {Name: "c", Count: 2, Ratio: 3}, b}, got.Steps)
}

func TestMistakesGiveTheLineAndTheFix(t *testing.T) {
	for text, want := range map[string]string{
		"name: a\ncuont: 2":                    `f.yaml:2: unknown key "cuont"; did you mean count?`,
		"colour: red":                          `f.yaml:1: unknown key "colour"; the keys here are name, count,`,
		"steps: [{count:2}]":                   `did you mean "count: 2"?`,
		"count: 1\n\ncount: 2":                 `f.yaml:3: "count" is set twice, here and on line 1`,
		"count: 1.5":                           `"count" must be a whole number, not "1.5"`,
		"count: 3000000000":                    "fits in 32 bits",
		"count:":                               "not an empty value",
		"ratio: NaN":                           "must be a number",
		"ratio: 5%":                            "leave out the %",
		"gang: maybe":                          "must be true or false",
		"every: 15":                            "did you mean 15s?",
		"every: 2y":                            "such as 90s, 1h30m or 2d",
		"resources: {memory: 4096}":            "f.yaml:1: memory: 4096 has no unit",
		"every: -1s":                           "not negative",
		"speed: fsat":                          "did you mean fast?",
		"resources:\n  cpu: 1\n  memory: 4 GB": `f.yaml:3: memory: "4 GB" is not a quantity`,
		"resources: {cpu=1}":                   `did you mean "cpu: 1"?`,
		"steps: {name: a}":                     "must be a list",
		"steps:\n- {}\n-":                      "f.yaml:3: an item of \"steps\" is empty",
		"steps:\n\t- name: a":                  "line 2 is indented with a tab",
		"name: a\n---\nname: b":                "f.yaml:2: a second document",
		"name: a\ncount:\u00a02\nratio: 1":     "line 2 has a no-break space",
		"```yaml\nname: a\n```":                "line 1 is a Markdown fence",
		"# nothing":                            "f.yaml: the file is empty",
		"steps: &a [{steps: *a}]":              "inside the value that it names",
		"<<: 3":                                "<< takes a mapping",
		"name: caf\xe9\n":                      "save the file as UTF-8",
		"\"\\e[2J\": 1":                        `unknown key "\x1b[2J"`,
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want, text)
		assert.ErrorAs(t, err, new(*Error), text)
	}
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const text = "---\nname: é\ncount: 2\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	require.NoError(t, err)
	for _, saved := range []string{"\ufeff" + text, strings.ReplaceAll(text, "\n", "\r\n"), utf16, text + "---\n"} {
		got, err := read(saved)
		require.NoError(t, err, "%q", saved)
		assert.Equal(t, job{Name: "é", Count: 2}, got)
	}
}

func TestNestedAliasesAreRefusedBeforeTheyAreExpanded(t *testing.T) {
	for _, level := range []string{"l%d: &l%[1]d [*l%d, *l%[2]d, *l%[2]d]\n", "l%d: &l%[1]d {<<: [*l%d, *l%[2]d, *l%[2]d]}\n"} {
		text := "l0: &l0 {a: b}\n"
		for i := range 60 {
			text += fmt.Sprintf(level, i+1, i)
		}
		_, err := read(text)
		assert.ErrorContains(t, err, "aliases expand to more than the limit")
	}
}

func TestAFilePastTheLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large.yaml")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, os.Truncate(path, MaxBytes+1))
	_, err := ReadFile(path)
	assert.ErrorContains(t, err, "larger than the limit of 16 MiB")
}

func TestMarshalLeavesOutDefaultsAndQuotesWhatWouldBeMisread(t *testing.T) {
	j := job{Name: "off", Count: 1, Every: time.Hour, Labels: map[string]string{"<<": "null"}, Steps: []job{{}}}
	data, err := Marshal(j)
	require.NoError(t, err)
	assert.Equal(t, "name: \"off\"\nevery: 1h\nlabels: {\"<<\": \"null\"}\nsteps:\n  - {count: 0}\n", string(data))
	back, err := read(string(data))
	require.NoError(t, err)
	assert.Equal(t, j, back)
}

func TestMarshalKeepsAnyTextAsKeyOrValue(t *testing.T) {
	all := job{Name: "all", Count: 1, Labels: map[string]string{}}
	for _, text := range []string{
		"a, b", "a]\n- [b", "a: b", "a:", "? a", "- a", "-", "---", "#a", "a #b", " a ", "'", `"`, "*", "&a", "1e3", "~", "",
		"a\u2028b", "a\tb", "zoë 🙂", strings.Repeat("long ", 50), strings.Repeat("🙂", 63),
	} {
		step := job{Name: text, Count: 1, Labels: map[string]string{text: text}}
		all.Steps, all.Labels[text] = append(all.Steps, step), text
	}
	for i := range 3 * scalarsPerBatch {
		all.Labels[fmt.Sprint("key", i)] = fmt.Sprint(i)
	}
	data, err := Marshal(all)
	require.NoError(t, err)
	back, err := read(string(data))
	require.NoError(t, err)
	assert.Equal(t, all, back)
}

func FuzzRead(f *testing.F) {
	f.Add("name: a\nresources: &r {cpu: 1}\nsteps: [&s {resources: *r, every: 1s}, {<<: *s, gang: no}]")
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := read(text); err != nil {
			require.ErrorAs(t, err, new(*Error))
		}
	})
}
