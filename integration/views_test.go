package integration

import (
	"encoding/json"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/testkit/etcdtest"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	viewsQueues = `
preemption: {delay: 0s, grace: 0s}
queues:
  - {name: prod, guarantee: 50%}
  - {name: lab, guarantee: 50%, queues: [{name: ml}, {name: idle}]}
`
	viewsBorrower = `apps: [{name: train, queue: root.lab.ml, user: ada, master: {cpu: 1, memory: 1Gi},
  requests: [{count: 10, resources: {cpu: 1, memory: 1536Mi, gpu: 1}}]}]`
)

// holding is what one queue holds and waits for.
type holding struct {
	Running, Pending   int32
	Cores, Bytes, GPUs float64
}

func holdingOf(t *testing.T, running, pending int32, used map[string]string) holding {
	list, err := resource.ParseMap(used)
	require.NoError(t, err)
	whole := func(name string) float64 { return resource.Whole(name, list.Get(name)) }
	return holding{running, pending, whole("cpu"), whole("memory"), whole("gpu")}
}

func httpGet(t *testing.T, url, accept string, code int) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header.Set("Accept", accept)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer func() { assert.NoError(t, response.Body.Close()) }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, code, response.StatusCode, "%s", body)
	return body
}

func TestAStandbysViewsPointToTheLeader(t *testing.T) {
	t.Parallel()
	etcd := etcdtest.Start(t).URL
	leader := harness.Serve(t, "--etcd", etcd)
	awaitNodes(t, harness.Client(t, leader.Addr), 0)
	standby := harness.Serve(t, "--etcd", etcd)
	for _, path := range []string{"/", "/v1/cluster", "/v1/events/watch"} {
		harness.Eventually(t, func(check *assert.CollectT) {
			assert.Contains(check, string(httpGet(t, standby.URL+path, "", http.StatusServiceUnavailable)), "the leader is "+leader.Addr, path)
		})
	}
	assert.Contains(t, string(httpGet(t, standby.URL+"/ws/v1/cluster/apps", "", http.StatusOK)), `"apps"`, "YARN's clients are redirected")
	assert.Contains(t, string(httpGet(t, standby.URL+"/metrics", "", http.StatusOK)), "\nheddle_leader 0\n")
	assert.Contains(t, string(httpGet(t, standby.URL+"/ws/v1/cluster/info", "", http.StatusOK)), `"haState":"STANDBY"`)
}

func TestEveryViewGivesTheSumOfTheContainers(t *testing.T) {
	t.Parallel()
	s := harness.Serve(t, "--config", harness.File(t, "queues.yaml", viewsQueues))
	harness.Agent(t, s.Addr, "--nodes", "2", "--resources", "cpu=16,memory=64Gi,gpu=4")
	c := harness.Client(t, s.Addr)
	awaitNodes(t, c, 2)
	s.Must("submit", "-f", harness.File(t, "apps.yaml", viewsBorrower))
	awaitCounts(t, c, "train", counts{Running: 9, Pending: 2})
	s.Must("submit", "--name", "serve", "--queue", "root.prod", "--user", "ben", "--count", "3", "--resources", "cpu=2,memory=3Gi,gpu=1")
	awaitCounts(t, c, "serve", counts{Running: 3})
	awaitCounts(t, c, "train", counts{Running: 6, Pending: 5, Preempted: 3})

	want := map[string]holding{
		"root": {Pending: 5}, "root.prod": {}, "root.lab": {Pending: 5}, "root.lab.ml": {Pending: 5}, "root.lab.idle": {},
	}
	containers, err := client.Collect(c.Containers(t.Context(), nil))
	require.NoError(t, err)
	for _, container := range containers {
		own := holdingOf(t, 1, 0, container.Resources)
		for path, sum := range want {
			if strings.HasPrefix(container.Queue+".", path+".") {
				want[path] = holding{sum.Running + 1, sum.Pending, sum.Cores + own.Cores, sum.Bytes + own.Bytes, sum.GPUs + own.GPUs}
			}
		}
	}
	require.Equal(t, holding{9, 5, 12, 17.5 * (1 << 30), 8}, want["root"])

	fetch := func(path, accept string) []byte { return httpGet(t, s.URL+path, accept, http.StatusOK) }
	fromQueues := func(queues []report.Queue) map[string]holding {
		got := map[string]holding{}
		for _, q := range queues {
			got[q.Path] = holdingOf(t, q.Running, q.Pending, q.Used)
		}
		return got
	}

	queues, err := client.Collect(c.Queues(t.Context(), nil))
	require.NoError(t, err)
	assert.Equal(t, want, fromQueues(report.All(queues, report.QueueOf)), "gRPC")
	assert.Equal(t, want, fromQueues(printed[[]report.Queue](t, s, "queues", "queues")), "the CLI")

	var listed heddlev1.ListQueuesResponse
	require.NoError(t, protojson.Unmarshal(fetch("/v1/queues", ""), &listed))
	assert.Equal(t, want, fromQueues(report.All(listed.Queues, report.QueueOf)), "/v1/")

	assert.Equal(t, want, fromMetrics(t, string(fetch("/metrics", ""))), "the metrics")
	assert.Equal(t, want, fromPage(t, string(fetch("/", ""))), "the page")

	// YARN's queues have no count of pending containers: only its cluster has.
	var totals struct {
		ClusterMetrics struct{ ContainersAllocated, ContainersPending, AllocatedVirtualCores, AllocatedMB int32 }
	}
	require.NoError(t, json.Unmarshal(fetch("/ws/v1/cluster/metrics", ""), &totals))
	m := totals.ClusterMetrics
	assert.Equal(t, want["root"], holding{m.ContainersAllocated, m.ContainersPending, float64(m.AllocatedVirtualCores), float64(m.AllocatedMB) * (1 << 20), 8})
	for path, sum := range want {
		sum.Pending = 0
		want[path] = sum
	}
	var inJSON struct {
		Scheduler struct{ SchedulerInfo yarnQueue }
	}
	require.NoError(t, json.Unmarshal(fetch("/ws/v1/cluster/scheduler", "application/json"), &inJSON))
	assert.Equal(t, want, inJSON.Scheduler.SchedulerInfo.holdings(map[string]holding{}), "YARN's JSON")
	var inXML struct {
		Root yarnQueue `xml:"schedulerInfo"`
	}
	require.NoError(t, xml.Unmarshal(fetch("/ws/v1/cluster/scheduler", "application/xml"), &inXML))
	assert.Equal(t, want, inXML.Root.holdings(map[string]holding{}), "YARN's XML")
}

func fromMetrics(t *testing.T, text string) map[string]holding {
	value := func(format string, args ...any) float64 {
		_, rest, found := strings.Cut(text, fmt.Sprintf("\n"+format+" ", args...))
		require.True(t, found, append([]any{format}, args...)...)
		number, _, _ := strings.Cut(rest, "\n")
		parsed, err := strconv.ParseFloat(number, 64)
		require.NoError(t, err)
		return parsed
	}
	const containers, used = `heddle_queue_containers{queue=%q,state=%q}`, `heddle_queue_used{pool="default",queue=%q,resource=%q}`
	got := map[string]holding{}
	for _, match := range regexp.MustCompile(`heddle_queue_containers\{queue="([^"]+)"`).FindAllStringSubmatch(text, -1) {
		q := match[1]
		got[q] = holding{
			int32(value(containers, q, "running")), int32(value(containers, q, "pending")),
			value(used, q, "cpu"), value(used, q, "memory"), value(used, q, "gpu"),
		}
	}
	return got
}

// fromPage reads the text of the tree's rows: cpu, gpu, memory, running and pending.
func fromPage(t *testing.T, html string) map[string]holding {
	plain := strings.NewReplacer("\u00a0", "", "iB", "i")
	got := map[string]holding{}
	for _, row := range regexp.MustCompile(`(?s)<tr id="queue-([^"]+)".*?</tr>`).FindAllStringSubmatch(html, -1) {
		cells := regexp.MustCompile(`<data[^>]*>([^<]*)`).FindAllStringSubmatch(plain.Replace(row[0]), -1)
		require.GreaterOrEqual(t, len(cells), 5)
		var running, pending int32
		_, err := fmt.Sscan(cells[3][1]+" "+cells[4][1], &running, &pending)
		require.NoError(t, err)
		got[row[1]] = holdingOf(t, running, pending, map[string]string{"cpu": cells[0][1], "gpu": cells[1][1], "memory": cells[2][1]})
	}
	return got
}

type yarnQueue struct {
	QueuePath     string `xml:"queuePath"`
	NumContainers int32  `xml:"numContainers"`
	ResourcesUsed struct {
		Memory               float64 `xml:"memory"`
		VCores               float64 `xml:"vCores"`
		ResourceInformations struct {
			ResourceInformation []struct {
				Name  string  `xml:"name"`
				Value float64 `xml:"value"`
			} `xml:"resourceInformation"`
		} `xml:"resourceInformations"`
	} `xml:"resourcesUsed"`
	Queues struct {
		Queue []yarnQueue `xml:"queue"`
	} `xml:"queues"`
}

func (q yarnQueue) holdings(into map[string]holding) map[string]holding {
	own := holding{Running: q.NumContainers, Cores: q.ResourcesUsed.VCores, Bytes: q.ResourcesUsed.Memory * (1 << 20)}
	for _, r := range q.ResourcesUsed.ResourceInformations.ResourceInformation {
		if r.Name == "yarn.io/gpu" {
			own.GPUs = r.Value
		}
	}
	for _, child := range q.Queues.Queue {
		own.Running += child.holdings(into)[child.QueuePath].Running // only leaves count containers
	}
	into[q.QueuePath] = own
	return into
}
