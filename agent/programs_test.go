package agent_test

import (
	"context"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/internal/credentials"
)

// recorder is a runtime whose containers run until they are killed.
type recorder struct{ started, killed chan *runtime.Container }

func (r recorder) Start(c *runtime.Container)   { r.started <- c }
func (r recorder) Warn(*runtime.Container) bool { return false }

func (r recorder) Kill(c *runtime.Container) {
	r.killed <- c
	c.Exit(runtime.Exit{Code: new(int32(137)), Message: "was \xffshot"})
}

func TestARuntimeGetsOnlyProgramsAndNeedsNoSchedulerToKillThem(t *testing.T) {
	t.Setenv(credentials.Env, "")
	s, r := newScripted(t), recorder{make(chan *runtime.Container, 9), make(chan *runtime.Container, 9)}
	ctx, leave := context.WithCancel(t.Context())
	defer leave()
	go func() {
		_ = agent.Run(ctx, agent.Options{Schedulers: []string{s.address}, Nodes: nodes(1, 1), Runtime: r, Users: []string{"ann"}, Log: slog.New(slog.DiscardHandler)})
	}()
	st, chunks := s.join("a", 1)
	require.Equal(t, []string{"ann"}, chunks[0].GetNodes()[0].GetRunsProgramsFor())
	st.launch(``, 0, 1)
	st.expect(`report {started: 1}`)
	st.say(`orders {launches {containers {origin {application: 7 request: "r"} ids: [2, 3] nodes: [0, 0] tasks: [12, 13]} user: "ann" program {command: "x"}}
		signals {preempt {ids: 2 time_left {nanos: 300000000}}}}`)
	st.expect(`report {started: [2, 3]}`)
	first := receive(t, r.started)
	require.Equal(t, []any{uint64(2), "ann", []string{"x"}}, []any{first.ID, first.User, first.Program.GetCommand()})

	st.end <- errDown
	require.EqualValues(t, 2, receive(t, r.killed).ID)
	_, chunks = s.join("a", 1)
	require.GreaterOrEqual(t, takeTimes(t, chunks[0].GetExits())[0], 300*time.Millisecond)
	requireText(t, `containers {origin {application: 7 request: "r"} ids: 2 nodes: 0 tasks: 12}
		outcome: OUTCOME_PREEMPTED code {value: 137} message: "was shot"`, chunks[0].GetExits()[0])

	leave()
	require.EqualValues(t, 3, receive(t, r.killed).ID)
}
