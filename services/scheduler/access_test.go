package scheduler_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/schedulertest"
)

func TestAnApplicationIsItsOwnersAndItsQueuesAdministrators(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, credentials.Init(dir, []string{"127.0.0.1"}))
	paths := map[string]string{}
	for _, user := range []string{"ann", "bob", "boss"} {
		var err error
		paths[user], err = credentials.Add(dir, credentials.Identity{Name: user, Role: credentials.RoleUser}, credentials.Token)
		require.NoError(t, err)
	}
	options := configured(t, "queues: [{name: default, admin: {users: [boss]}}]")
	options.Auth.Credentials = dir
	server := schedulertest.Start(t, options)
	as := func(user string) *cluster {
		secure, err := credentials.DialOptions(paths[user])
		require.NoError(t, err)
		return dial(t, server, secure...)
	}
	ann, bob, boss := as("ann"), as("bob"), as("boss")

	const submission = `request_id: "r" application {name: "fw" open: true}`
	require.Equal(t, "ann", call(ann, ann.SubmitApplication, submission).GetApplication().GetUser())
	requireCode(t, codes.AlreadyExists, errorOf(try(bob, bob.SubmitApplication, submission)), "fw")

	for _, err := range []error{
		errorOf(try(bob, bob.Allocate, `name: "fw"`)),
		errorOf(try(bob, bob.Allocate, `name: "fw" asks {request {count: 1 %s}}`, oneCPU)),
		errorOf(try(bob, bob.FinishApplication, `name: "fw"`)),
		errorOf(try(bob, bob.UpdateApplication, `name: "fw" held {value: true}`)),
		errorOf(try(bob, bob.KillApplication, `name: "fw"`)),
		errorOf(call(bob, bob.WatchApplication, `name: "fw"`).Recv()),
	} {
		requireCode(t, codes.PermissionDenied, err, `belongs to "ann"`)
	}
	require.Nil(t, call(bob, bob.GetApplication, `name: "fw"`).GetSpec())
	require.NotNil(t, call(ann, ann.GetApplication, `name: "fw"`).GetSpec())
	require.Zero(t, ann.app("fw").GetPending())
	require.Equal(t, "killed by boss", call(boss, boss.KillApplication, `name: "fw"`).GetApplication().GetMessage())
}
