package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const halves = "queues: [{name: a, guarantee: 50%}, {name: b, guarantee: 50%}]"

// contested has a fill two nodes of four cores, and b then ask for its half.
func contested(t *testing.T, config string) (r *rig, a, b model.AppID) {
	r = newRig(t, config)
	r.addNodes("n", 2, "cpu=4")
	return r, r.run("a", "a", 8, "cpu=1"), r.run("b", "b", 4, "cpu=1")
}

func TestDelayAndGrace(t *testing.T) {
	r, _, b := contested(t, halves)
	assert.Contains(t, r.explain(b), "Preemption can make room for it in 15s")
	r.wait(15*time.Second - 1)
	assert.Empty(t, r.victims())
	r.wait(1)
	assert.Equal(t, map[string]int{"a:guarantee": 4}, r.victims(), "the whole shortfall is planned at once")
	assert.Equal(t, "tasks: 4 waiting. Room is reserved for 4: 4 victims must leave within 15s.", r.explain(b))
	r.wait(15 * time.Second)
	assert.Equal(t, 4, r.status(b).Running)
}

func TestSettingsThatStopPlans(t *testing.T) {
	for config, why := range map[string]string{
		"preemption: {scope: off}\n" + halves:                                "Preemption cannot help: it is switched off.",
		"preemption: {utilizationThreshold: 1}\n" + halves:                   "no resource is used above the utilization threshold",
		"preemption: {minRuntime: 2h}\n" + halves:                            "within minRuntime for 1h0m0s more",
		"preemption: {observeOnly: true}\n" + halves:                         "Preemption would take 1 container for it, but observeOnly is set.",
		"queues: [{name: a, preemptible: false}, {name: b, guarantee: 50%}]": "root.a is not preemptible",
		"queues: [{name: a, guarantee: 100%}, {name: b}]":                    "root.a is within its guarantee of 8 cpu",
		"{preemption: {scope: guarantee}, queues: [{name: a}, {name: b}]}":   "root.b would go past its guarantee of 0 cpu, and the scope is guarantee",
		"queues: [{name: a}, {name: b, weight: 0}]":                          "root.b holds 0 and would go past its entitlement of 0 cpu",
	} {
		r, _, b := contested(t, config)
		r.wait(time.Hour)
		assert.Empty(t, r.victims(), config)
		assert.Contains(t, r.explain(b), why)
	}
}

func TestMinRuntimeOnlyPostpones(t *testing.T) {
	r, _, _ := contested(t, "preemption: {minRuntime: 2m}\n"+halves)
	r.wait(2*time.Minute - 1)
	assert.Empty(t, r.victims())
	r.wait(1)
	assert.Equal(t, map[string]int{"a:guarantee": 4}, r.victims())
}

func TestObserveOnlyReportsEachPlanOnce(t *testing.T) {
	r, _, _ := contested(t, "preemption: {observeOnly: true}\n"+halves)
	r.wait(time.Minute)
	r.run("another", "a", 1, "cpu=1")
	r.wait(time.Hour)
	assert.Equal(t, 4, r.count(model.EventObserve))
}

func TestOneLargeVictimServesManyClaims(t *testing.T) {
	r := newRig(t, halves)
	r.addNodes("n", 2, "cpu=4")
	r.run("a", "a", 2, "cpu=4")
	b := r.run("b", "b", 4, "cpu=1")
	r.wait(30 * time.Second)
	assert.Equal(t, map[string]int{"a:guarantee": 1}, r.victims())
	assert.Equal(t, 4, r.status(b).Running)
}

func TestASmallVictimDoesNotUseUpTheExcess(t *testing.T) {
	r := newRig(t, "queues: [{name: a, guarantee: {cpu: 4}}, {name: b, guarantee: {cpu: 4}}]")
	r.addNodes("n", 1, "cpu=8")
	r.run("large", "a", 1, "cpu=4")
	r.run("small", "a", 1, "cpu=1")
	r.run("filler", "b", 1, "cpu=1")
	claim := r.run("claim", "b", 1, "cpu=3")
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"small:guarantee": 1}, r.victims(), "room that is free counts")
	assert.Equal(t, 1, r.status(claim).Running)

	r = newRig(t, "queues: [{name: a, guarantee: {cpu: 4}}, {name: b, guarantee: {cpu: 4}}, {name: c, preemptible: false}]")
	r.addNodes("n", 1, "cpu=6")
	r.run("large", "a", 1, "cpu=4")
	r.run("small", "a", 1, "cpu=1")
	r.addNodes("tiny", 2, "cpu=1")
	claim = r.run("claim", "b", 1, "cpu=4")
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"large:guarantee": 1}, r.victims())
	assert.Equal(t, 1, r.status(claim).Running)
}

func TestVictimsAreTheLowestPriorityAndThenTheNewest(t *testing.T) {
	r := newRig(t, halves)
	r.addNodes("n", 1, "cpu=6")
	for _, name := range []string{"old", "low", "new"} {
		priority := map[string]int32{"low": -1}[name]
		r.submit(model.AppSpec{Name: name, Queue: "a", Priority: &priority, Requests: tasks(2, "cpu=1")})
		r.wait(time.Second)
	}
	r.run("b", "b", 3, "cpu=1")
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"low:guarantee": 2, "new:guarantee": 1}, r.victims())
}

func TestAGangAndAMasterGoWhole(t *testing.T) {
	r := newRig(t, halves)
	r.addNodes("n", 2, "cpu=4")
	r.submit(model.AppSpec{Name: "gang", Queue: "a", Requests: []model.Request{{Count: 4, Gang: true, Resources: size("cpu=2")}}})
	r.run("b", "b", 1, "cpu=1")
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"gang:guarantee": 4}, r.victims())

	r = newRig(t, "queues: [{name: a, maxMasterPercent: 100}, {name: b, guarantee: 80%}]")
	r.addNodes("large", 1, "cpu=4")
	job := r.submit(model.AppSpec{Name: "job", Queue: "a", Master: &model.Request{Resources: size("cpu=4")}, Requests: tasks(1, "cpu=1")})
	r.addNodes("small", 1, "cpu=1")
	r.run("b", "b", 1, "cpu=4")
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"job:guarantee": 2}, r.victims())
	assert.Equal(t, 0, r.status(job).MasterRestarts, "preemption uses up no restart")
}

func TestVictimsAreReprieved(t *testing.T) {
	for name, change := range map[string]func(r *rig){
		"room appears elsewhere": func(r *rig) { r.addNodes("new", 1, "cpu=4") },
		"other tasks finish": func(r *rig) {
			for _, row := range r.containersByID()[:4] {
				r.exit(row, model.OutcomeFinished)
			}
		},
		"preemption is switched off": func(r *rig) { require.NoError(t, r.Configure(parse(t, "preemption: {scope: off}\n"+halves))) },
		"the guarantee moves": func(r *rig) {
			require.NoError(t, r.Configure(parse(t, "queues: [{name: a, guarantee: 100%}, {name: b}]")))
		},
		"the claimant's max falls": func(r *rig) { require.NoError(t, r.Configure(parse(t, "queues: [{name: a}, {name: b, max: 1%}]"))) },
	} {
		r, a, _ := contested(t, halves)
		r.wait(20 * time.Second)
		change(r)
		r.wait(time.Hour)
		assert.Equal(t, []int{4, 0}, []int{r.count(model.EventReprieve), r.status(a).Counts.Preempted}, name)
	}
}

func TestALossNamesItsBeneficiary(t *testing.T) {
	r, a, _ := contested(t, halves)
	r.wait(time.Minute)
	explanation, err := r.Explain(a)
	require.NoError(t, err)
	assert.Equal(t, "tasks: 4 waiting. No node has cpu=1 free: 2 nodes too full. Preemption cannot help: root.b is within its guarantee of 4 cpu.", explanation.Lines[0])
	assert.Equal(t, []string{"It has waited 30s so far, for room.", "tasks: lost c5 on n-1 with 30s of work, to b in root.b (rule: guarantee)."}, explanation.Lines[1:3])
}

func TestOperatorPreempts(t *testing.T) {
	r, a, b := contested(t, "{preemption: {scope: off}, queues: [{name: a, preemptible: false}, {name: b}]}")
	dry, err := r.Preempt(Preemption{For: "b", Count: 3, Node: "n-0", DryRun: true})
	require.NoError(t, err)
	r.wait(time.Minute)
	assert.Empty(t, r.victims())

	warned, err := r.Preempt(Preemption{For: "b", Count: 3, Node: "n-0"})
	require.NoError(t, err)
	require.Len(t, warned, 3)
	for i := range warned {
		assert.Equal(t, dry[i].ID, warned[i].ID)
	}
	r.wait(time.Minute)
	assert.Equal(t, map[string]int{"n-0": 3}, r.nodesOf(b))

	warned, err = r.Preempt(Preemption{Queue: "root.a", Count: 2})
	require.NoError(t, err)
	assert.Len(t, warned, 2)
	r.wait(time.Minute)
	assert.Equal(t, 5, r.status(a).Counts.Preempted)

	_, err = r.Preempt(Preemption{})
	require.ErrorIs(t, err, model.ErrInvalid)
	_, err = r.Preempt(Preemption{Node: "n-9"})
	require.ErrorIs(t, err, model.ErrNotFound)
}

func TestDrain(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=4")
	job := r.run("job", "", 3, "cpu=1")
	warned, err := r.Drain("n-0", true)
	require.NoError(t, err)
	assert.Len(t, warned, 3)
	r.wait(15 * time.Second)
	assert.Equal(t, map[string]int{"n-1": 3}, r.nodesOf(job))
	assert.Equal(t, size("cpu=4"), r.Cluster().Capacity)

	require.NoError(t, r.Undrain("n-0"))
	assert.Equal(t, 5, r.status(r.run("more", "", 9, "cpu=1")).Running)
}

func TestForecastsChangeNothing(t *testing.T) {
	r := newRig(t, halves)
	r.addNodes("n", 2, "cpu=4")
	r.run("a", "a", 7, "cpu=1")
	events := len(r.events)

	forecast, err := r.rehearsal().Submit(model.AppSpec{Name: "b", Queue: "b", Requests: tasks(6, "cpu=1")})
	require.NoError(t, err)
	assert.Equal(t, "root.b", forecast.App.Queue)
	assert.Equal(t, []int{1, 3, 3}, []int{len(forecast.Starts), len(forecast.Later), len(forecast.Victims)})
	assert.Contains(t, forecast.Notes[0], "tasks: 2 waiting.")

	forecast, err = r.rehearsal().Configure(parse(t, "queues: [{name: a, guarantee: 50%, max: 50%}, {name: c}]"))
	require.NoError(t, err)
	assert.Equal(t, []string{
		"The max of root.a would go from cpu=8 to cpu=4.",
		"root.a would hold 7 cpu, above its max of 4 cpu. That kills nothing, and stops new starts.",
		"root.c would be added.", "root.b would be removed.",
	}, forecast.Notes)

	r.wait(time.Hour)
	assert.Len(t, r.events, events)
	_, err = r.App("b")
	require.ErrorIs(t, err, model.ErrNotFound)
}

func TestOnlyAGuaranteeTakesBackWhatAnOperatorGave(t *testing.T) {
	r, _, b := contested(t, "queues: [{name: a, guarantee: 25%}, {name: b, weight: 0}]")
	_, err := r.Preempt(Preemption{For: "b"})
	require.NoError(t, err)
	r.wait(time.Minute)
	r.run("unrelated", "a", 1, "cpu=1")
	r.wait(time.Hour)
	assert.Equal(t, 4, r.status(b).Running)

	require.NoError(t, r.Configure(parse(t, "queues: [{name: a, guarantee: 75%}, {name: b, weight: 0}]")))
	r.wait(time.Hour)
	assert.Equal(t, 2, r.status(b).Running)
}

func TestAPlanForTheOneTaskThatACapAllowsIsNotLostToOtherTasks(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: {gpu: 1}, userLimitFactor: 0.5}]")
	r.addNodes("n", 1, "cpu=8,gpu=1")
	r.run("a", "a", 1, "cpu=1,gpu=1")
	train := r.run("train", "b", 1, "cpu=1,gpu=1")
	r.wait(20 * time.Second)
	r.run("prep", "b", 2, "cpu=1")
	r.wait(10 * time.Second)
	assert.Equal(t, 1, r.status(train).Running)
}

func mastered(name, queue string, priority int32, master string, requests []model.Request) model.AppSpec {
	return model.AppSpec{Name: name, Queue: queue, Priority: &priority, Master: &model.Request{Resources: size(master)}, Requests: requests}
}

func TestAMasterIsNotSparedWhileAPlanNeedsToBeTheOnlyOne(t *testing.T) {
	r := newRig(t, "queues: [{name: a, maxMasterPercent: 10}]")
	r.addNodes("n", 1, "cpu=16")
	low := r.submit(mastered("low", "a", 0, "cpu=1", tasks(1, "cpu=1")))
	high := r.submit(mastered("high", "a", 5, "cpu=4", tasks(1, "cpu=1")))
	r.wait(time.Minute)
	assert.Equal(t, []int{0, 2}, []int{r.status(low).Running, r.status(high).Running})
}

func TestAnOperatorMakesRoomOnlyForTheOneTaskThatACapAllows(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: {cpu: 1}, userLimitFactor: 1}]")
	r.addNodes("n", 1, "cpu=4")
	r.run("a", "a", 2, "cpu=2")
	r.run("b", "b", 2, "cpu=2")
	victims, err := r.Preempt(Preemption{For: "b"})
	require.NoError(t, err)
	assert.Len(t, victims, 1)
}

func TestAnOperatorTakesNoVictimForRoomThatHasJustComeFree(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=1")
	r.run("a", "", 2, "cpu=1")
	r.run("b", "", 1, "cpu=1")
	r.exit(r.containersByID()[0], model.OutcomeFinished)
	victims, err := r.Preempt(Preemption{For: "b"})
	require.NoError(t, err)
	assert.Empty(t, victims)
}

func TestAGangMovesToTheRoomOfALargeVictimAndSparesASmallOne(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: 100%}]")
	r.addNodes("large", 1, "cpu=2")
	r.run("large", "a", 1, "cpu=2")
	r.wait(time.Minute)
	r.addNodes("small", 1, "cpu=1")
	r.run("small", "a", 1, "cpu=1")
	r.submit(model.AppSpec{Name: "gang", Queue: "b", Requests: []model.Request{{Count: 2, Resources: size("cpu=1"), Gang: true}}})
	r.wait(20 * time.Second)
	assert.Equal(t, map[string]int{"large:guarantee": 1}, r.victims())
}

func TestATaskIsNotReprievedWhileItsMasterIsLeaving(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 1, "cpu=3")
	job := r.submit(mastered("job", "", 0, "cpu=1", tasks(1, "cpu=1")))
	r.run("short", "", 1, "cpu=1")
	r.run("next", "", 1, "cpu=1")
	for _, p := range []Preemption{{App: "job", For: "next"}, {App: "job"}} {
		_, err := r.Preempt(p)
		require.NoError(t, err)
	}
	r.step()
	r.exit(r.containersByID()[2], model.OutcomeFinished)
	r.wait(15 * time.Second)
	assert.Equal(t, []int{0, 2}, []int{r.count(model.EventReprieve), r.status(job).Counts.Preempted})
}

func TestAnOperatorsLaterPlansUseWhatEarlierVictimsLeave(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 2, "cpu=2")
	r.run("a", "", 2, "cpu=2")
	r.run("b", "", 2, "cpu=1")
	victims, err := r.Preempt(Preemption{For: "b"})
	require.NoError(t, err)
	assert.Len(t, victims, 1)
}

func TestANewResourceNameRepeatsNoObservation(t *testing.T) {
	r, _, _ := contested(t, halves+"\npreemption: {observeOnly: true}")
	r.wait(time.Minute)
	r.addNodes("other", 1, "fpga=1")
	r.wait(time.Minute)
	assert.Equal(t, 4, r.count(model.EventObserve))
}

func TestAVictimsDevicesSpareAnothers(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: 100%}]")
	r.addNodes("n", 1, "gpu=4")
	r.run("small", "a", 1, "gpu=1")
	r.run("large", "a", 1, "gpu=3")
	r.run("b", "b", 1, "gpu=2")
	r.wait(20 * time.Second)
	assert.Equal(t, map[string]int{"large:guarantee": 1}, r.victims())
}

func TestAGangsLargeVictimDoesNotUseUpTheExcess(t *testing.T) {
	r := newRig(t, "queues: [{name: a, guarantee: {cpu: 2}}, {name: b, guarantee: {cpu: 4}}, {name: c, preemptible: false}]")
	r.addNodes("small", 1, "cpu=1")
	r.run("small", "a", 1, "cpu=1")
	r.addNodes("rest", 1, "cpu=2")
	r.run("c", "c", 1, "cpu=2")
	r.wait(time.Hour)
	r.addNodes("large", 1, "cpu=3")
	r.run("large", "a", 1, "cpu=3")
	gang := r.submit(model.AppSpec{Name: "gang", Queue: "b", Requests: []model.Request{{Count: 4, Resources: size("cpu=1"), Gang: true}}})
	r.wait(30 * time.Second)
	assert.Equal(t, 4, r.status(gang).Running)
}

func TestAThousandUsersGetTheirSharesAtOnce(t *testing.T) {
	r := newRig(t, "queues: [{name: a}]")
	r.addNodes("n", 10, "cpu=200")
	r.submit(model.AppSpec{Name: "first", User: "first", Queue: "a", Requests: tasks(2000, "cpu=1")})
	for i := range 999 {
		row, err := r.Submit(model.AppSpec{User: fmt.Sprint("u", i), Queue: "a", Requests: tasks(2, "cpu=1")})
		require.NoError(t, err)
		r.Activate(row.ID)
	}
	r.stride = 500
	r.wait(20 * time.Second)
	assert.Equal(t, map[string]int{"first:user-limit": 1998}, r.victims())
}

func TestALowerPriorityGoesFirstAlsoForAGangWithinOneRack(t *testing.T) {
	for _, racks := range [][]string{{"x", "x"}, {"x", "y"}, {"y", "x"}} {
		r := newRig(t, halves)
		for i, rack := range racks {
			require.NoError(t, r.ReportNode(model.NodeSpec{Name: fmt.Sprint("n-", i), Resources: size("cpu=4"), Labels: map[string]string{"rack": rack}}, nil, nil))
		}
		r.submit(model.AppSpec{Name: "low", Queue: "a", Priority: new(int32(1)), Requests: tasks(1, "cpu=4")})
		r.wait(time.Hour)
		r.submit(model.AppSpec{Name: "high", Queue: "a", Priority: new(int32(2)), Requests: tasks(1, "cpu=4")})
		r.submit(model.AppSpec{Name: "gang", Queue: "b", Requests: []model.Request{{Count: 2, Resources: size("cpu=2"), Gang: true, Within: "rack"}}})
		r.wait(15 * time.Second)
		assert.Equal(t, map[string]int{"low:guarantee": 1}, r.victims(), racks)
	}
}

func TestALowerPriorityGoesFirstAlsoOnTheFewNodesOfASelector(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: {cpu: 4}}]")
	r.addNodes("other", 100, "memory=1Gi")
	for i := range 2 {
		require.NoError(t, r.ReportNode(model.NodeSpec{Name: fmt.Sprint("n-", i), Resources: size("cpu=4"), Labels: map[string]string{"disk": "ssd"}}, nil, nil))
	}
	r.submit(model.AppSpec{Name: "low", Queue: "a", Priority: new(int32(1)), Requests: tasks(1, "cpu=4")})
	r.wait(time.Hour)
	r.submit(model.AppSpec{Name: "high", Queue: "a", Priority: new(int32(2)), Requests: tasks(1, "cpu=4")})
	r.submit(model.AppSpec{Name: "choosy", Queue: "b", Requests: []model.Request{{Count: 1, Resources: size("cpu=4"), Selector: map[string][]string{"disk": {"ssd"}}}}})
	r.wait(15 * time.Second)
	assert.Equal(t, map[string]int{"low:guarantee": 1}, r.victims())
}

func TestRoomThatAStoppedVictimReturnsIsUsedAtOnce(t *testing.T) {
	r := newRig(t, "queues: [{name: a}, {name: b, guarantee: 80%}]")
	r.addNodes("n", 1, "cpu=11")
	bystander := r.run("bystander", "a", 1, "cpu=1")
	first := r.run("first", "a", 1, "cpu=4")
	r.run("second", "a", 1, "cpu=4")
	r.run("b", "b", 1, "cpu=8")
	r.wait(20 * time.Second)
	require.Len(t, r.victims(), 2)
	require.NoError(t, r.Kill(first, ""))
	r.exit(r.Containers(bystander)[0], model.OutcomeFinished) // so that the plan is looked at, and lets the stopped one go
	small, err := r.Submit(model.AppSpec{Queue: "a", Requests: tasks(1, "cpu=2")})
	require.NoError(t, err)
	r.Activate(small.ID)
	r.Schedule(r.stride) // before the agent has obeyed
	r.step()
	assert.Equal(t, 1, r.status(small.ID).Running)
}

func TestRoomThatIsBeingVacatedNeedsNoVictim(t *testing.T) {
	r := newRig(t, "preemption: {delay: 1s}\nqueues: [{name: a}, {name: b}]")
	r.addNodes("n", 1, "cpu=4")
	r.run("first", "a", 1, "cpu=4")
	next := r.run("next", "b", 1, "cpu=3")
	_, err := r.Preempt(Preemption{App: "first"})
	require.NoError(t, err)
	r.wait(2 * time.Second)
	assert.Contains(t, r.explain(next), "Nobody more need be preempted")
}

// The gang's leaf is over its guarantee only in the gpu, and the claim needs the cpu of both its requests.
func TestAGangFreesTheRoomOfAllItsRequests(t *testing.T) {
	for _, cpu := range []int{1, 20} {
		r := newRig(t, "queues: [{name: a, guarantee: {cpu: 21}}, {name: b, guarantee: {cpu: 2, gpu: 1}}, {name: c, guarantee: {cpu: 19}, preemptible: false}]")
		r.addNodes("n", 1, "cpu=42,gpu=1")
		r.submit(model.AppSpec{Name: "gang", Queue: "a", Gang: true, Requests: []model.Request{
			{Name: "worker", Count: 1, Resources: size("cpu=1,gpu=1")}, {Name: "server", Count: 1, Resources: size(fmt.Sprint("cpu=", cpu))},
		}})
		r.run("filler", "c", 1, fmt.Sprint("cpu=", 41-cpu))
		claim := r.run("claim", "b", 1, "cpu=2,gpu=1")
		r.wait(time.Minute)
		assert.Equal(t, 1, r.status(claim).Running, cpu)
	}
}
