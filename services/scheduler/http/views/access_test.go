package views_test

import (
	"bufio"
	"context"
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/dynamicpb"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/heddle-sched/heddle/internal/credentials"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

// guarded serves with credentials, and returns a caller for each name. Alice owns the application "etl".
func guarded(t *testing.T) (dir string, callers map[string]*cluster) {
	dir = filepath.Join(t.TempDir(), "credentials")
	require.NoError(t, credentials.Init(dir, nil, "alice", "bob"))
	options := views.Options{Profiling: true}
	options.Auth.Credentials = dir
	base := serve(t, options, twoTeams)
	base.url = "https://" + base.server.HTTPAddr()

	caller := func(file credentials.Client) *cluster {
		config, err := file.TLS()
		require.NoError(t, err)
		c := *base
		c.token, c.http = file.Token, &http.Client{Timeout: patience, Transport: &http.Transport{TLSClientConfig: config}}
		return &c
	}
	callers = map[string]*cluster{}
	for _, name := range []string{"alice", "bob", "operator", "agent"} {
		file, err := credentials.ReadClient(credentials.ClientPath(dir, name))
		require.NoError(t, err)
		callers[name], callers["stranger"] = caller(*file), caller(credentials.Client{CA: file.CA})
	}
	code, reply := callers["alice"].call("POST", "/v1/applications",
		`{"application": {"name": "etl", "queue": "root.prod", "requests": [{"count": 1, "resources": {"cpu": "1"}}]}}`)
	require.Equal(t, http.StatusOK, code, reply)
	require.Equal(t, "alice", pick(t, reply, "application", "user"), "the user comes from the credential")
	return dir, callers
}

// overGRPC makes a call about "etl" with the caller's credential, and returns the code of its first answer.
func (c *cluster) overGRPC(method protoreflect.MethodDescriptor) codes.Code {
	config := c.http.Transport.(*http.Transport).TLSClientConfig
	conn, err := grpc.NewClient(c.server.Addr(), grpc.WithTransportCredentials(grpccredentials.NewTLS(config)))
	require.NoError(c.t, err)
	defer func() { assert.NoError(c.t, conn.Close()) }()
	ctx, cancel := context.WithTimeout(c.t.Context(), patience)
	defer cancel()
	if c.token != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+c.token)
	}
	request := dynamicpb.NewMessage(method.Input())
	if name := method.Input().Fields().ByName("name"); name != nil {
		request.Set(name, protoreflect.ValueOfString("etl"))
	}
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true}, "/heddle.v1.SchedulerService/"+string(method.Name()))
	require.NoError(c.t, err)
	_ = stream.SendMsg(request) // a refusal shows in the answer
	return status.Code(stream.RecvMsg(&emptypb.Empty{}))
}

func TestEachRouteRefusesWhomItsRPCRefuses(t *testing.T) {
	_, callers := guarded(t)
	methods, refused := heddlev1.File_heddle_v1_scheduler_proto.Services().Get(0).Methods(), map[string]int{}
	routes := callers["alice"].routes()
	for rpc, route := range routes {
		path := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(route.path, "etl")
		for name, c := range callers {
			grpcCode, httpCode := c.overGRPC(methods.ByName(protoreflect.Name(rpc))), c.open(route.method, path, "").StatusCode
			assert.Equal(t, grpcCode == codes.Unauthenticated, httpCode == http.StatusUnauthorized, "%s as %s: %s, %d", rpc, name, grpcCode, httpCode)
			assert.Equal(t, grpcCode == codes.PermissionDenied, httpCode == http.StatusForbidden, "%s as %s: %s, %d", rpc, name, grpcCode, httpCode)
			if httpCode == http.StatusUnauthorized || httpCode == http.StatusForbidden {
				refused[name]++
			}
		}
	}
	// Four RPCs are operators', and seven more an owner's.
	assert.Equal(t, map[string]int{"stranger": len(routes), "agent": len(routes), "alice": 4, "bob": 11}, refused)
}

func TestOnlyPeopleReadTheViews(t *testing.T) {
	_, callers := guarded(t)
	expect := func(want map[string]int, paths ...string) {
		for _, path := range paths {
			for name, c := range callers {
				code, _ := c.call("GET", path, "")
				assert.Equal(t, want[name], code, "%s as %s", path, name)
			}
		}
	}
	expect(map[string]int{"stranger": 401, "agent": 403, "alice": 200, "bob": 200, "operator": 200},
		"/", "/queue?path=root.prod", "/apps", "/app?name=etl", "/nodes", "/preemptions", "/utilization.svg", "/static/live.js",
		"/metrics", "/v1/openapi.json", "/ws/v1/cluster", "/ws/v1/cluster/info", "/ws/v1/cluster/metrics",
		"/ws/v1/cluster/scheduler", "/ws/v1/cluster/apps", "/ws/v1/cluster/nodes")
	expect(map[string]int{"stranger": 401, "agent": 403, "alice": 403, "bob": 403, "operator": 200}, "/debug/pprof/", "/debug/pprof/heap")
	expect(map[string]int{"stranger": 200, "agent": 200, "alice": 200, "bob": 200, "operator": 200}, "/healthz", "/readyz")

	assert.Contains(t, pick(t, callers["alice"].get("/v1/applications/etl")), "spec")
	assert.NotContains(t, pick(t, callers["bob"].get("/v1/applications/etl")), "spec")

	require.Equal(t, codes.Unauthenticated, callers["stranger"].overGRPC(
		heddlev1.File_heddle_v1_scheduler_proto.Services().Get(0).Methods().ByName("GetCluster")))
	assert.Contains(t, callers["bob"].get("/metrics"), `heddle_rpcs_total{code="Unauthenticated",method="GetCluster"} 1`)
}

func TestProfilesAreServedOnlyOnRequest(t *testing.T) {
	code, _ := serve(t, views.Options{}, twoTeams).call("GET", "/debug/pprof/heap", "")
	assert.Equal(t, http.StatusNotFound, code)
}

func TestRemovingACredentialEndsItsWatch(t *testing.T) {
	dir, callers := guarded(t)
	lines := bufio.NewScanner(callers["bob"].open("GET", "/v1/events/watch", "").Body)
	require.True(t, lines.Scan())
	require.NoError(t, credentials.Remove(dir, "bob"))
	callers["bob"].eventually(func(t *assert.CollectT) {
		code, _ := callers["bob"].call("GET", "/v1/cluster", "")
		assert.Equal(t, http.StatusUnauthorized, code)
	})
	code, reply := callers["alice"].call("POST", "/v1/applications/etl/kill", "")
	require.Equal(t, http.StatusOK, code, reply)

	var last string
	for lines.Scan() {
		last = lines.Text()
		assert.NotContains(t, last, "KILLED")
	}
	assert.EqualValues(t, codes.Unauthenticated, pick(t, last, "error", "code"))
}
