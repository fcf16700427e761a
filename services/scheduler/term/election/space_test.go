package election

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// secureEtcd starts an etcd that wants certificates, and returns how a user of any name reaches it.
func secureEtcd(t *testing.T, flags ...string) func(user string) Options {
	dir := t.TempDir()
	require.NoError(t, credentials.Init(dir, nil))
	server := func(name string) string { return filepath.Join(dir, credentials.SchedulerDir, name) }
	member := etcdtest.Launch(t, "https", 1, append(flags, "--client-cert-auth", "--trusted-ca-file", server(credentials.CAFile),
		"--cert-file", server(credentials.CertificateFile), "--key-file", server(credentials.KeyFile))...)[0]
	return func(user string) Options {
		path, err := credentials.Add(dir, credentials.Identity{Name: user, Role: credentials.RoleUser}, credentials.Certificate)
		require.NoError(t, err)
		client, err := credentials.ReadClient(path)
		require.NoError(t, err)
		pair := filepath.Join(dir, user+".pem")
		require.NoError(t, os.WriteFile(pair, []byte(client.Certificate+client.Key), 0o600))
		options := onEtcd(user, member.URL)
		options.Etcd.CAFile, options.Etcd.CertFile, options.Etcd.KeyFile = server(credentials.CAFile), pair, pair
		return options
	}
}

// limitToPrefix turns on etcd's access control, with a user "heddle" that has only the default prefix.
func limitToPrefix(t *testing.T, root *clientv3.Client) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	done := func(_ any, err error) { require.NoError(t, err) }
	for _, name := range []string{"root", "heddle"} {
		done(root.RoleAdd(ctx, name))
		done(root.UserAdd(ctx, name, "unused"))
		done(root.UserGrantRole(ctx, name, name))
	}
	const keys = DefaultPrefix + "/"
	done(root.RoleGrantPermission(ctx, "heddle", keys, clientv3.GetPrefixRangeEnd(keys), clientv3.PermissionType(clientv3.PermReadWrite)))
	done(root.AuthEnable(ctx))
}

// appendLarge stores the same large row again, which grows only etcd's history.
func appendLarge(term *Term) (seq uint64) {
	change := withNode("n")
	change.Nodes[0].Labels = map[string]string{"large": strings.Repeat("x", 100<<10)}
	return term.Journal.Append(change)
}

// rewrite reports whether there was room for appendLarge.
func rewrite(t *testing.T, term *Term) bool {
	seq := appendLarge(term)
	var durable uint64
	var failure error
	eventually(t, func() bool {
		durable, failure = term.Journal.Progress()
		return durable >= seq || errors.Is(failure, journal.ErrFull)
	})
	return durable >= seq
}

func TestUnderALimitedRoleEtcdIsNeverFilled(t *testing.T) {
	t.Parallel()
	const quota = 20_000_000
	as := secureEtcd(t, "--quota-backend-bytes", strconv.Itoa(quota), "--bcrypt-cost", "4")
	root, err := as("root").Etcd.connect()
	require.NoError(t, err)
	defer func() { require.NoError(t, closeClient(root)) }()
	limitToPrefix(t, root)
	options := as("heddle")

	term := lead(t, enter(t, options))
	for written := 0; term.Admit() == nil; written++ {
		require.Less(t, written, 200)
		// What was admitted is stored, if only once the leader's estimate has come down.
		seq := appendLarge(term)
		eventually(t, func() bool {
			durable, _ := term.Journal.Progress()
			return durable >= seq
		})
	}
	// The leader's estimate runs high until it has measured, so a first refusal may not be the last.
	eventually(t, func() bool {
		refused := !rewrite(t, term)
		status, err := root.Status(t.Context(), options.Etcd.Endpoints[0])
		return refused && err == nil && status.DbSizeInUse > quota*0.75
	})
	alarms, err := root.AlarmList(t.Context())
	require.NoError(t, err)
	require.Empty(t, alarms.Alarms)

	term.Close()
	next := lead(t, enter(t, options))
	require.Len(t, next.State.Nodes, 1)
	require.ErrorIs(t, next.Admit(), journal.ErrFull)

	now, err := root.Get(t.Context(), "any")
	require.NoError(t, err)
	_, err = root.Compact(t.Context(), now.Header.Revision)
	require.NoError(t, err)
	eventually(t, func() bool { return next.Admit() == nil })
	_, err = root.Defragment(t.Context(), options.Etcd.Endpoints[0])
	require.NoError(t, err)
	write(t, next, withNode("after"))
}
