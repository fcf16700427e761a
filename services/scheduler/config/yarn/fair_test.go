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
preemption: {scope: fair-share, delay: 1m, grace: 5s, utilizationThreshold: 0.8}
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
		{`<queue name="e"><minResources>50%</minResources></queue>`, "only a maximum"},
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
