package core

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func (r *rig) attempts(id model.AppID) (all []string) {
	r.step()
	for _, a := range r.status(id).Attempts {
		all = append(all, fmt.Sprint(a.Request, " ", a.Number, " ", a.Outcome))
	}
	return all
}

func TestAProgramsAttemptsAreNumberedAndKeptAcrossRestarts(t *testing.T) {
	r := newRig(t, "{}")
	node := model.NodeSpec{Name: "n", Resources: size("cpu=4"), Labels: map[string]string{model.ProgramsLabel: "ann,bob"}}
	r.report(node)
	program := func(user string) model.AppSpec {
		request := model.Request{Count: 1, Resources: size("cpu=1"), Selector: map[string][]string{model.ProgramsLabel: {model.AnyUser, user}}}
		return model.AppSpec{User: user, Master: new(request), Requests: []model.Request{request}}
	}
	assert.Contains(t, r.explain(r.submit(program("bo"))), "No node in pool default runs programs for bo:")
	job := r.submit(program("bob"))
	r.exit(r.containersByID()[0], model.OutcomeFailed)
	r.wait(time.Minute)

	r.restart()
	task := r.containersByID()[1]
	unseen := exitOf(task, model.OutcomeFailed)
	unseen.Status = &model.ExitStatus{Code: new(int32(3))}
	delete(r.running, task.ID)
	r.report(node, unseen)
	r.Exited("n", unseen)
	r.wait(time.Minute)
	r.exit(r.containersByID()[1], model.OutcomeFinished)

	require.Equal(t, []string{"master 1 failed", "tasks 1 killed", "tasks 2 failed", "tasks 3 finished", "master 2 finished"}, r.attempts(job))
	assert.Equal(t, unseen.Status, r.status(job).Attempts[2].Status)
}

func TestOfFakeContainersOnlyFailuresAreKept(t *testing.T) {
	r := newRig(t, "{}")
	r.addNodes("n", 1, "cpu=4")
	job := r.run("job", "", 2, "cpu=1")
	running := r.containersByID()
	r.exit(running[0], model.OutcomeFinished)
	r.exit(running[1], model.OutcomeFailed)
	assert.Equal(t, []string{"tasks 0 failed"}, r.attempts(job))
}
