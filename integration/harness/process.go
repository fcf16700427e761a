package harness

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/child"
	"github.com/heddle-sched/heddle/internal/testkit/porttest"
)

// Patience bounds every wait. It is long because it only decides how late a failure is reported.
const Patience = time.Minute

// Eventually waits until a check passes, and otherwise reports its last failure.
func Eventually(t testing.TB, check func(t *assert.CollectT)) {
	t.Helper()
	require.EventuallyWithT(t, check, Patience, 25*time.Millisecond)
}

// Process is a server that is killed when the test ends. A failed test shows the end of its log.
type Process struct {
	*child.Process
	t    testing.TB
	args []string
	log  *os.File
}

// Start runs "serve" or "agent" with exactly these arguments.
func Start(t testing.TB, args ...string) *Process {
	t.Helper()
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	p := &Process{t: t, args: args, log: log}
	p.start()
	t.Cleanup(func() {
		p.Kill()
		assert.NoError(t, log.Close())
		text := p.Log()
		if strings.Contains(text, "DATA RACE") {
			t.Errorf("heddle %s has a data race", args[0])
		} else {
			text = text[max(0, len(text)-8<<10):]
		}
		if t.Failed() {
			t.Logf("log of heddle %s:\n%s", strings.Join(args, " "), text)
		}
	})
	return p
}

func (p *Process) start() {
	p.t.Helper()
	process, err := child.Start(Binary(p.t), p.log, p.args...)
	require.NoError(p.t, err)
	p.Process = process
}

// Restart kills the process if it still runs, and starts it again. Further arguments are added for good.
func (p *Process) Restart(args ...string) {
	p.t.Helper()
	p.Kill()
	p.args = slices.Concat(p.args, args)
	p.start()
}

// Log returns all that the process has logged, across restarts.
func (p *Process) Log() string {
	data, err := os.ReadFile(p.log.Name())
	assert.NoError(p.t, err)
	return string(data)
}

// Scheduler is a "heddle serve" process.
type Scheduler struct {
	*Process
	// Addr is its gRPC address, and URL the root of its web pages.
	Addr, URL string
	DataDir   string
}

// Serve starts a scheduler on free ports and, without --etcd, a new data
// directory. It returns once the ports are bound. A later flag overrides an earlier.
func Serve(t testing.TB, args ...string) *Scheduler {
	t.Helper()
	s := &Scheduler{}
	base := []string{"serve", "--listen", porttest.Reserve(t), "--http", "127.0.0.1:0"}
	if !slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "--etcd") }) {
		s.DataDir = t.TempDir()
		base = append(base, "--data-dir", s.DataDir)
	}
	s.Process = Start(t, append(base, args...)...)
	s.awaitAddresses()
	return s
}

// Restart starts the scheduler again with the same gRPC address and data. Its URL changes.
func (s *Scheduler) Restart(args ...string) {
	s.t.Helper()
	s.Process.Restart(args...)
	s.awaitAddresses()
}

func (s *Scheduler) awaitAddresses() {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	addresses, err := s.Addresses(ctx)
	require.NoError(s.t, err)
	s.Addr, s.URL = addresses.GRPC, addresses.URL
}

// Agent starts an agent for the schedulers at addr, which is ADDR[,ADDR]. It does not wait for its nodes.
func Agent(t testing.TB, addr string, args ...string) *Process {
	t.Helper()
	return Start(t, append([]string{"agent", "--scheduler", addr}, args...)...)
}

// Client returns an SDK client of the schedulers at addr, which is ADDR[,ADDR].
func Client(t testing.TB, addr string) *client.Client {
	t.Helper()
	c, err := client.New(client.Options{Addresses: strings.Split(addr, ","), Timeout: Patience})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, c.Close()) })
	return c
}
