package programs

import (
	"net/http"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/testkit/proctest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestTheRuntimeRefusesASchedulerWithoutCredentials(t *testing.T) {
	t.Parallel()
	open := harness.Serve(t)
	refused := open.Run("agent", "--runtime", "process", "--trust", ann, "--dir", proctest.OpenDir(t))
	assert.Equal(t, 2, refused.Status)
	assert.Contains(t, refused.Stderr, "only for a scheduler that has credentials")

	// Whoever submitted this could have named any user, so it stays refused when credentials come.
	open.Must("submit", "-f", harness.File(t, "apps.yaml", "apps: [{name: early, user: nobody, maxRetries: 0, requests: [{resources: {cpu: 1}, command: [id]}]}]"))
	s := &site{open, t, filepath.Join(t.TempDir(), "secrets")}
	require.NoError(t, credentials.Init(s.secrets, nil, ann))
	s.Restart("--credentials", s.secrets)
	s.agent()
	assert.Empty(t, s.must(ann, "logs early --follow"))
	assert.Contains(t, s.must(ann, "explain early"), "it was not run: it was submitted without credentials")
}

func TestAProgramGoesOnlyToANodeThatRunsProgramsAndFakeWorkToAny(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	harness.Agent(t, s.Addr, "--name", "simulated", "--credentials", credentials.ClientPath(s.secrets, "agent"))
	s.awaitNodes(1)
	s.must(ann, "submit --name real --resources cpu=1", "echo", "ran")
	assert.Contains(t, s.must(ann, "explain real"), "No node in pool default runs programs for nobody")

	s.agent("--name", "lab", "--label", "real=yes")
	assert.Equal(t, "ran\n", s.must(ann, "logs real --follow"))
	s.must(bob, "submit --name fake --resources cpu=1 --selector real=yes --duration 1ms --wait")
	assert.NotContains(t, s.must(bob, "explain fake"), "attempts")
}

func TestAnAgentThatIsNotRootRunsProgramsOnlyForThoseItTrusts(t *testing.T) {
	t.Parallel()
	s, dir, binary := newSite(t, ""), proctest.OpenDir(t), share(t, harness.Binary(t))
	secret, own := filepath.Join(dir, "agent.json"), must(user.Current())
	require.NoError(t, os.WriteFile(secret, must(os.ReadFile(credentials.ClientPath(s.secrets, "agent"))), 0o600))
	var as syscall.SysProcAttr
	if os.Geteuid() == 0 {
		own = must(user.Lookup("bin"))
		as.Credential = &syscall.Credential{Uid: uint32(must(strconv.Atoi(own.Uid))), Gid: uint32(must(strconv.Atoi(own.Gid)))}
		for _, path := range []string{dir, secret} {
			require.NoError(t, os.Chown(path, int(as.Credential.Uid), -1))
		}
	}
	agent := func(args ...string) *exec.Cmd {
		cmd := s.Command(append([]string{"agent", "--runtime", "process", "--dir", dir, "--credentials", secret}, args...)...)
		cmd.Path, cmd.Dir, cmd.SysProcAttr = binary, dir, &as
		return cmd
	}
	assert.Contains(t, harness.Finish(t, agent()).Stderr, "name them with --trust")
	running := agent("--trust", "boss,"+ann)
	require.NoError(t, running.Start())
	s.awaitNodes(1)

	s.must(bob, "submit --name his --resources cpu=1", "id", "-u")
	for _, trusted := range []string{ann, "boss"} {
		s.must(trusted, "submit --resources cpu=1 --wait --name "+trusted, "id", "-u")
		assert.Equal(t, own.Uid+"\n", s.must(trusted, "logs "+trusted))
	}
	assert.Regexp(t, `his .* no-matching-node`, s.must(bob, "apps"))
	require.NoError(t, running.Process.Signal(syscall.SIGTERM))
	require.NoError(t, running.Wait())
}

func TestRootRunsEachProgramAsItsUserAndNeverAsRoot(t *testing.T) {
	t.Parallel()
	needsRoot(t)
	s := newSite(t, "")
	s.agent()
	for _, name := range []string{ann, bob} {
		account := must(user.Lookup(name))
		s.must(name, "submit --resources cpu=1 --wait --name "+name, sh("echo $(id -u) $(id -G) $USER $(stat -c %U.%a .)")...)
		assert.Equal(t, account.Uid+" "+account.Gid+" "+name+" "+name+".700\n", s.must(name, "logs "+name))
	}
	assert.Contains(t, s.failOnce("root", "as-root", "command: [id]").Stderr, "no program runs as root")
	assert.Contains(t, s.failOnce("unheard-of", "lost", "command: [id]").Stderr, `this machine has no account for "unheard-of"`)
}

func TestATaskInheritsNeitherTheAgentsEnvironmentNorItsCredentials(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	secret := filepath.Join(proctest.OpenDir(t), "agent.json")
	require.NoError(t, os.WriteFile(secret, must(os.ReadFile(credentials.ClientPath(s.secrets, "agent"))), 0o600))
	agent := func() *exec.Cmd {
		cmd := s.Command("agent", "--runtime", "process", "--trust", ann, "--dir", proctest.OpenDir(t))
		cmd.Env = append(cmd.Env, "AGENTS_SECRET=1", credentials.Env+"="+secret)
		cmd.ExtraFiles = slices.Repeat([]*os.File{must(os.Open(secret))}, 6)
		return cmd
	}
	require.NoError(t, os.Chmod(secret, 0o644))
	assert.Contains(t, harness.Finish(t, agent()).Stderr, "programs could read the agent's credentials")
	require.NoError(t, os.Chmod(secret, 0o600))
	running := agent()
	require.NoError(t, running.Start())

	s.must(ann, "submit --name env --resources cpu=1 --env GIVEN=a=b --wait", "env")
	var names []string
	for line := range strings.Lines(s.must(ann, "logs env")) {
		name, _, _ := strings.Cut(line, "=")
		names = append(names, name)
	}
	assert.ElementsMatch(t, strings.Fields(`GIVEN PATH HOME USER LOGNAME CUDA_DEVICE_ORDER CUDA_VISIBLE_DEVICES
		HEDDLE_APP HEDDLE_REQUEST HEDDLE_TASK HEDDLE_TASKS HEDDLE_ATTEMPT HEDDLE_FOLDER`), names)
	s.must(ann, "submit --name files --resources cpu=1 --wait", sh("ls /proc/$$/fd; test -r "+secret+" || echo closed")...)
	if files := s.must(ann, "logs files"); os.Geteuid() == 0 {
		assert.Equal(t, "0\n1\n2\nclosed\n", files)
	} else {
		assert.Equal(t, "0\n1\n2\n", files)
	}
	require.NoError(t, running.Process.Signal(syscall.SIGTERM))
	require.NoError(t, running.Wait())
}

func TestArgumentsPassThroughNoShell(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.agent()
	args := []string{"$HOME", "a b", "", "*", "; echo x", "`id`", "'\"\\", "line\nbreak", "--wait"}
	s.must(ann, "submit --name args --resources cpu=1 --wait", append([]string{"printf", "[%s]"}, args...)...)
	assert.Equal(t, "["+strings.Join(args, "][")+"]", s.must(ann, "logs args"))
	assert.Contains(t, s.failOnce(ann, "line", `command: ["echo hello"]`).Stderr, `"echo hello" is not in its PATH`)
}

func TestOnlyItsUserReadsACommandAnEnvironmentOrALog(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.agent("--name", "lab")
	s.failOnce(ann, "hers", `command: [sh, -c, "echo private-output; exit 1"], env: {KEY: private-value}`)
	s.failOnce(ann, "absent", `command: [private-name]`)
	container := must(s.client(ann).API().ListLogs(t.Context(), &heddlev1.ListLogsRequest{Name: "hers"})).Logs[0].Container
	log := "/v1/applications/hers/logs/" + container + "?node=lab"

	for _, user := range []string{ann, "operator", "boss", bob} {
		mayRead := user == ann || user == "operator"
		for _, path := range strings.Fields("/v1/applications/hers /v1/applications/hers/explain /v1/applications/absent/explain /app?name=hers /app?name=absent /logs?name=hers") {
			_, body := s.get(user, path)
			assert.Equal(t, mayRead, strings.Contains(body, "private-"), "%s for %s", path, user)
		}
		for _, path := range strings.Fields("/v1/events /v1/applications /ws/v1/cluster/apps /metrics") {
			status, body := s.get(user, path)
			assert.Equal(t, http.StatusOK, status)
			assert.NotContains(t, body, "private-", "%s for %s", path, user)
		}
		status, _ := s.get(user, log)
		assert.Equal(t, map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[mayRead], status, user)
		assert.Equal(t, mayRead, s.run(user, "logs hers").Status == 0, user)
	}
	assert.NotContains(t, s.Log(), "private-")

	s.must(bob, "submit --name his --resources cpu=1 --wait --duration 1ms")
	status, _ := s.get(bob, strings.Replace(log, "hers", "his", 1))
	assert.Equal(t, http.StatusNotFound, status)
}

func TestOnlyItsUserAddsAProgramToAFrameworkAndHearsItsExit(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.agent()
	app := must(s.client(ann).Submit(t.Context(), &heddlev1.ApplicationSpec{Name: "fw", Open: true}))
	request := &heddlev1.Request{Name: "w", Count: 1, Resources: map[string]string{"cpu": "1"}, Command: sh("kill -USR1 $$")}
	require.ErrorIs(t, must(s.client("boss").App("fw").Framework(t.Context())).Ask(t.Context(), request), client.ErrDenied)

	framework := must(app.Framework(t.Context()))
	require.NoError(t, framework.Ask(t.Context(), request))
	require.NoError(t, framework.Ask(t.Context(), request), "a repeat is the same request")
	for update, err := range framework.Updates(t.Context()) {
		if require.NoError(t, err); len(update.Exited) > 0 {
			assert.Equal(t, []any{int32(138), "died of SIGUSR1"}, []any{update.Exited[0].ExitCode.GetValue(), update.Exited[0].ExitMessage})
			return
		}
	}
	t.Fatal("the framework heard of no exit")
}

func TestLogsStayTextInPagesAndTerminals(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.agent()
	result := s.failOnce(ann, "markup", `command: [sh, -c, 'printf "</pre><script>x</script>\033[2J\377"; exit 1']`)
	assert.Contains(t, result.Stderr, `</script>\x1b[2J`)
	for _, path := range []string{"/app?name=markup", "/logs?name=markup"} {
		_, page := s.get(ann, path)
		assert.Contains(t, page, `&lt;/pre&gt;&lt;script&gt;x&lt;/script&gt;\x1b[2J`, path)
	}
	assert.Equal(t, "</pre><script>x</script>\x1b[2J\xff", s.must(ann, "logs markup"), "a pipe gets the exact bytes")
}
