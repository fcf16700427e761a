package yarn

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const oneQueue = "~root.queues=default\n~root.default.capacity=100\n"

func TestCapacityTakesYARNsDefaults(t *testing.T) {
	assertConfig(t, `
preemption: {scope: "off"}
countedResources: [memory]
maxWaitingApps: 10000
queues: [{name: default, guarantee: 100%, minUserPercent: 100, userLimitFactor: 1, maxMasterPercent: 10}]`,
		mustLoad(t, hadoopXML(oneQueue), nil))
}

func TestCapacitySettings(t *testing.T) {
	got := mustLoad(t, hadoopXML(`
		~resource-calculator=org.apache.hadoop.yarn.util.resource.DominantResourceCalculator
		~maximum-am-resource-percent=0.07
		~user-limit-factor=3
		~user.max-parallel-apps=4
		~user.j.doe.max-parallel-apps=9
		~root.queues=a, b
		~root.acl_submit_applications= `+`
		~root.acl_administer_queue= ops
		~root.a.capacity=25
		~root.a.maximum-capacity=[memory=4096,vcores=50%]
		~root.a.user-limit-factor=-1
		~root.a.minimum-user-limit-percent=20
		~root.a.user-settings.j.doe.weight=2
		~root.a.acl_submit_applications=u1,u2 g1
		~root.a.ordering-policy=fair
		~root.a.state=stopped
		~root.a.maximum-applications=7
		~root.a.maximum-allocation=memory-mb=2Gi,vcores=99
		~root.a.default-application-priority=9
		~root.b.capacity=75
		~root.b.maximum-capacity=-1
		~root.b.queues=c
		~root.b.max-parallel-apps=5
		~root.b.disable_preemption=true
		~root.b.maximum-application-lifetime=3600
		~root.b.c.capacity=100
		~root.b.c.maximum-application-lifetime=-1
		~root.b.c.default-application-lifetime=60
		~root.b.c.maximum-allocation-mb=1024`), withSite(`
		yarn.acl.enable=true
		yarn.cluster.max-application-priority=5
		yarn.scheduler.maximum-allocation-mb=16384
		yarn.resource-types=yarn.io/gpu
		yarn.resource-types.yarn.io/gpu.maximum-allocation=2
		yarn.resourcemanager.scheduler.monitor.enable=true
		`+preemptionPrefix+`max_wait_before_kill=30000
		`+preemptionPrefix+`observe_only=true
		`+preemptionPrefix+`intra-queue-preemption.enabled=true
		`+preemptionPrefix+`intra-queue-preemption.preemption-order-policy=priority_first`))
	assertConfig(t, `
preemption: {scope: guarantee, delay: 3s, grace: 30s, observeOnly: true, thrift: false}
maxPriority: 5
maxRunningAppsPerUser: 4
users: {j.doe: {maxRunningApps: 9}}
maxWaitingApps: 10000
maxContainer: {cpu: 4, memory: 16Gi, gpu: 2}
submit: {}
admin: {groups: [ops]}
queues:
  - {name: a, guarantee: 25%, max: {memory: 4Gi, cpu: 50%}, weight: 25, stopped: true, maxWaitingApps: 7,
     maxContainer: {memory: 2Gi, cpu: 4}, userWeights: {j.doe: 2}, submit: {users: [u1, u2], groups: [g1]},
     order: fair, minUserPercent: 20, maxMasterPercent: 7, preemptionOrder: priority-first, defaultPriority: 5}
  - {name: b, guarantee: 75%, weight: 75, preemptible: false, maxRunningApps: 5, maxLifetime: 1h, queues: [
      {name: c, guarantee: 100%, maxWaitingApps: 7500, maxContainer: {memory: 1Gi}, defaultLifetime: 1m,
       minUserPercent: 100, userLimitFactor: 3, maxMasterPercent: 7, preemptionOrder: priority-first}]}`, got)
}

func TestCapacityForms(t *testing.T) {
	for capacities, want := range map[string]string{
		"40;60;0":                     "40% ×40; 60% ×60; map[] ×0",
		"1w;3w;0w":                    "25% of rest ×1; 75% of rest ×3; map[] ×0",
		"20;1w;3w":                    "20% ×20; 25% of rest ×20; 75% of rest ×60",
		"[memory=2048];[memory=6Gi];": "map[memory:2Gi] ×2; map[memory:6Gi] ×6; map[] ×0",
		"[memory=1Gi,vcores=1];60;2w": "map[cpu:1 memory:1Gi] ×1; 60% of rest ×1; 40% of rest ×1",

		"[memory=50%,vcores=1w,yarn.io/gpu=1];1w;": "map[cpu:50% of rest gpu:1 memory:50%] ×50; " +
			"map[cpu:50% of rest gpu:100% of rest memory:100% of rest] ×50; map[] ×0",
	} {
		text := "~legacy-queue-mode.enabled=false\n~root.queues=q0,q1,q2\n"
		for i, capacity := range strings.Split(capacities, ";") {
			text += fmt.Sprintf("~root.q%d.capacity=%s\n", i, capacity)
		}
		var got []string
		for _, q := range mustLoad(t, hadoopXML(text), nil).Config.Root.Queues {
			got = append(got, fmt.Sprintf("%v ×%v", q.Guarantee.MarshalValue(), q.Weight))
		}
		assert.Equal(t, want, strings.Join(got, "; "), capacities)
	}
}

func TestLabelsBecomePools(t *testing.T) {
	got := mustLoad(t, hadoopXML(`
		~root.queues=a,b
		~root.a.capacity=50
		~root.a.maximum-capacity=60
		~root.a.accessible-node-labels.gpu.capacity=100
		~root.a.default-node-label-expression=gpu
		~root.b.capacity=50
		~root.b.accessible-node-labels= `+`
		~root.b.accessible-node-labels.gpu.capacity=10`), nil)
	assert.Equal(t, map[string]config.PoolShare{"gpu": {Guarantee: percent(100), Max: percent(100)}}, got.queue("root.a").Pools)
	assert.Equal(t, "gpu", got.queue("root.a").Pool)
	assert.Equal(t, map[string]config.PoolShare{"gpu": {Max: percent(0)}}, got.queue("root.b").Pools)
	assertNotes(t, map[int]string{9: "no effect in YARN either: may not use the label"}, got)
}

func TestAutoCreation(t *testing.T) {
	got := mustLoad(t, hadoopXML(`
		~auto-queue-creation-v2.queue-expiration-time=60
		~user-limit-factor=2
		~root.queues=old,new
		~root.old.capacity=50
		~root.old.auto-create-child-queue.enabled=true
		~root.old.leaf-queue-template.capacity=10
		~root.new.capacity=50
		~root.new.queues=fixed
		~root.new.fixed.capacity=3w
		~root.new.auto-queue-creation-v2.enabled=true
		~root.new.auto-queue-creation-v2.max-queues=20
		~root.new.auto-queue-creation-v2.template.capacity=5w
		~root.new.auto-queue-creation-v2.leaf-template.capacity=2w
		~root.*.auto-queue-creation-v2.template.maximum-capacity=30
		~root.new.*.auto-queue-creation-v2.leaf-template.ordering-policy=fair
		~root.new.auto-queue-creation-v2.leaf-template.accessible-node-labels.gpu.capacity=4w`), withSite(monitorKey+"=true"))
	old, first, second := got.queue("root.old.*"), got.queue("root.new.*"), got.queue("root.new.*.*")
	assert.Equal(t, percent(10), old.Guarantee)
	assert.Equal(t, []float64{2, 10}, []float64{old.UserLimitFactor, old.MaxMasterPercent})
	assert.Equal(t, []int{1000, 20}, []int{got.queue("root.old").MaxDynamicQueues, got.queue("root.new").MaxDynamicQueues})
	assert.Equal(t, time.Minute, got.queue("root.new").IdleTimeout)
	assert.Equal(t, []float64{2, 0, 100}, []float64{first.Weight, first.UserLimitFactor, first.MaxMasterPercent})
	assert.Equal(t, percent(30), first.Max)
	assert.Equal(t, []config.Order{config.OrderFIFO, config.OrderFair}, []config.Order{first.Order, second.Order})
	assert.Nil(t, second.Template)
	assertNotes(t, map[int]string{
		10: "applied with a difference: no fixed guarantee", 13: "no effect here: a closer template", 17: "no effect here: one weight for all pools",
	}, got)

	fixed := got.queue("root.new.fixed")
	assert.Equal(t, 3.0, fixed.Weight)
	assert.Zero(t, fixed.Guarantee, "a guarantee of the whole parent would starve the created queues")
	assert.Equal(t, config.ScopeFairShare, got.Config.Preemption.Scope)
}

func assertRules(t *testing.T, want string, got *Import) {
	t.Helper()
	cfg, err := config.Parse("want", []byte("placement:"+want))
	require.NoError(t, err)
	assert.Equal(t, cfg.Placement, got.Config.Placement)
}

func TestMappings(t *testing.T) {
	assertRules(t, `
- {queue: $requested, otherwise: reject}
- {users: [u1], queue: $primaryGroup, otherwise: default}
- {groups: [g1], queue: team.$user, otherwise: default}
- {queue: $secondaryGroup.$user, otherwise: default}
- {apps: [etl], queue: batch, otherwise: default}
- {queue: $app, otherwise: default}`, mustLoad(t, hadoopXML(oneQueue+`
		~queue-mappings=u:u1:%primary_group, g:g1:team.%user,u:%user:%secondary_group.%user
		`+appMappingsKey+`=etl:batch,%application:%application`), nil))
}

func TestJSONRules(t *testing.T) {
	const rules = `{"rules": [
		{"type": "group", "matches": "g", "policy": "setDefaultQueue", "value": "root.g"},
		{"type": "user", "matches": "u", "policy": "specified", "create": false, "fallbackResult": "reject"},
		{"type": "application", "matches": 1000001, "policy": "reject"},
		{"type": "user", "matches": "*", "policy": "primaryGroupUser", "parentQueue": "root.p", "fallbackResult": "placeDefault"},
		{"type": "user", "matches": "*", "policy": "custom", "customPlacement": "root.%application", "craete": false},
		{"type": "user", "matches": "*", "policy": "defaultQueue"}]}`
	const want = `
- {groups: [g], default: root.g}
- {users: [u], queue: $requested, create: none, otherwise: reject}
- {users: [u], reject: true}
- {apps: ["1000001"], reject: true}
- {queue: root.p.$primaryGroup.$user, otherwise: default}
- {queue: root.$app}
- {queue: $default}`
	base := oneQueue + "~mapping-rule-format=json\n~queue-mappings-override.enable=true\n"
	inline := mustLoad(t, hadoopXML(base+"~mapping-rule-json="+strings.ReplaceAll(rules, "\n", "")), nil)
	assertRules(t, want, inline)
	assertNotes(t, map[int]string{5: `no effect in YARN either: rule 5 makes no use of "craete"`}, inline)
	assertRules(t, want, mustLoad(t, hadoopXML(base+"~mapping-rule-json-file=rules.json"), map[string]string{"rules.json": "\ufeff" + rules}))
}

func TestACLsFollowTheSwitchOnlyWhenItIsKnown(t *testing.T) {
	text := hadoopXML(oneQueue + "~root.acl_submit_applications=u1")
	assert.Equal(t, &config.ACL{Users: []string{"u1"}}, mustLoad(t, text, nil).Config.Root.Submit)
	off := mustLoad(t, text, withSite(""))
	assert.Nil(t, off.Config.Root.Submit)
	assertNotes(t, map[int]string{3: "no effect in YARN either: yarn.acl.enable"}, off)
}

func TestEveryCapacitySettingIsAccountedFor(t *testing.T) {
	const inYARN, here, refused = "no effect in YARN either: ", "no effect here: ", "YARN would refuse: "
	want, text := map[int]string{}, ""
	for i, line := range [][2]string{
		{"~root.queues=a,team"},
		{"~root.a.capacity=1", inYARN + "set again at s.xml:3"},
		{"~root.a.capacity=40", refused + "sum to 90"},
		{"~root.team.capacity=50"},
		{"~root.team.queues=b"},
		{"~root.team.b.capacity=100"},
		{"~root.team.user-limit-factor=2", inYARN + "is a parent"},
		{"~root.team.ordering-policy=fair", refused + "a parent's policy"},
		{"~root.taem.maximum-capacity=5", inYARN + "did you mean team?"},
		{"~a.maximum-capacity=5", inYARN + "lacks root"},
		{"~root.a.maximum-capcity=5", inYARN + "did you mean maximum-capacity?"},
		{"~root.a.acl_submit_jobs=u", inYARN + "acl_submit_applications"},
		{"~root.a.leaf-queue-template.capacity=5", inYARN + "auto-creation"},
		{"~root.a.disable_preemption=ture", inYARN + "neither true nor false"},
		{"~root.a.state=", inYARN + "empty value"},
		{"~root.a.acl_submit_applications=u1, u2", `applied with a difference: read "u2" as groups`},
		{"~root.a.priority=1", here + "no priority"},
		{"~node-locality-delay=40", here + "does not wait"},
		{"~a-vendors-extension=1", here + "no such setting"},
		{"~mapping-rule-json={}", inYARN + "not json"},
		{preemptionPrefix + "observe_only=true", inYARN + "preemption is off"},
		{"yarn.acl.enabled=true", inYARN + "did you mean yarn.acl.enable?"},
	} {
		if text += line[0] + "\n"; line[1] != "" {
			want[i+1] = line[1]
		}
	}
	assertNotes(t, want, mustLoad(t, hadoopXML(text), nil))
}

func TestUndeclaredResourcesAreSkipped(t *testing.T) {
	text := hadoopXML("~root.queues=a\n~root.a.capacity=[memory=1Gi,fpga=1]")
	files := withSite("")
	got := mustLoad(t, text, files)
	assert.NotContains(t, got.queue("root.a").Guarantee.Each, "fpga")
	assertNotes(t, map[int]string{2: "no effect in YARN either: not declared"}, got)
	files["resource-types.xml"] = hadoopXML("yarn.resource-types=fpga")
	assert.Contains(t, mustLoad(t, text, files).queue("root.a").Guarantee.Each, "fpga")
}

func TestCapacityFaultsAreLocated(t *testing.T) {
	for line, want := range map[string]string{
		"~root.default.capacity=half":                                           "is not a percentage",
		"~root.default.capacity=101":                                            "is not a percentage",
		"~root.default.capacity=[memory=1":                                      "closed by ]",
		"~root.default.maximum-capacity=[memory=lots]":                          "not a quantity",
		"~root.default.user-limit-factor=NaN":                                   "is not a number",
		"~root.default.minimum-user-limit-percent=200":                          "must be from 0 to 100",
		"~root.default.state=PAUSED":                                            "RUNNING or STOPPED",
		"~root.default.queues=a.b":                                              "has a dot",
		"~queue-mappings=u:a":                                                   "is not u:user:queue",
		"~queue-mappings=u:a:%usr":                                              "not one of the variables",
		"~resource-calculator=Other":                                            "DominantResourceCalculator",
		"~root.default.capacity=${" + capacityPrefix + "root.default.capacity}": "expand more than 20 times",

		"~mapping-rule-json={\n~mapping-rule-format=json":                                "is not JSON",
		`~mapping-rule-json={"rules":[{"type":"user"}]}` + "\n~mapping-rule-format=json": `rule 1 has no "matches"`,

		`~mapping-rule-json={"rules":[{"matches":["a","b"]}]}` + "\n~mapping-rule-format=json": `"matches" must be a single value`,
	} {
		_, err := load(t, hadoopXML(oneQueue+line), nil)
		assert.ErrorContains(t, err, "s.xml:3: ", line)
		assert.ErrorContains(t, err, want, line)
	}
	_, err := load(t, hadoopXML("\n~root.a.capacity=100"), nil)
	assert.ErrorContains(t, err, "s.xml:2: "+capacityPrefix+"root.a.capacity: no queue is declared")
}
