package programs

import (
	"cmp"
	"errors"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/proctest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Every system has these accounts.
const ann, bob = "nobody", "daemon"

func TestMain(m *testing.M) {
	if len(os.Args) == 3 && os.Args[1] == gangMember {
		exchange(os.Args[2])
		return
	}
	harness.Main(m)
}

func needsRoot(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root, to run programs as other accounts")
	}
}

// site is a scheduler with credentials. Boss administers every queue.
type site struct {
	*harness.Scheduler
	t       testing.TB
	secrets string
}

func newSite(t testing.TB, config string) *site {
	secrets := filepath.Join(t.TempDir(), "secrets")
	require.NoError(t, credentials.Init(secrets, nil, ann, bob, "boss", "root", "unheard-of"))
	file := harness.File(t, "config.yaml", "admin: {users: [boss]}\n"+cmp.Or(config, "queues: [{name: default}]"))
	return &site{harness.Serve(t, "--credentials", secrets, "--config", file), t, secrets}
}

// agent offers this machine, by default for Ann's programs. It does not wait for the node.
func (s *site) agent(args ...string) *harness.Process {
	base := []string{"--runtime", "process", "--dir", proctest.OpenDir(s.t), "--credentials", credentials.ClientPath(s.secrets, "agent")}
	if os.Geteuid() != 0 {
		base = append(base, "--trust", ann)
	}
	return harness.Agent(s.t, s.Addr, append(base, args...)...)
}

// command prepares the words of a command as a user, with a program after them if there is one.
func (s *site) command(user, words string, program ...string) *exec.Cmd {
	args := append(strings.Fields(words), "--credentials", credentials.ClientPath(s.secrets, user))
	if len(program) > 0 {
		args = slices.Concat(args, []string{"--"}, program)
	}
	return s.Command(args...)
}

func (s *site) run(user, words string, program ...string) harness.Result {
	return harness.Finish(s.t, s.command(user, words, program...))
}

func (s *site) must(user, words string, program ...string) string {
	s.t.Helper()
	result := s.run(user, words, program...)
	require.Zero(s.t, result.Status, "%s: %s", words, result.Stderr)
	return result.Stdout
}

func (s *site) client(user string) *client.Client {
	c, err := client.New(client.Options{Addresses: []string{s.Addr}, Credentials: credentials.ClientPath(s.secrets, user), Timeout: harness.Patience})
	require.NoError(s.t, err)
	s.t.Cleanup(func() { assert.NoError(s.t, c.Close()) })
	return c
}

// awaitOutput returns all that an application has written, once that has the word so many times.
func (s *site) awaitOutput(app, word string, times int) (output string) {
	s.t.Helper()
	c := s.client("operator")
	harness.Eventually(s.t, func(check *assert.CollectT) {
		output = ""
		for piece, err := range c.App(app).Logs(s.t.Context(), client.LogOptions{}) {
			require.NoError(check, err)
			output += string(piece.Data)
		}
		assert.Equal(check, times, strings.Count(output, word), output)
	})
	return output
}

func (s *site) awaitNodes(count int) {
	s.t.Helper()
	c := s.client("operator")
	harness.Eventually(s.t, func(check *assert.CollectT) {
		nodes, err := client.Collect(c.Nodes(s.t.Context(), &heddlev1.ListNodesRequest{States: []heddlev1.NodeState{heddlev1.NodeState_NODE_STATE_READY}}))
		require.NoError(check, err)
		assert.Len(check, nodes, count)
	})
}

// failOnce submits a program with no retries, and returns what submit --wait made of it.
func (s *site) failOnce(user, name, command string) harness.Result {
	file := harness.File(s.t, "apps.yaml", "apps: [{name: "+name+", maxRetries: 0, requests: [{resources: {cpu: 1}, "+command+"}]}]")
	return s.run(user, "submit --wait -f "+file)
}

// get fetches a page or a route as a user.
func (s *site) get(user, path string) (status int, body string) {
	credential, err := credentials.ReadClient(credentials.ClientPath(s.secrets, user))
	require.NoError(s.t, err)
	config, err := credential.TLS()
	require.NoError(s.t, err)
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, s.URL+path, nil)
	require.NoError(s.t, err)
	request.SetBasicAuth(user, credential.Token)
	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(request)
	require.NoError(s.t, err)
	data, err := io.ReadAll(response.Body)
	require.NoError(s.t, errors.Join(err, response.Body.Close()))
	return response.StatusCode, string(data)
}

// share copies an executable to where other accounts can run it.
func share(t *testing.T, path string) string {
	shared := filepath.Join(proctest.OpenDir(t), filepath.Base(path))
	// A copy made by this process could still be open in a child of another test, and so refuse to run.
	require.NoError(t, exec.CommandContext(t.Context(), "install", "-m", "755", path, shared).Run())
	return shared
}

func sh(script string) []string { return []string{"sh", "-c", script} }

// gate returns a line of shell that waits, and what lets it go on.
func gate(t *testing.T) (wait string, open func()) {
	path := filepath.Join(proctest.OpenDir(t), "open")
	return "until [ -e " + path + " ]; do sleep 0.05; done", func() { require.NoError(t, os.WriteFile(path, nil, 0o600)) }
}
