package views_test

import (
	"bufio"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

type route struct{ method, path string }

// routes returns the OpenAPI file's route for each RPC.
func (c *cluster) routes() map[string]route {
	routes := map[string]route{}
	for path, methods := range pick(c.t, c.get("/v1/openapi.json"), "paths").(map[string]any) {
		for method, operation := range methods.(map[string]any) {
			routes[operation.(map[string]any)["operationId"].(string)] = route{strings.ToUpper(method), path}
		}
	}
	return routes
}

func TestEveryRPCHasARoute(t *testing.T) {
	c := serve(t, views.Options{}, twoTeams)
	assert.Equal(t, "Heddle", pick(t, c.get("/v1/openapi.json"), "info", "title"))
	routes, methods := c.routes(), heddlev1.File_heddle_v1_scheduler_proto.Services().Get(0).Methods()
	for i := range methods.Len() {
		assert.Contains(t, routes, string(methods.Get(i).Name()), "add it to rest/routes.yaml")
	}
}

func TestAnApplicationIsWatchedToItsEndOverHTTP(t *testing.T) {
	c := start(t, views.Options{})
	const name = "a/b: c?"
	path := "/v1/applications/" + url.PathEscape(name)
	code, reply := c.call("POST", "/v1/applications",
		`{"application": {"name": "`+name+`", "queue": "root.prod", "requests": [{"count": 2, "resources": {"cpu": "1"}}]}}`)
	require.Equal(t, http.StatusOK, code, reply)
	id := pick(t, reply, "application", "id").(string)
	assert.Equal(t, name, pick(t, c.get("/v1/applications/-?id="+id), "application", "name"))
	assert.EqualValues(t, 0, pick(t, c.get(path), "application", "finished"), "a count is present when zero")

	lines := bufio.NewScanner(c.open("GET", path+"/watch", "").Body)
	require.True(t, lines.Scan(), "the first message is not held back")
	assert.Equal(t, id, pick(t, lines.Text(), "result", "application", "id"))
	code, reply = c.call("POST", path+"/kill", `{"message": "enough"}`)
	require.Equal(t, http.StatusOK, code, reply)
	var last string
	for lines.Scan() {
		last = lines.Text()
	}
	require.NoError(t, lines.Err())
	assert.Equal(t, "APPLICATION_STATE_KILLED", pick(t, last, "result", "application", "state"))
}

func TestAWatchOfEventsResumesFromItsCursor(t *testing.T) {
	c := start(t, views.Options{})
	cursor := pick(t, c.get("/v1/events"), "cursor").(string)
	c.run(tasks("etl", "root.prod", "ada", 1), 1)
	lines := bufio.NewScanner(c.open("GET", "/v1/events/watch?filter.types=EVENT_TYPE_ALLOCATE&cursor="+cursor, "").Body)
	require.True(t, lines.Scan())
	assert.Equal(t, "etl", pick(t, lines.Text(), "result", "events", 0, "container", "application"))
}

func TestValuesAreReadAsOnTheCommandLine(t *testing.T) {
	c := start(t, views.Options{})
	code, reply := c.call("POST", "/v1/applications", `{"application": {"name": "etl", "queue": "root.prod", "lifetime": "2d", "priority": 3,
		"master": null, "requests": [{"count": 1, "resources": {"cpu" : 0.5 , "memory": 1073741824}, "fake": {"duration": "1h30m"}}]}}`)
	require.Equal(t, http.StatusOK, code, reply)
	reply = c.get("/v1/applications/etl")
	assert.Equal(t, "172800s", pick(t, reply, "spec", "lifetime"))
	assert.Equal(t, "5400s", pick(t, reply, "spec", "requests", 0, "fake", "duration"))
	assert.Equal(t, map[string]any{"cpu": "0.5", "memory": "1Gi"}, pick(t, reply, "spec", "requests", 0, "resources"))

	for states, want := range map[string]int{
		"waiting,Running": 1, "waiting&states=running": 1, "APPLICATION_STATE_WAITING&states=2": 1, "killed": 0,
	} {
		assert.Len(t, pick(t, c.get("/v1/applications?states="+states), "applications"), want, states)
	}
}

func TestBadRequestsAreRefusedAndChangeNothing(t *testing.T) {
	c := start(t, views.Options{})
	const valid = `"application": {"queue": "root.prod", "requests": [{"count": 1, "resources": {"cpu": "1"}}]}`
	for _, bad := range []struct {
		method, path, body string
		code               int
		mentions           string
	}{
		{"POST", "/v1/applications", `{` + valid + `, "dryrun": true}`, 400, "dryrun"},
		{"POST", "/v1/applications?dryRun=true", `{` + valid + `}`, 400, "JSON body"},
		{"POST", "/v1/applications", `{` + valid, 400, "EOF"},
		{"POST", "/v1/applications", ``, 400, "application"},
		{"POST", "/v1/config", `{"yaml": "` + strings.Repeat("#", heddlev1.MaxRequestBytes) + `"}`, 400, "too large"},
		{"POST", "/v1/applications", `{"application": {"requests": [{"count": 1, "resources": {"cpu": true}}]}}`, 400, "application.requests[0].resources[cpu] must be"},
		{"POST", "/v1/applications", `{"application": {"requests": [{"count": 1, "resources": {"cpu": 1, "cpu": 2}}]}}`, 400, "duplicate"},
		{"POST", "/v1/applications", `{"application": {"requests": [{"count": 1, "resources": {"memory": 4096}}]}}`, 400, "did you mean 4096Mi?"},
		{"POST", "/v1/applications", `{"application": {"lifetime": 60}}`, 400, "application.lifetime: write a duration"},
		{"GET", "/v1/applications?states=busy", "", 400, `states: \"busy\" is not one of waiting, running`},
		{"GET", "/v1/applications?queeu=root.prod", "", 400, "did you mean queue?"},
		{"GET", "/v1/events?filter.nod=n-0", "", 400, "did you mean node?"},
		{"GET", "/v1/applications?user.name=x", "", 400, "unknown parameter"},
		{"GET", "/v1/applications?pageSize=many", "", 400, "page_size"},
		{"GET", "/v1/applications?search=%FF", "", 400, "search"},
		{"GET", "/v1/queues/root.prd", "", 404, "did you mean root.prod?"},
		{"GET", "/v1/applications/none/watch", "", 404, "none"},
		{"GET", "/v1/nothing", "", 404, "openapi.json"},
		{"GET", "/v1/preempt", "", 405, "openapi.json"},
	} {
		code, reply := c.call(bad.method, bad.path, bad.body)
		assert.Equal(t, bad.code, code, bad.path)
		assert.Contains(t, reply, bad.mentions, bad.path)
	}
	assert.Empty(t, pick(t, c.get("/v1/applications"), "applications"))
	assert.Empty(t, pick(t, c.get("/v1/nodes?labels[zone]=a&page_size=1"), "nodes"))
}

func TestALabelledApplicationIsFoundAndUpdatedOverHTTP(t *testing.T) {
	c := contended(t, views.Options{})
	assert.Len(t, pick(t, c.get("/v1/applications?labels[team]=vision"), "applications"), 1)
	assert.Empty(t, pick(t, c.get("/v1/applications?labels[team]=vision&labels[nightly]=yes"), "applications"))
	assert.Contains(t, c.get("/app?name=train"), `href="/apps?label=team%3Dvision"`)
	listed := c.get("/apps?label=team%3Dvision")
	assert.Contains(t, listed, ">train<")
	assert.NotContains(t, listed, ">huge<")

	code, reply := c.call("POST", "/v1/applications/huge/update", `{"priority": -3, "held": true}`)
	require.Equal(t, http.StatusOK, code, reply)
	has(t, pick(t, reply, "application"), map[string]any{"priority": -3.0, "held": true, "waitingFor": "WAIT_CAUSE_HELD"})
}
