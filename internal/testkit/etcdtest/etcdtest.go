// Package etcdtest runs a real etcd on loopback for tests, which it skips where
// there is none. On Debian the package etcd-server has it.
package etcdtest

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/heddle-sched/heddle/internal/testkit/porttest"
)

// Member is an etcd process that ends with the test.
type Member struct {
	// URL is where clients reach it.
	URL string
	Cmd *exec.Cmd
}

// Start runs one member, with further flags for etcd, and waits until it answers.
func Start(t testing.TB, flags ...string) Member { return StartCluster(t, 1, flags...)[0] }

// StartCluster runs several members and waits until each answers.
func StartCluster(t testing.TB, size int, flags ...string) []Member {
	members := Launch(t, "http", size, flags...)
	for _, member := range members {
		client := Client(t, member.URL)
		require.Eventually(t, func() bool {
			ctx, cancel := context.WithTimeout(t.Context(), 250*time.Millisecond)
			defer cancel()
			_, err := client.Get(ctx, "ready")
			return err == nil
		}, time.Minute, 20*time.Millisecond, "etcd did not start")
	}
	return members
}

// Launch runs members without waiting for them. The scheme is that of their clients.
func Launch(t testing.TB, scheme string, size int, flags ...string) []Member {
	if _, err := exec.LookPath("etcd"); err != nil {
		t.Skip("etcd is not installed")
	}
	var peerURLs, peers []string
	for i := range size {
		peerURLs = append(peerURLs, "http://"+porttest.Reserve(t))
		peers = append(peers, fmt.Sprintf("m%d=%s", i, peerURLs[i]))
	}
	members := make([]Member, size)
	for i := range members {
		url, peer := scheme+"://"+porttest.Reserve(t), peerURLs[i]
		cmd := exec.Command("etcd", append([]string{
			"--name", fmt.Sprint("m", i), "--data-dir", t.TempDir(),
			"--listen-client-urls", url, "--advertise-client-urls", url,
			"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer,
			"--initial-cluster", strings.Join(peers, ","),
		}, flags...)...)
		log := new(strings.Builder)
		cmd.Stderr = log
		require.NoError(t, cmd.Start())
		t.Cleanup(func() {
			_ = cmd.Process.Kill()
			if _ = cmd.Wait(); t.Failed() {
				t.Logf("the end of etcd's log:\n%s", log.String()[max(0, log.Len()-2000):])
			}
		})
		members[i] = Member{url, cmd}
	}
	return members
}

// Client returns a client that is closed with the test.
func Client(t testing.TB, url string) *clientv3.Client {
	client, err := clientv3.New(clientv3.Config{Endpoints: []string{url}, Logger: zap.NewNop()})
	require.NoError(t, err)
	t.Cleanup(func() { _ = client.Close() })
	return client
}
