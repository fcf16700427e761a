package yarn

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func TestFairTakesYARNsDefaults(t *testing.T) {
	assertConfig(t, `
preemption: {scope: "off"}
countedResources: [memory]
placement: [{queue: root.$requested}, {queue: root.$user, otherwise: reject}]
template: {order: fair, minUserPercent: 100, template: {order: fair, minUserPercent: 100}}`, mustLoad(t, "<allocations/>", nil))
}

func TestFairSettings(t *testing.T) {
	assertConfig(t, `
preemption: {scope: fair-share, delay: 1m, grace: 5s, utilizationThreshold: 0.8, thrift: false}
placement: [{queue: root.$requested, create: none}, {queue: root.team.$user, create: leaf}, {reject: true}]
maxRunningAppsPerUser: 3
users: {u1: {maxRunningApps: 8}}
maxContainer: {cpu: 4, memory: 8Gi}
submit: {}
queues:
  - {name: batch, guarantee: {cpu: 2, memory: 1Gi}, max: {cpu: 8, memory: 1Gi}, weight: 2.5, maxRunningApps: 4,
     maxContainer: {cpu: 1}, submit: {groups: [g1]}, minUserPercent: 100, maxMasterPercent: 100}
  - name: team
    max: 50%
    preemptible: false
    queues: [{name: a, max: {cpu: 20%, memory: 100%}, order: fair, minUserPercent: 100, maxMasterPercent: 30}]
    template: {max: {memory: 2Gi}, order: fair, minUserPercent: 100, maxMasterPercent: 30}`,
		mustLoad(t, allocations(`
<queue name="root">
  <aclSubmitApps> </aclSubmitApps>
  <pool name="batch">
    <minResources>2 VCORES,1024mb</minResources> <maxResources>512 mb, 8 vcores</maxResources>
    <weight> 2.5 </weight> <maxRunningApps>4</maxRunningApps> <maxAMShare>-1.0</maxAMShare>
    <maxContainerAllocation>vcores=1</maxContainerAllocation>
    <schedulingMode>FIFO</schedulingMode> <aclSubmitApps> g1</aclSubmitApps>
  </pool>
  <queue name="team">
    <maxResources>50%</maxResources> <maxChildResources>memory-mb=2048</maxChildResources>
    <allowPreemptionFrom>false</allowPreemptionFrom>
    <queue name="a"><maxResources>60% memory, 10% cpu</maxResources><allowPreemptionFrom>true</allowPreemptionFrom></queue>
  </queue>
</queue>
<user name="u1"><maxRunningApps>8</maxRunningApps></user>
<userMaxAppsDefault>3</userMaxAppsDefault>
<queueMaxAMShareDefault>0.3</queueMaxAMShareDefault>
<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>
<defaultFairSharePreemptionTimeout>60</defaultFairSharePreemptionTimeout>
<queuePlacementPolicy>
  <rule name="specified" create="false"/>
  <rule name="nestedUserQueue"><rule name="default" queue="team" create="false"/></rule>
  <rule name="reject"/>
</queuePlacementPolicy>`), withSite("yarn.acl.enable=true\nyarn.scheduler.fair.preemption=true\nyarn.scheduler.fair.waitTimeBeforeKill=5000")))
}

func TestFairPreemptionNeedsTheSwitchAndATimeout(t *testing.T) {
	on := withSite(fairPrefix + "preemption=true")
	timeouts := allocations(`<queue name="a"><minSharePreemptionTimeout>20</minSharePreemptionTimeout></queue>
		<defaultMinSharePreemptionTimeout>90</defaultMinSharePreemptionTimeout>`)
	assert.Equal(t, config.ScopeOff, mustLoad(t, timeouts, nil).Config.Preemption.Scope)
	assert.Equal(t, config.ScopeOff, mustLoad(t, "<allocations/>", on).Config.Preemption.Scope)
	got := mustLoad(t, timeouts, on)
	assert.Equal(t, config.Preemption{Scope: config.ScopeGuarantee, Delay: 20 * time.Second, Grace: 15 * time.Second, UtilizationThreshold: 0.8}, got.Config.Preemption)
	assertNotes(t, map[int]string{1: "applied with a difference: one delay", 2: "applied with a difference: 20s"}, got)
}

func TestTemplatesAreWhereRulesCanCreate(t *testing.T) {
	for rules, want := range map[string][]string{
		`<rule name="user"/>`:                           {"root.*"},
		`<rule name="default" queue="new.leaf"/>`:       {"root.new", "root.new.leaf"},
		`<rule name="default"/>`:                        {"root.default"},
		`<rule name="specified"/><rule name="reject"/>`: {"root.p.*", "root.*", "root.*.*"},
		`<rule name="primaryGroup" create="false"/><rule name="secondaryGroupExistingQueue"/><rule name="reject"/>`: nil,

		`<rule name="nestedUserQueue"><rule name="primaryGroup"/></rule><rule name="reject"/>`:                {"root.p.*", "root.*", "root.*.*"},
		`<rule name="nestedUserQueue"><rule name="primaryGroup" create="false"/></rule><rule name="reject"/>`: {"root.p.*"},
	} {
		got := mustLoad(t, allocations(`<queue name="p"><queue name="a"/></queue><queue name="b"/><queuePlacementPolicy>`+rules+`</queuePlacementPolicy>`), nil)
		var added []string
		for path := range got.Config.Walk() {
			if !slices.Contains([]string{"root", "root.p", "root.p.a", "root.b"}, path) {
				added = append(added, path)
			}
		}
		assert.Equal(t, want, added, rules)
	}
}

func TestTheSiteChoosesTheImpliedRules(t *testing.T) {
	assertRules(t, " [{queue: root.$requested, create: none}, {queue: root.default, otherwise: reject}]",
		mustLoad(t, "<allocations/>", withSite(fairPrefix+"allow-undeclared-pools=false\n"+fairPrefix+"user-as-default-queue=false")))
}

func TestEveryFairElementIsAccountedFor(t *testing.T) {
	const inYARN = "no effect in YARN either: "
	assertNotes(t, map[int]string{
		1: inYARN + `"tpye" is not read`, 2: inYARN + "set again", 4: inYARN + "did you mean weight?",
		5: inYARN + "inside <allocations>", 6: "no effect here: reservation", 7: inYARN + "preemption is off",
		8: inYARN + "inside a <queue>", 9: inYARN + "it reads maxRunningApps", 10: "YARN would refuse: fifo",
		11: "YARN would refuse: must always decide",
	}, mustLoad(t, allocations(`<queue name="a" tpye="parent">
		<weight>1</weight>
		<weight>2</weight>
		<wieght>3</wieght>
		<queuePlacementPolicy/>
		<reservation/>
		<minSharePreemptionTimeout>5</minSharePreemptionTimeout></queue>
		<maxAMShare>1</maxAMShare>
		<user name="u"><maxRunningJobs>1</maxRunningJobs></user>
		<defaultQueueSchedulingPolicy>fifo</defaultQueueSchedulingPolicy>
		<queuePlacementPolicy><rule name="specified"/></queuePlacementPolicy>`), nil))
}

func TestFairFaultsAreLocatedAndReportedTogether(t *testing.T) {
	var content string
	faults := [][2]string{
		{`<queue name="a.b"/>`, "has a dot"},
		{`<queue/>`, "cannot be empty"},
		{`<queue name="c"><minResources>1024 mb</minResources></queue>`, "is not resources"},
		{`<queue name="d"><maxResources>1,024 mb, 1 vcores</maxResources></queue>`, "is not resources"},
		{`<queue name="e"><maxResources>.5%</maxResources></queue>`, "not a percentage"},
		{`<queue name="f"><weight>-1</weight></queue>`, "not negative"},
		{`<queue name="g"><schedulingPolicy>lifo</schedulingPolicy></queue>`, "fair, drf or fifo"},
		{`<queueMaxAppsDefault>many</queueMaxAppsDefault>`, "whole number"},
		{`<queuePlacementPolicy><rule name="specifiedd"/></queuePlacementPolicy>`, "did you mean specified?"},
	}
	for _, fault := range faults {
		content += fault[0] + "\n"
	}
	_, err := load(t, allocations(content), nil)
	for i, fault := range faults {
		assert.Regexp(t, fmt.Sprintf(`(?m)^s\.xml:%d: .*\Q%s\E`, i+1, fault[1]), err)
	}
}

func TestFairResources(t *testing.T) {
	got := mustLoad(t, allocations(`<queue name="a"><minResources>10% cpu, 10% memory</minResources></queue>
		<queue name="b"><maxResources>1024 mb, 1 vcores</maxResources></queue>
		<queue name="c"><maxResources>40% cpu 60% memory</maxResources></queue>
		<queue name="d"><maxResources>memory-mb=2Gi</maxResources></queue>
		<queue name="e"><maxResources>fpga=1</maxResources></queue>
		<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>`), withSite("yarn.resource-types=yarn.io/gpu"))
	assert.Zero(t, got.queue("root.a").Guarantee)
	assert.Equal(t, map[string]config.Term{memory: {Value: 1 << 30}, cpu: {Value: 1000}, "gpu": {}}, got.queue("root.b").Max.Each)
	assert.Equal(t, percent(40), got.queue("root.c").Max)
	assert.Contains(t, got.queue("root.e").Max.Each, "fpga")
	assertNotes(t, map[int]string{
		1: "no effect in YARN either: has no minResources", 2: "assumed: yarn.io/gpu is 0", 3: "no effect in YARN either: the first percentage",
		4: "YARN would refuse: no unit", 5: "YARN would refuse: not declared",
	}, got)
}

func TestRootHasAMax(t *testing.T) {
	const drf = "<defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>"
	got := mustLoad(t, allocations(drf+`<queue name="root"><maxResources>50%</maxResources><queue name="a"><maxResources>10%</maxResources></queue></queue>`), nil)
	assert.Equal(t, []config.Share{percent(50), percent(20)}, []config.Share{got.Config.Root.Max, got.queue("root.a").Max})
	assert.Empty(t, got.Traps)

	got = mustLoad(t, allocations(drf+`<queueMaxResourcesDefault>50%</queueMaxResourcesDefault>`), nil)
	assert.Equal(t, percent(50), got.Config.Root.Max)
	assert.Equal(t, "default-limits-root", got.Traps[0].Name)
}

func TestParentRules(t *testing.T) {
	const refused, ignored = "YARN would refuse: ", "no effect in YARN either: "
	for _, c := range []struct{ rule, inner, want, note string }{
		{`"user"`, `<rule name="primaryGroup" create="false"/>`, "root.$primaryGroup.$user, create: leaf", ""},
		{`"user" create="false"`, `<RULE name="default" queue="root.p"/>`, "root.p.$user, create: none", ""},
		{`"user"`, `<rule name="secondaryGroupExistingQueue"/>`, "root.$secondaryGroup.$user, create: leaf", ""},
		{`"primaryGroup"`, `<rule name="default" queue="p" create="false"/>`, "root.p.$primaryGroup, create: leaf", ""},
		{`"secondaryGroupExistingQueue"`, `<rule name="default" queue="p"/>`, "root.p.$secondaryGroup, create: none", ""},
		{`"nestedUserQueue"`, `<rule name="specified"/><rule name="default" queue="root" create="false"/>`, "root.$user, create: leaf", ignored + "only the last"},
		{`"user"`, `<rule name="primaryGroup" create="false"><rule name="default"/></rule>`, "root.$primaryGroup.$user, create: leaf", ignored + "of its own"},
		{`"specified"`, `<rule name="primaryGroup"/>`, "root.$requested", refused + "takes no parent"},
		{`"user"`, `<rule name="user" create="false"/>`, "root.$user.$user, create: leaf", refused + "cannot be the parent"},
	} {
		got := mustLoad(t, allocations(`<queue name="p" type="parent"/><queuePlacementPolicy>
			<rule name=`+c.rule+`>`+c.inner+`</rule><rule name="reject"/></queuePlacementPolicy>`), nil)
		assertRules(t, " [{queue: "+c.want+"}, {reject: true}]", got)
		notes := map[int]string{}
		if c.note != "" {
			notes[2] = c.note
		}
		assertNotes(t, notes, got)
	}
}
