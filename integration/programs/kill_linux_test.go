package programs

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/testkit/proctest"
)

func TestAKilledSchedulerDisturbsNoProgram(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.agent("--resources", "cpu=2")
	waitEarly, endEarly := gate(t)
	waitLate, endLate := gate(t)
	s.must(ann, "submit --name early --resources cpu=1", sh("echo $$ started; "+waitEarly)...)
	s.must(ann, "submit --name late --count 3 --resources cpu=1", sh("echo started; "+waitLate+"; echo ended")...)
	pid := s.awaitOutput("early", "started", 1)
	s.awaitOutput("late", "started", 1)

	s.Kill()
	endEarly()
	proctest.AwaitGone(t, pid)
	s.Restart()
	s.awaitOutput("late", "started", 2)
	endLate()

	assert.Equal(t, 3, strings.Count(s.must(ann, "logs late --follow"), "ended"))
	s.awaitOutput("late", "started", 3)
	assert.Equal(t, pid, s.must(ann, "logs early --follow"))
	assert.Regexp(t, `(?s)1 finished.* 1 +\S+ +\S+ +finished +0\b`, s.must(ann, "explain early"), "an exit that no scheduler saw is recorded")
}

func TestAKilledAgentLeavesNoProcessAndLosesNoWork(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	agent := s.agent("--resources", "cpu=2")
	wait, end := gate(t)
	s.must(ann, "submit --name job --count 2 --resources cpu=1",
		sh(`trap '' TERM HUP; (setsid sleep 600 & echo $PPID $! $$ ready); `+wait+`; echo done in attempt $HEDDLE_ATTEMPT`)...)
	first := s.awaitOutput("job", "ready", 2)
	require.Len(t, proctest.Alive(t, first), 6)

	agent.Kill()
	proctest.AwaitGone(t, first)
	agent.Restart()
	second := strings.TrimPrefix(s.awaitOutput("job", "ready", 4), first)

	// With the keepers killed too, the next agent clears up before it runs anything.
	require.NoError(t, agent.Signal(syscall.SIGSTOP))
	for line := range strings.Lines(second) {
		require.NoError(t, syscall.Kill(must(strconv.Atoi(strings.Fields(line)[0])), syscall.SIGKILL))
	}
	agent.Restart()
	s.awaitOutput("job", "ready", 6)
	assert.Empty(t, proctest.Alive(t, second))

	end()
	assert.Equal(t, 2, strings.Count(s.must(ann, "logs job --follow"), "done in attempt 3"))
	assert.Contains(t, s.must(ann, "explain job"), "2 finished")
}
