package lint

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
)

func write(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func check(t *testing.T, path, site, size string) Report {
	t.Helper()
	file, err := configfile.Load(path, site)
	require.NoError(t, err)
	var cluster resource.List
	if size != "" {
		cluster, err = resource.ParseList(size)
		require.NoError(t, err)
	}
	return Check(file, cluster)
}

func rows(r Report) (lines []string) {
	for _, q := range r.Queues {
		lines = append(lines, fmt.Sprint(q.Pool, " ", q.Path, " | ", q.Guarantee, " | ", q.Max))
	}
	return lines
}

func TestFigures(t *testing.T) {
	path := write(t, `
queues:
  - {name: a, guarantee: {memory: 16Gi}, max: {gpu: 2}, pools: {p: {guarantee: 30%}}}
  - {name: b, guarantee: 75% of rest, max: 90%, template: {guarantee: 10%, max: 50%}}`)
	assert.Equal(t, []string{
		"default root | 100% | 100%",
		"default root.a | memory=16Gi | gpu=2, else 100%",
		"default root.b | memory=75%-12Gi, else 75% | 90%",
		"default root.b.* | memory=7.5%-1229Mi, else 7.5% | 45%",
		"p root | 100% | 100%",
		"p root.a | 30% | gpu=2, else 100%",
	}, rows(check(t, path, "", "")))
	assert.Equal(t, "default root.b | gpu=7.5,memory=18Gi | gpu=9,memory=36Gi", rows(check(t, path, "", "memory=40Gi,gpu=10"))[2])
}

func TestAPoolListsOnlyTheQueuesWithAShareInIt(t *testing.T) {
	const queues, pools = 630, 63
	text := "queues:\n- {name: parent, pools: {p0: {max: 50%}}, queues: [{name: leaf}]}\n"
	for i := range queues {
		text += fmt.Sprintf("- {name: q%d, max: {r%d: 1}, pools: {p%d: {guarantee: 1%%}}}\n", i, i%60, i%pools)
	}
	report := check(t, write(t, text), "", "")
	assert.Len(t, report.Queues, (3+queues)+(1+pools+queues))
	parent := report.Queues[3+queues+1]
	assert.Equal(t, "p0 root.parent", parent.Pool+" "+parent.Path)
	assert.Nil(t, parent.UserCap, "it is still a parent")
}

func TestTraps(t *testing.T) {
	site := func(name string) string {
		return "<configuration><property name='" + name + "' value='true'/></configuration>"
	}
	const drf = "<allocations><defaultQueueSchedulingPolicy>drf</defaultQueueSchedulingPolicy>\n"
	for _, test := range []struct {
		name, text, site, cluster string
		// want is the one finding, as "line trap: part of its consequence and fix".
		want string
	}{
		{name: "the default", text: "{}"},
		{name: "rounded thirds", text: "queues: [{name: a, guarantee: 33.34%}, {name: b, guarantee: 33.34%}, {name: c, guarantee: 33.34%}]"},
		{name: "percentages over 100", text: "queues:\n- {name: a, guarantee: 70%}\n- {name: b, guarantee: 50%}",
			want: "3 guarantee-cannot-be-met: promised 120% of the cluster"},
		{name: "amounts over the parent's", text: "queues:\n- {name: a, guarantee: {gpu: 4}, queues: [{name: b, guarantee: {gpu: 6}}]}",
			want: "2 guarantee-cannot-be-met: 6 gpu and it has 4 gpu"},
		{name: "amounts on a cluster of unknown size", text: "queues: [{name: a, guarantee: {gpu: 6}}]"},
		{name: "amounts over the cluster's", text: "queues: [{name: a, guarantee: {gpu: 6}}]", cluster: "gpu=4", want: "1 guarantee-cannot-be-met: 4 gpu"},
		{name: "no rest", text: "queues:\n- {name: a, guarantee: 100%}\n- {name: b, guarantee: 5% of rest}", want: "3 guarantee-cannot-be-met: is nothing"},
		{name: "nothing for a template", text: "queues: [{name: a, guarantee: 95%}]\ntemplate: {guarantee: 10%}", want: "2 guarantee-cannot-be-met: unpromised"},
		{name: "nobody below can claim", text: "preemption: {scope: guarantee}\nqueues:\n- {name: a, guarantee: 50%, template: {weight: 1}}",
			want: "3 guarantee-cannot-be-claimed: scope: fair-share"},
		{name: "a child can claim", text: "preemption: {scope: guarantee}\nqueues: [{name: a, guarantee: 50%, queues: [{name: b, guarantee: 100%}]}]"},
		{name: "a fair share can be claimed", text: "queues: [{name: a, guarantee: 50%, template: {weight: 1}}]"},
		{name: "max below guarantee", text: "queues:\n- name: a\n  guarantee: 50%\n  max: 40%", want: "4 max-below-guarantee: 40% of the cluster"},
		{name: "in a pool", text: "queues:\n- name: a\n  pools: {p: {guarantee: 50%, max: 9%}}", want: "3 max-below-guarantee: in the pool p"},
		{name: "user cap", text: "queues:\n- {name: a, guarantee: 20%, max: 70%, userLimitFactor: 2}", want: "2 user-cap-leaves-room-idle: raise it to 3.5"},
		{name: "user cap at the max", text: "queues: [{name: a, guarantee: 20%, max: 70%, userLimitFactor: 3.5}]"},
		{name: "no weight", text: "queues:\n- {name: a, weight: 0, template: {weight: 0}}", want: "2 zero-capacity: no other queue wants"},
		{name: "closed", text: "queues:\n- {name: a, max: 0%}", want: "2 zero-capacity: nothing can run"},
		{name: "only off the GPUs", text: "queues: [{name: a, max: {gpu: 0}}]"},
		{name: "only in another pool", text: "queues: [{name: a, max: 0%, pools: {p: {max: 50%}}}]"},
		{name: "below a queue in another pool", text: "queues: [{name: a, max: 0%, pools: {p: {max: 50%}}, queues: [{name: b}]}]"},
		{name: "open only where its parent is closed", text: "queues:\n- {name: a, pools: {p: {max: 0%}}, queues: [{name: b, max: 0%, pools: {p: {max: 9%}}}]}",
			want: "2 zero-capacity: nothing can run"},
		{name: "one master", text: "queues:\n- {name: a, max: {memory: 20Gi}, maxMasterPercent: 10}", want: "2 master-share-admits-one: 2Gi memory"},
		{name: "one master on a small cluster", text: "queues:\n- {name: a, max: 5%, maxMasterPercent: 10}", want: "2 master-share-admits-one: less than 800Gi"},
		{name: "a cluster that is large enough", text: "queues: [{name: a, max: 5%, maxMasterPercent: 10}]", cluster: "memory=1Ti"},
		{name: "all masters", text: "template:\n  maxMasterPercent: 100", want: "2 masters-can-fill-queue: lower maxMasterPercent"},
		{name: "protected borrower", text: "queues:\n- {name: a, guarantee: 50%}\n- {name: b, preemptible: false}", want: "3 protected-borrower: never preempted"},
		{name: "protected within its part", text: "queues: [{name: a, guarantee: 50%}, {name: b, max: 50%, preemptible: false}]"},
		{name: "uncounted", text: "\ncountedResources: [memory, cpu]", want: "2 resources-not-counted: all the gpu"},
		{name: "open root", text: "queues:\n- {name: a, submit: {users: [u]}}", want: "2 acl-void: on root, set submit: {}"},
		{name: "open admin", text: "submit: {}\nadmin: {users: ['*']}", want: "1 acl-void: may administer root"},
		{name: "closed root", text: "submit: {}\nqueues: [{name: a, submit: {users: [u]}}]"},
		{name: "mistyped rule", text: "placement:\n- {queue: default}\n- {queue: root.defualt}", want: "3 rule-cannot-place: did you mean root.default?"},
		{name: "rule to a created queue", text: "placement: [{queue: a.b}]\ntemplate: {template: {}}"},

		{name: "fair policy", text: "<allocations/>", want: "1 resources-not-counted: to drf"},
		{name: "no timeout", text: drf + "</allocations>", site: site("yarn.scheduler.fair.preemption"), want: "1 preemption-without-timeout: nothing is ever preempted"},
		{name: "fair max below min", text: drf + "<queue name='a'><minResources>99999mb,9vcores</minResources>\n<maxResources>9mb,9vcores</maxResources></queue></allocations>",
			want: "3 max-below-guarantee: raise maxResources"},
		{name: "ACLs off", text: "yarn.scheduler.capacity.root.queues=a\nyarn.scheduler.capacity.root.acl_submit_applications=u\n" +
			"yarn.scheduler.capacity.root.a.capacity=100\nyarn.scheduler.capacity.resource-calculator=DominantResourceCalculator",
			site: site("x"), want: "2 acls-not-enabled: yarn.acl.enable"},
		{name: "root's admin ACL unset", text: drf + "<queue name='root'><aclSubmitApps>u</aclSubmitApps></queue></allocations>", want: "2 acl-void: in YARN everybody"},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.site != "" {
				test.site = write(t, test.site)
			}
			findings := check(t, write(t, test.text), test.site, test.cluster).Findings
			if test.want == "" {
				assert.Empty(t, findings)
				return
			}
			require.Len(t, findings, 1)
			place, text, _ := strings.Cut(test.want, ": ")
			assert.Equal(t, place, fmt.Sprint(findings[0].Line, " ", findings[0].Trap))
			assert.Contains(t, findings[0].Consequence+findings[0].Fix, text)
		})
	}
}
