package client_test

import (
	"fmt"
	"iter"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// news returns a function that gives the framework's next update as text, or "" after the last.
func news(t *testing.T, f *client.Framework) func() string {
	next, stop := iter.Pull2(f.Updates(t.Context()))
	t.Cleanup(stop)
	return func() string {
		u, err, ok := next()
		require.NoError(t, err)
		if !ok {
			return ""
		}
		words := []string{"news:"}
		for i, list := range [][]*heddlev1.Container{u.Granted, u.Warned, u.Reprieved, u.Exited} {
			for _, c := range list {
				words = append(words, fmt.Sprint([]string{"granted", "warned", "reprieved", "exited"}[i], "=", c.GetId()))
			}
		}
		return strings.Join(words, " ")
	}
}

func scriptedFramework(t *testing.T, options client.Options, answers ...answer) (*client.Framework, *mock) {
	m := newMock(t, append([]answer{reply(`application {id: "a" requests {name: "tasks" finished: 2}}`)}, answers...)...)
	f, err := connect(t, options, m).App("x").Framework(t.Context())
	require.NoError(t, err)
	return f, m
}

func TestFrameworkTurnsASnapshotIntoNews(t *testing.T) {
	t.Parallel()
	const warned2, warned3 = `{id: "c2" warning {plan: "p1"}}`, `{id: "c3" warning {plan: "p1"}}`
	f, m := scriptedFramework(t, client.Options{},
		reply(`cursor: "1" application {} snapshot: true granted [{id: "c1"}, `+warned2+`, {id: "c3"}, {id: "c4"}, {id: "c5"}] warned [`+warned2+`, `+warned3+`]`),
		reply(``), reply(``),
		reply(`cursor: "2" snapshot: true granted `+warned2+` warned `+warned2+` application {waiting_for: WAIT_CAUSE_RECOVERY}`),
		reply(`cursor: "3" application {} more: true granted [{id: "c1"}, {id: "c3"}, {id: "c6"}]`),
		reply(`cursor: "4" application {} granted {id: "c5"} reprieved: "c2"`),
		reply(`cursor: "4" application {finished: 1}`),
		reply(`cursor: "5" exited {id: "c1"} application {state: APPLICATION_STATE_KILLED}`))
	next := news(t, f)
	assert.Equal(t, "news: granted=c1 granted=c2 granted=c3 granted=c4 granted=c5 warned=c2 warned=c3", next())
	require.NoError(t, f.Release(t.Context(), f.Containers()[0]))
	require.NoError(t, f.Succeed(t.Context(), f.Containers()[2]))
	assert.Equal(t, "news: granted=c6 reprieved=c3", next())
	assert.Equal(t, "news: reprieved=c2 exited=c4", next())
	m.requireRequest(t, 6, `id: "a" cursor: "3" release: "c1" succeeded: "c3" wait {seconds: 10}`)
	assert.Equal(t, "news:", next(), "a task has finished unseen")
	assert.Equal(t, "news: exited=c1", next())
	assert.Empty(t, next())
	assert.Len(t, f.Containers(), 4)
}

func TestAskCountsOnlyTheFinishedTasksThatWereTold(t *testing.T) {
	t.Parallel()
	const ahead = `application {requests {name: "tasks" finished: 9}}`
	f, m := scriptedFramework(t, client.Options{}, reply(`cursor: "ignored" `+ahead),
		reply(`cursor: "1" more: true exited {id: "c1" request: "tasks" outcome: OUTCOME_FINISHED} `+ahead), reply(``))
	require.NoError(t, f.Ask(t.Context(), &heddlev1.Request{Count: 5}))
	m.requireRequest(t, 1, `id: "a" asks {request {count: 5} seen_finished {value: 2}}`)
	news(t, f)()
	require.NoError(t, f.Ask(t.Context(), &heddlev1.Request{Name: "tasks", Count: 5}))
	m.requireRequest(t, 3, `id: "a" cursor: "1" asks {request {name: "tasks" count: 5} seen_finished {value: 3}}`)
}

func TestUpdatesOutlastTheTimeout(t *testing.T) {
	t.Parallel()
	f, _ := scriptedFramework(t, client.Options{Timeout: 2 * time.Second}, answer{hang: true}, reply(`granted {id: "c1"}`))
	assert.Equal(t, "news: granted=c1", news(t, f)())
}
