package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func (r *rig) roster(name string) model.NodeSpec { return r.journal.nodes[name].NodeSpec }

func TestNothingIsPlacedUntilTheRosterHasReported(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=4")
	job := r.run("job", "", 6, "cpu=1")
	r.restart()
	late := r.run("late", "", 1, "cpu=1")
	r.report(r.roster("n-1"))
	r.wait(time.Second)
	assert.Equal(t, "tasks: 1 waiting. The scheduler has restarted and waits for 1 node to report, for at most 29s.", r.explain(late))

	r.report(r.roster("n-0"))
	r.step()
	assert.Equal(t, []int{6, 1, 7}, []int{r.status(job).Running, r.status(late).Running, r.count(model.EventAllocate)})
}

func TestALateNodeHasItsCopiesStoppedAndItsResultsCounted(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=2")
	job := r.run("job", "", 2, "cpu=1")
	slow, originals := r.roster("n-0"), r.containersByID()
	r.restart()
	r.report(r.roster("n-1"))
	r.wait(30 * time.Second)
	require.Equal(t, map[string]int{"n-1": 2}, r.nodesOf(job))

	delete(r.running, originals[0].ID)
	finished := exitOf(originals[0], model.OutcomeFinished)
	r.report(slow, finished)
	status, _ := r.NodeStatus("n-0")
	assert.Equal(t, size("cpu=1"), status.Used, "a stray is charged until it exits")
	r.step()
	r.Exited("n-0", finished)
	assert.Equal(t, model.Counts{Running: 1, Finished: 1}, r.status(job).Counts)
	assert.Len(t, r.running, 1)
}

func TestANewLeaderKillsNoSecondSet(t *testing.T) {
	r, a, b := contested(t, halves)
	r.wait(20 * time.Second)
	r.restart()
	r.reportAll()
	r.wait(10 * time.Second)
	assert.Equal(t, 4, r.status(b).Running)
	r.wait(time.Hour)
	assert.Equal(t, []int{4, 4}, []int{r.count(model.EventPreempt), r.status(a).Counts.Preempted})
}

func TestAReportLevelsBothSides(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 1, "cpu=4")
	job := r.run("job", "", 2, "cpu=1")
	r.Disconnect("n-0")
	waiting := r.run("waiting", "", 1, "cpu=1")
	assert.Contains(t, r.explain(waiting), "1 node draining or out of touch")

	delete(r.running, r.containersByID()[0].ID) // its launch never arrived
	r.report(r.roster("n-0"))
	r.step()
	assert.Equal(t, []int{2, 1, 3}, []int{r.status(job).Running, r.status(waiting).Running, len(r.running)})
}

func TestANodeBelongsToItsAgent(t *testing.T) {
	r := newRig(t, "{}")
	spec := model.NodeSpec{Name: "n", Resources: size("cpu=1"), Owner: "one"}
	r.report(spec)
	spec.Owner = "two"
	require.ErrorIs(t, r.ReportNode(spec, nil, nil), model.ErrExists)
}

func TestResourceKindsLeaveWithTheirNodes(t *testing.T) {
	r := newRig(t, "{}")
	for i := range model.MaxResourceKinds {
		r.addNodes(fmt.Sprint("n", i), 1, fmt.Sprintf("kind%d=1", i))
	}
	job := r.run("job", "", 1, "kind7=1")
	extra := model.NodeSpec{Name: "extra", Resources: size("cpu=1")}
	require.ErrorIs(t, r.ReportNode(extra, nil, nil), model.ErrFull)
	require.NoError(t, r.RemoveNode("n0-0"))
	r.report(extra)
	assert.Equal(t, 1, r.status(r.run("plain", "", 2, "cpu=1")).Running)
	assert.Equal(t, size("kind7=1"), r.status(job).Used)
}

func TestAdoptedTasksStillGoNewestFirst(t *testing.T) {
	r := newRig(t, halves)
	r.addNodes("n", 100, "cpu=2")
	r.run("a", "a", 200, "cpu=1")
	r.restart()
	for i := range 100 {
		r.report(r.roster(fmt.Sprint("n-", 99-i)))
	}
	r.run("b", "b", 2, "cpu=1")
	r.wait(15 * time.Second)
	var warned []model.ContainerID
	for _, row := range r.containersByID() {
		if row.Warning != nil {
			warned = append(warned, row.ID)
		}
	}
	assert.Equal(t, []model.ContainerID{199, 200}, warned)
}

func TestAGangCountsOnlyTheMembersOfOneLaunch(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=1")
	gang := r.submit(model.AppSpec{Name: "gang", Requests: []model.Request{{Count: 2, Resources: size("cpu=1"), Gang: true}}})
	first := r.containersByID()
	r.exit(first[0], model.OutcomeFinished)
	r.step()
	journaled := r.journal.apps[gang]
	r.exit(first[1], model.OutcomeFailed)
	r.wait(time.Second)
	second := r.containersByID()
	require.Len(t, second, 2)

	r.journal.apps[gang] = journaled // the failure and the second launch were never written
	r.restart()
	r.reportAll()
	r.step()
	assert.Equal(t, model.Counts{Running: 2}, r.status(gang).Counts)
	r.exit(second[1], model.OutcomeFinished)
	r.Exited(first[0].Node, exitOf(first[0], model.OutcomeFinished))
	assert.Equal(t, model.Counts{Running: 1, Finished: 1}, r.status(gang).Counts)
}

func TestContainersKeepTheirSizeWhenTheirRequestIsRoundedUp(t *testing.T) {
	const queues = "queues: [{name: a}, {name: b}]"
	r := newRig(t, "devices: []\n"+queues)
	r.addNodes("n", 1, "gpu=4")
	id := r.run("old", "a", 5, "gpu=1250m")
	requireUsed := func(want string) {
		t.Helper()
		r.step()
		node, _ := r.NodeStatus("n-0")
		require.Equal(t, []resource.List{size(want), size(want), size(want)}, []resource.List{node.Used, r.Cluster().Used, r.status(id).Used})
	}
	require.NoError(t, r.Configure(parse(t, queues)))
	requireUsed("gpu=3750m")
	require.Equal(t, size("gpu=2"), r.status(id).Spec.Requests[0].Resources)
	r.restart()
	r.reportAll()
	requireUsed("gpu=3750m")
	r.update(id, Update{Queue: "root.b"})
	requireUsed("gpu=3750m")
	require.NoError(t, r.Configure(parse(t, "devices: []\n"+queues)))
	r.restart()
	r.reportAll()
	requireUsed("gpu=3750m")
	require.NoError(t, r.Configure(parse(t, queues)))

	// Each holds two devices, so a new one starts only when one is left.
	for _, want := range []string{"gpu=2500m", "gpu=3250m", "gpu=4"} {
		r.exit(r.containersByID()[0], model.OutcomeFinished)
		requireUsed(want)
	}
}
