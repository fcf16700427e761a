package views_test

import (
	"context"
	"log/slog"
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

func stayPut(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

func TestWhatYARNsClientsCall(t *testing.T) {
	c := contended(t, views.Options{})
	c.http.CheckRedirect = stayPut
	home := c.open("GET", "/cluster", "")
	assert.Equal(t, http.StatusOK, home.StatusCode)
	assert.Empty(t, home.Header.Get("Refresh"))

	for path, want := range map[string]string{
		"/apps/application_1_0001/state":    `{"state": "RUNNING"}`,
		"/apps/application_1_0004/state":    `{"state": "KILLED"}`,
		"/apps/application_1_0001/queue":    `{"queue": "root.lab.ml"}`,
		"/apps/application_1_0001/priority": `{"priority": 0}`,
		"/appstatistics?states=running,accepted,new": `{"appStatInfo": {"statItem": [
			{"state": "NEW", "type": "*", "count": 0}, {"state": "ACCEPTED", "type": "*", "count": 1}, {"state": "RUNNING", "type": "*", "count": 2}]}}`,
		"/appstatistics?states=killed&applicationTypes=Heddle": `{"appStatInfo": {"statItem": [{"state": "KILLED", "type": "heddle", "count": 1}]}}`,
		"/appstatistics?states=killed&applicationTypes=spark":  `{"appStatInfo": {"statItem": [{"state": "KILLED", "type": "spark", "count": 0}]}}`,
	} {
		assert.JSONEq(t, want, c.get(resourceManager+path), path)
	}
	assert.Len(t, pick(t, c.get(resourceManager+"/appstatistics"), "appStatInfo", "statItem"), 8)
	assert.Contains(t, c.get(resourceManager+"/apps/application_1_0001/state", "Accept", "application/xml"), "<appstate><state>RUNNING</state></appstate>")

	ml := []any{"scheduler", "schedulerInfo", "queues", "queue", 1, "queues", "queue", 0}
	has(t, pick(t, c.get(resourceManager+"/scheduler"), append(ml, "capacities", "queueCapacitiesByPartition", 0)...), map[string]any{
		"partitionName": "", "capacity": 50.0, "absoluteCapacity": 25.0, "absoluteUsedCapacity": 62.5, "maxAMLimitPercentage": 50.0,
	})
}

func TestPoolsArePartitionsAndGPUsHaveYARNsName(t *testing.T) {
	c := serve(t, views.Options{}, "{max: 50%, queues: [{name: a, pools: {fast: {guarantee: 25%}}}]}")
	agent := clustertest.Agent(c.server.Addr())
	for i := range agent.Nodes {
		agent.Nodes[i].Pool, agent.Nodes[i].Resources = "fast", resource.Of(map[string]int64{"cpu": 4000, "gpu": 4000})
	}
	clustertest.Join(t, agent)
	queues := c.get(resourceManager + "/scheduler")
	has(t, pick(t, queues, "scheduler", "schedulerInfo"), map[string]any{"capacity": 100.0, "maxCapacity": 50.0})
	partitions := pick(t, queues, "scheduler", "schedulerInfo", "queues", "queue", 0, "capacities", "queueCapacitiesByPartition").([]any)
	require.Len(t, partitions, 2)
	has(t, partitions[0], map[string]any{"partitionName": "", "absoluteCapacity": 0.0})
	has(t, partitions[1], map[string]any{"partitionName": "fast", "absoluteCapacity": 25.0, "maxCapacity": 100.0, "absoluteMaxCapacity": 50.0})
	has(t, pick(t, c.get(resourceManager+"/nodes"), "nodes", "node", 0, "totalResource", "resourceInformations", "resourceInformation", 2),
		map[string]any{"name": "yarn.io/gpu", "value": 4.0})
}

func TestAStandbySendsYARNsClientsToTheLeader(t *testing.T) {
	var options views.Options
	options.Election.Etcd.Endpoints = []string{etcdtest.Start(t).URL}
	leader := serve(t, options, twoTeams)

	options.Listen, options.HTTP, options.Log = "127.0.0.1:0", "127.0.0.1:0", slog.New(slog.DiscardHandler)
	server, err := views.New(options)
	require.NoError(t, err)
	ctx, stop := context.WithCancel(context.Background())
	result := make(chan error, 1)
	go func() { result <- server.Run(ctx) }()
	t.Cleanup(func() {
		stop()
		assert.NoError(t, <-result)
	})
	standby := &cluster{t: t, url: "http://" + server.HTTPAddr(), http: &http.Client{Timeout: patience, CheckRedirect: stayPut}}
	standby.eventually(func(t *assert.CollectT) { assert.NotEmpty(t, server.LeaderURL()) })

	for _, path := range []string{"/cluster", resourceManager + "/apps?states=NEW&user=a%20b", resourceManager + "/nodes/a%2Fb"} {
		response := standby.open("GET", path, "")
		assert.Equal(t, http.StatusTemporaryRedirect, response.StatusCode, path)
		assert.Equal(t, leader.url+path, response.Header.Get("Location"))
	}
	assert.Equal(t, "STANDBY", pick(t, standby.get(resourceManager+"/info"), "clusterInfo", "haState"))
	_, refusal := standby.call("GET", "/v1/cluster", "")
	assert.Equal(t, "this scheduler is not the leader; the leader is "+leader.server.Addr(), pick(t, refusal, "message"))
	assert.Empty(t, leader.server.LeaderURL())
}
