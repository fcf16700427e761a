package integration

import (
	"context"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/credentials"
)

// dial connects with no retries, and in plain text if there is no credential.
func dial(t *testing.T, addr string, credential *credentials.Client) *grpc.ClientConn {
	options, err := credentials.DialOptions("")
	if credential != nil {
		options, err = credential.DialOptions()
	}
	require.NoError(t, err)
	conn, err := grpc.NewClient(addr, options...)
	require.NoError(t, err)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

// secured is a scheduler with credentials. Ann has the application "hers", bob
// has a certificate, and boss administers her queue.
type secured struct {
	*harness.Scheduler
	t   *testing.T
	dir string
}

func secure(t *testing.T) secured {
	dir := filepath.Join(t.TempDir(), "secrets")
	for _, args := range [][]string{
		{"init", dir, "--user", "boss"},
		{"add", dir, "ann", "--group", "ml"},
		{"add", dir, "bob", "--certificate"},
		{"add", dir, "other-agent", "--role", "agent"},
	} {
		require.Zero(t, harness.Run(t, append([]string{"credentials"}, args...)...).Status)
	}
	queues := harness.File(t, "queues.yaml", "submit: {}\nqueues: [{name: ml, submit: {groups: [ml]}, admin: {users: [boss]}}]")
	s := secured{harness.Serve(t, "--credentials", filepath.Join(dir, "scheduler"), "--config", queues, "--log-level", "debug"), t, dir}
	s.Must(s.as("ann", "submit --name hers --queue root.ml --resources cpu=1")...)
	return s
}

func (s secured) as(name, command string) []string {
	return append(words(command), "--credentials", credentials.ClientPath(s.dir, name))
}

// credential returns that of an identity, of "stranger", who has none, or of "guesser", whose token is wrong.
func (s secured) credential(name string) *credentials.Client {
	ann, err := credentials.ReadClient(credentials.ClientPath(s.dir, "ann"))
	require.NoError(s.t, err)
	switch name {
	case "stranger":
		return &credentials.Client{CA: ann.CA}
	case "guesser":
		return &credentials.Client{CA: ann.CA, Token: ann.Token + "x"}
	}
	credential, err := credentials.ReadClient(credentials.ClientPath(s.dir, name))
	require.NoError(s.t, err)
	return credential
}

// everyRPC comes from the descriptors, so that a new one cannot be missed.
func everyRPC() (methods []protoreflect.MethodDescriptor) {
	protoregistry.GlobalFiles.RangeFilesByPackage("heddle.v1", func(file protoreflect.FileDescriptor) bool {
		for i := range file.Services().Len() {
			for j := range file.Services().Get(i).Methods().Len() {
				methods = append(methods, file.Services().Get(i).Methods().Get(j))
			}
		}
		return true
	})
	return methods
}

// invoke sends a request that is empty but for Ann's application, wherever one can be named, and returns the first answer.
func invoke(t *testing.T, conn *grpc.ClientConn, method protoreflect.MethodDescriptor) (*dynamicpb.Message, codes.Code) {
	request, response := dynamicpb.NewMessage(method.Input()), dynamicpb.NewMessage(method.Output())
	if field := applicationField(method); field != nil {
		request.Set(field, protoreflect.ValueOf("hers"))
	}
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/"+string(method.Parent().FullName())+"/"+string(method.Name()))
	require.NoError(t, err)
	// A refusal can fail these, and RecvMsg says why.
	_, _ = stream.SendMsg(request), stream.CloseSend()
	err = stream.RecvMsg(response)
	return response, status.Code(err)
}

func applicationField(method protoreflect.MethodDescriptor) protoreflect.FieldDescriptor {
	fields := method.Input().Fields()
	if field := fields.ByName("application"); field != nil && field.Kind() == protoreflect.StringKind {
		return field
	}
	if fields.ByName("id") != nil {
		return fields.ByName("name")
	}
	return nil
}

func TestEveryRPCWithEveryCredential(t *testing.T) {
	t.Parallel()
	s := secure(t)
	conns := map[string]*grpc.ClientConn{}
	for _, name := range words("stranger guesser agent bob boss ann operator") {
		conns[name] = dial(t, s.Addr, s.credential(name))
	}
	methods := everyRPC()
	require.Greater(t, len(methods), 20)
	for _, method := range methods {
		// A new RPC is expected to be the operator's alone until it is named here.
		name, admitted := string(method.Name()), words("operator")
		switch {
		case name == "Connect":
			admitted = words("agent")
		case name == "ListLogs" || name == "ReadLog":
			admitted = words("operator ann")
		case slices.Contains(words("Allocate UpdateApplication FinishApplication KillApplication WatchApplication"), name):
			admitted = words("operator ann boss")
		case slices.Contains(words("SubmitApplication Explain WatchEvents"), name), strings.HasPrefix(name, "Get"), strings.HasPrefix(name, "List"):
			admitted = words("operator ann boss bob")
		}
		for caller, conn := range conns {
			switch response, code := invoke(t, conn, method); {
			case caller == "stranger" || caller == "guesser":
				assert.Equal(t, codes.Unauthenticated, code, "%s by %s", name, caller)
			case !slices.Contains(admitted, caller):
				assert.Equal(t, codes.PermissionDenied, code, "%s by %s", name, caller)
			default:
				assert.Contains(t, []codes.Code{codes.OK, codes.InvalidArgument, codes.FailedPrecondition}, code, "%s by %s", name, caller)
				if spec := method.Output().Fields().ByName("spec"); spec != nil {
					assert.Equal(t, caller != "bob", response.Has(spec), "what %s shows to %s", name, caller)
				}
			}
		}
	}
	for _, name := range words("guesser agent boss ann operator") {
		assert.NotContains(t, s.Log(), s.credential(name).Token)
	}
}

func TestEveryHTTPPathWithEveryCredential(t *testing.T) {
	t.Parallel()
	s := secure(t)
	request := func(caller, method, path string) int {
		credential := s.credential(caller)
		config, err := credential.TLS()
		require.NoError(t, err)
		r, err := http.NewRequestWithContext(t.Context(), method, s.URL+path, strings.NewReader(""))
		require.NoError(t, err)
		r.Header.Set("Content-Type", "application/json")
		if credential.Token != "" {
			r.SetBasicAuth(caller, credential.Token)
		}
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}}).Do(r)
		require.NoError(t, err)
		_, err = io.Copy(io.Discard, response.Body)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		return response.StatusCode
	}
	for _, path := range words("/ /metrics /v1/queues /ws/v1/cluster/apps") {
		for caller, want := range map[string]int{"stranger": 401, "guesser": 401, "agent": 403, "ann": 200, "bob": 200, "operator": 200} {
			assert.Equal(t, want, request(caller, http.MethodGet, path), "%s for %s", path, caller)
		}
	}
	assert.Equal(t, 401, request("stranger", http.MethodGet, "/no/such/page"))
	assert.Equal(t, 200, request("stranger", http.MethodGet, "/healthz"))
}

func TestTheCredentialDecidesUserGroupsAndNodes(t *testing.T) {
	t.Parallel()
	s := secure(t)
	posing := s.Run(s.as("bob", "submit --name his --queue root.ml --user ann --resources cpu=1")...)
	assert.Equal(t, 1, posing.Status)
	assert.Contains(t, posing.Stderr, "only an operator may submit for another user")
	assert.Contains(t, s.Run(s.as("bob", "submit --name his --queue root.ml --resources cpu=1")...).Stderr, "bob")
	assert.Contains(t, s.Must(s.as("operator", "submit --name for-bob --queue root.ml --user bob --group ml --resources cpu=1 -o json")...), `"user": "bob"`)
	assert.Contains(t, s.Run(s.as("bob", "kill hers")...).Stderr, `belongs to "ann"`)

	owner := harness.Agent(t, s.Addr, s.as("agent", "--name n --resources cpu=1")...)
	awaitLogged(t, owner, "joined", 1)
	owner.Kill()
	s.Restart() // Whose node it is has to come from the journal.
	thief := harness.Agent(t, s.Addr, s.as("other-agent", "--name n --resources cpu=1")...)
	awaitLogged(t, thief, "belongs to another agent", 1)
	owner.Restart()
	awaitLogged(t, owner, "joined", 2)

	require.Zero(t, harness.Run(t, "credentials", "remove", s.dir, "agent").Status)
	awaitLogged(t, owner, "may have been removed", 1)
	assert.NotContains(t, harness.Run(t, "credentials", "list", s.dir).Stdout, "\nagent")

	exposed := harness.Run(t, "serve", "--listen", "0.0.0.0:0", "--http", "")
	assert.Equal(t, 2, exposed.Status)
	assert.Contains(t, exposed.Stderr, "--credentials")
}
