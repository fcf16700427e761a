package config

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// everything has every setting away from its default, as Marshal writes it.
const everything = `preemption:
  scope: "off"
  delay: 0s
  grace: 1m30s
  minRuntime: 1h
  utilizationThreshold: 0.8
  observeOnly: true
  withinQueues: false
countedResources: [memory, gpu]
placement:
  - {users: [guest], reject: true}
  - {groups: [ml], default: root.ml}
  - {apps: [etl], queue: root.users.$user, create: leaf, otherwise: default}
maxRunningAppsPerUser: 0
users: {etl: {maxRunningApps: 3}}
submit: {}
queues:
  - name: ml
    guarantee: {gpu: 8, memory: 12.5% of rest}
    max: {cpu: 0, memory: 50%}
    pools: {fast: {guarantee: 10%, max: 0%}}
    weight: 0
    preemptible: false
    stopped: true
    maxRunningApps: 1
    maxWaitingApps: 2
    maxContainer: {cpu: 0.5, memory: 4Gi}
    pool: fast
    defaultLifetime: 1h
    maxLifetime: 0s
    userWeights: {a.b: 0.5}
    admin: {users: ['*'], groups: ["123"]}
    order: fair
    minUserPercent: 25
    userLimitFactor: 1.5
    maxMasterPercent: 0
    preemptionOrder: priority-first
    maxRunningAppsPerUser: 4
    defaultPriority: -1
  - {name: users, template: {template: {}}, maxDynamicQueues: 5, idleTimeout: 0s}
`

func parse(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Parse("q.yaml", []byte(text))
	require.NoError(t, err)
	return c
}

func TestDefaults(t *testing.T) {
	for _, text := range []string{"{}", "queues: []", "queues:", "preemption: {}", "queues: [{name: default, queues: []}]"} {
		assert.Equal(t, Default(), parse(t, text), text)
	}
	c := Default()
	require.NoError(t, c.Validate())
	assert.Equal(t, Preemption{Scope: ScopeFairShare, Delay: 15 * time.Second, Grace: 15 * time.Second, WithinQueues: true, Thrift: true}, c.Preemption)
	assert.Equal(t, []*Queue{{
		Name: "default", Weight: 1, Order: OrderFIFO, MaxMasterPercent: 50, PreemptionOrder: UserLimitFirst,
		MaxDynamicQueues: 10_000, IdleTimeout: 5 * time.Minute,
	}}, c.Root.Queues)
	assert.Empty(t, parse(t, "template:").Root.Queues, "a template on root needs no default queue")
}

func TestMarshalWritesWhatWasRead(t *testing.T) {
	c := parse(t, everything)
	assert.Equal(t, everything, string(Marshal(c)))
	ml := c.Root.Queues[0]
	assert.Equal(t, map[string]Term{"gpu": {Value: 8000}, "memory": {Kind: PercentOfRest, Percent: 12.5}}, ml.Guarantee.Each)
	assert.Equal(t, map[string]Term{"cpu": {}, "memory": {Kind: Percent, Percent: 50}}, ml.Max.Each)
	assert.Equal(t, new(0), c.MaxRunningAppsPerUser)
	assert.Nil(t, c.Root.MaxRunningAppsPerUser)
}

func TestOverpromisingIsLegal(t *testing.T) {
	assert.Len(t, parse(t, "queues: [{name: a, guarantee: 80%, max: 10%}, {name: b, guarantee: 80%}]").Root.Queues, 2)
}

func nested(depth int) string {
	return strings.Repeat("queues: [{name: q, ", depth) + strings.Repeat("}]", depth)
}

func TestRefusals(t *testing.T) {
	var many strings.Builder
	for i := range MaxQueues {
		fmt.Fprintf(&many, "- name: q%d\n", i)
	}
	long := strings.Repeat("u", MaxNameLength)
	bulky := "submit: &acl {users: [" + strings.Repeat(long+",", 200) + "]}\nqueues:\n"
	for i := range 100 {
		bulky += fmt.Sprintf("- {name: q%d, admin: *acl}\n", i)
	}
	for text, want := range map[string]string{
		"queues:\n- name: a\n  guaranttee: 5%":                         `q.yaml:3: unknown key "guaranttee"; did you mean guarantee?`,
		"queues:\n- name: a\n- name: a":                                `q.yaml:3: root: queues.1.name: there is already a queue named "a"`,
		"queues:\n- name: a\n  order: fifo\n  template: {}":            "q.yaml:3: root.a: order: applies only to leaves",
		"queues:\n- name: a\n  queues:\n  - {name: b, guarantee: 50%}": "q.yaml:4: root.a.b: guarantee: 50% is a percentage of the parent's guarantee",

		"queues: [{name: a, guarantee: {gpu: 1}, template: {guarantee: {cpu: 5%}}}]":  "root.a.*: guarantee.cpu: 5% is a percentage",
		"queues: [{name: a, guarantee: 5%, template: {pools: {p: {guarantee: 5%}}}}]": "pools.p.guarantee: 5% is a percentage",

		"queues: [{guarantee: 5%}]":                       "a queue needs a name",
		"queues: [{name: a.b}]":                           "has a dot",
		`queues: [{name: "a\n"}]`:                         "cannot be printed",
		"queues: [{name: x" + long + "}]":                 "longer than the limit of 255",
		"queues: [{name: a, guarantee: 40}]":              "a percentage such as 40%",
		"queues: [{name: a, guarantee: 101%}]":            "more than 100%",
		"queues: [{name: a, max: 5% of rest}]":            `only a guarantee can be "of rest"`,
		"queues: [{name: a, max: {memory: 512m}}]":        "did you mean 512Mi?",
		"queues: [{name: a, weight: -1}]":                 "weight: must be from",
		"queues: [{name: a, userLimitFactor: 0}]":         "leave it out for no cap",
		"queues: [{name: a, maxMasterPercent: 101}]":      "must be from 0 to 100",
		"queues: [{name: a, maxRunningApps: -1}]":         "maxRunningApps: must be from 0",
		"queues: [{name: a, idleTimeout: 1m}]":            "this queue has none",
		"queues: [{name: a, pools: {default: {}}}]":       "those of the default pool",
		"maxContainer: 5%":                                "must be amounts",
		"guarantee: 50%":                                  "root is the whole cluster",
		"order: fair":                                     "applies only to leaves",
		"{defaultLifetime: 2h, maxLifetime: 1h}":          "longer than maxLifetime",
		"template: {name: a}":                             "a template has no name",
		"template: {queues: [{name: a}]}":                 "cannot list queues",
		"{template: {}, maxDynamicQueues: 100001}":        "must be from 1 to 100000",
		"preemption: {utilizationThreshold: 80}":          "must be from 0 to 1",
		"preemption: {grace: 100000h}":                    "must be from 0s to 87600h",
		"placement: [{queue: root.%user}]":                "did you mean $user?",
		"placement: [{queue: a..b}]":                      "cannot be empty",
		"placement: [{users: [a]}]":                       "exactly one of",
		"placement: [{queue: a, reject: true}]":           "exactly one of",
		"placement: [{users: [], reject: true}]":          "would apply to nobody",
		"placement: [{reject: true, otherwise: default}]": "need a queue",
		nested(MaxDepth + 1):                              "deeper than the limit of 64",
		"queues:\n" + many.String():                       "more than the limit of 20000 queues",
		strings.Repeat(" ", MaxBytes) + "{}":              "larger than the limit of 3 MiB",
		bulky:                                             "written out in full",
	} {
		_, err := Parse("q.yaml", []byte(text))
		assert.ErrorContains(t, err, want, "%.80s", text)
	}
	parse(t, nested(MaxDepth))
}

func TestAliasesThatExpandPastTheLimitAreRefusedCheaply(t *testing.T) {
	text := "submit: &acl {users: [" + strings.Repeat("u,", 1000) + "]}\nqueues:\n"
	for i := range 990 {
		text += fmt.Sprintf("- {name: q%d, admin: *acl}\n", i)
	}
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	_, err := Parse("q.yaml", []byte(text))
	runtime.ReadMemStats(&after)
	require.ErrorContains(t, err, "written out in full")
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(256<<20), "bytes allocated")
}

func TestValidateNamesTheSetting(t *testing.T) {
	c := Default()
	c.Root.Queues[0].Order = "random"
	var invalid *SettingError
	require.ErrorAs(t, c.Validate(), &invalid)
	assert.Equal(t, []string{"root.default", "order"}, []string{invalid.Queue, invalid.Key})
}

// FuzzParse checks what the journal relies on: all that is accepted can be written and read back.
func FuzzParse(f *testing.F) {
	f.Add(everything)
	f.Add("queues: [&a {name: '~', max: {memory: 1k, y: 1m}}, {name: 'a\u200db'}, {<<: *a, name: 'a: #', userWeights: {'<<': 1e-6}}]")
	f.Fuzz(func(t *testing.T, text string) {
		if c, err := Parse("q.yaml", []byte(text)); err == nil {
			require.Equal(t, c, parse(t, string(Marshal(c))))
		}
	})
}

func TestASmallSizeWithoutAUnitIsReadOnlyIfItWasStored(t *testing.T) {
	text := []byte("queues: [{name: a, max: {memory: 1500}}]")
	_, err := Parse("f.yaml", text)
	require.ErrorContains(t, err, "f.yaml:1: memory: 1500 has no unit")
	stored, err := ParseStored(text)
	require.NoError(t, err)
	require.EqualValues(t, 1500, stored.Root.Queues[0].Max.Each["memory"].Value)
	again, err := Parse("f.yaml", Marshal(stored))
	require.NoError(t, err)
	require.Equal(t, stored, again)
}
