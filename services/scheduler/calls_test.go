package scheduler_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler"
)

func errorOf[R any](_ R, err error) error { return err }

func TestRefusalsHaveTheirCodeAndCause(t *testing.T) {
	c := start(t, configured(t, "queues: [{name: default}, {name: shut, stopped: true}]"))
	c.submit("etl", "", 1)
	submit := func(spec string) error {
		return errorOf(try(c, c.SubmitApplication, `application {%s requests {count: 1 %s}}`, spec, oneCPU))
	}
	requireCode(t, codes.AlreadyExists, submit(`name: "etl"`), "etl")
	requireCode(t, codes.FailedPrecondition, submit(`queue: "root.shut"`), "root.shut")
	requireCode(t, codes.InvalidArgument, submit(`name: "a\nb"`), "application.name: has a control character")
	requireCode(t, codes.InvalidArgument, submit(`master {resources {key: "memory" value: "4GB"}}`), `application.master.resources: memory: "4GB"`)
	requireCode(t, codes.NotFound, errorOf(try(c, c.Explain, `name: "etk"`)), "etl")
	requireCode(t, codes.NotFound, errorOf(try(c, c.KillApplication, `name: "etl" id: "a9-9"`)), "a9-9")
	requireCode(t, codes.InvalidArgument, errorOf(try(c, c.KillApplication, ``)), "name or id")
	requireCode(t, codes.InvalidArgument, errorOf(try(c, c.Allocate, `name: "etl" release: "7"`)), "not a container id")
	requireCode(t, codes.NotFound, errorOf(try(c, c.GetContainer, `id: "c9-9"`)), "c9-9")
	requireCode(t, codes.NotFound, errorOf(try(c, c.GetQueue, `path: "root.none"`)), "root.none")
	requireCode(t, codes.NotFound, errorOf(try(c, c.ListApplications, `queue: "root.shot"`)), "did you mean root.shut")
	requireCode(t, codes.NotFound, errorOf(try(c, c.ListContainers, `queue: "root.shot"`)), "did you mean root.shut")
	requireCode(t, codes.NotFound, errorOf(try(c, c.ListQueues, `queue: "root.shot"`)), "did you mean root.shut")
	require.Empty(t, call(c, c.ListApplications, `queue: "root.shut"`).GetApplications())
	requireCode(t, codes.NotFound, errorOf(try(c, c.DrainNode, `name: "none"`)), "none")
	requireCode(t, codes.InvalidArgument, errorOf(try(c, c.ListApplications, `page_token: "?"`)), "page_token")
	requireCode(t, codes.InvalidArgument, errorOf(try(c, c.ApplyConfig, `yaml: "queues:\n  - nme: a"`)), ":2:")
	requireCode(t, codes.FailedPrecondition, errorOf(try(c, c.ApplyConfig, `yaml: "queues: [{name: a}]"`)), "root.default")
	requireCode(t, codes.ResourceExhausted, errorOf(try(c, c.ApplyConfig, `yaml: %q`, strings.Repeat("#", 8<<20))), "larger than max")
	require.EqualValues(t, 1, call(c, c.ListApplications, ``).GetTotal())
}

func TestDryRunsChangeNothing(t *testing.T) {
	c := start(t, configured(t, twoQueues))
	a := c.join("x", 1, nodes(4, "n"))
	c.submit("borrower", "root.a", 3)
	a.launched(3)
	cursor := call(c, c.ListEvents, ``).GetCursor()

	submission := call(c, c.SubmitApplication, `dry_run: true application {queue: "root.b" requests {count: 2 %s}}`, oneCPU)
	require.Equal(t, "root.b", submission.GetApplication().GetQueue())
	forecast := submission.GetForecast()
	require.Equal(t, []int32{1, 1, 1}, []int32{forecast.GetStartCount(), forecast.GetLaterCount(), forecast.GetVictimCount()})
	require.NotEmpty(t, call(c, c.ApplyConfig, `dry_run: true yaml: "queues: [{name: a, max: 25%%}]"`).GetForecast().GetNotes())
	require.EqualValues(t, 2, call(c, c.Preempt, `dry_run: true queue: "root.a" count: 2`).GetVictimCount())

	require.Equal(t, cursor, call(c, c.ListEvents, ``).GetCursor())
	require.EqualValues(t, 1, call(c, c.ListApplications, ``).GetTotal())
}

func TestAnOperatorPreemptsAndDrains(t *testing.T) {
	c := start(t, configured(t, twoQueues))
	a := c.join("x", 1, nodes(2, "n"))
	c.submit("etl", "root.a", 2)
	a.launched(2)

	victims := call(c, c.Preempt, `application: "etl" count: 1`).GetVictims()
	require.Len(t, a.signal().GetPreempt().GetIds(), 1)
	require.NotNil(t, call(c, c.GetContainer, `id: %q`, victims[0].GetId()).GetContainer().GetWarning())

	require.True(t, call(c, c.DrainNode, `name: "n" evict: true`).GetNode().GetDraining())
	require.Len(t, call(c, c.ListContainers, `states: CONTAINER_STATE_WARNED`).GetContainers(), 2)
	require.Len(t, call(c, c.ListEvents, `filter {types: EVENT_TYPE_PREEMPT}`).GetEvents(), 2)
	require.False(t, call(c, c.UndrainNode, `name: "n"`).GetNode().GetDraining())
}

// pages follows a list to its end, two items at a time.
func pages(list func(paging string) (names []string, next string)) (all []string) {
	for token, first := "", true; first || token != ""; first = false {
		var names []string
		names, token = list(fmt.Sprintf(`page_size: 2 page_token: %q `, token))
		all = append(all, names...)
	}
	return all
}

func each[M any](messages []M, get func(M) string) (texts []string) {
	for _, m := range messages {
		texts = append(texts, get(m))
	}
	return texts
}

func TestListsArePagedAndFiltered(t *testing.T) {
	c := start(t, configured(t, "queues: [{name: z}, {name: a-b}, {name: a, template: {}}]"))
	a := c.join("x", 1, nodes(1, "n3", "n1", "N2", "m")+`nodes {name: "g" pool: "gpu" labels {key: "zone" value: "a"} resources {key: "gpu" value: 1000}}`)
	names := []string{"one", "Two", "three", "four", "twenty"}
	for i, name := range names {
		c.submit(name, []string{"root.a.x", "root.a-b"}[i%2], 1)
	}
	a.launched(4)

	apps := func(filter string) []string {
		return pages(func(paging string) ([]string, string) {
			page := call(c, c.ListApplications, "%s", paging+filter)
			return each(page.GetApplications(), (*heddlev1.Application).GetName), page.GetNextPageToken()
		})
	}
	require.Equal(t, names, apps(``))
	require.Equal(t, []string{"one", "three", "twenty"}, apps(`queue: "root.a"`))
	require.Equal(t, []string{"Two", "twenty"}, apps(`search: "tW"`))
	require.Equal(t, []string{"twenty"}, apps(`states: APPLICATION_STATE_WAITING`))
	require.Empty(t, apps(`user: "ann"`))
	slices.Reverse(names)
	require.Equal(t, names, apps(`newest_first: true`))
	require.EqualValues(t, 5, call(c, c.ListApplications, `page_size: 1`).GetTotal())

	nodeNames := func(filter string) []string {
		return pages(func(paging string) ([]string, string) {
			page := call(c, c.ListNodes, "%s", paging+filter)
			return each(page.GetNodes(), (*heddlev1.Node).GetName), page.GetNextPageToken()
		})
	}
	require.Equal(t, []string{"N2", "g", "m", "n1", "n3"}, nodeNames(``))
	require.Equal(t, []string{"N2", "n1", "n3"}, nodeNames(`search: "n" pool: "default"`))
	require.Equal(t, []string{"g"}, nodeNames(`labels {key: "zone" value: "a"}`))

	require.Equal(t, []string{"root", "root.a", "root.a.x", "root.a-b", "root.z"}, pages(func(paging string) ([]string, string) {
		page := call(c, c.ListQueues, "%s", paging)
		return each(page.GetQueues(), (*heddlev1.Queue).GetPath), page.GetNextPageToken()
	}))
	require.Equal(t, []string{"one", "Two", "three", "four"}, pages(func(paging string) ([]string, string) {
		page := call(c, c.ListContainers, "%s", paging)
		return each(page.GetContainers(), (*heddlev1.Container).GetApplication), page.GetNextPageToken()
	}))
}

func TestAPageOfLargeItemsFitsAClientsDefaultLimit(t *testing.T) {
	c := start(t, scheduler.Options{})
	labels := map[string]string{}
	for i := range 64 {
		labels[fmt.Sprint(i)] = strings.Repeat("v", 253)
	}
	inventory := &heddlev1.Inventory{End: true}
	for i := range 300 {
		inventory.Nodes = append(inventory.Nodes, &heddlev1.NodeSpec{Name: fmt.Sprint(i), Labels: labels, Resources: map[string]int64{"cpu": 1000}})
	}
	a := c.greet("x", 1)
	require.NoError(t, a.Send(&heddlev1.ConnectRequest{Message: &heddlev1.ConnectRequest_Inventory{Inventory: inventory}}))
	a.receive()

	first := call(c, c.ListNodes, ``)
	second := call(c, c.ListNodes, `page_token: %q`, first.GetNextPageToken())
	require.Len(t, append(first.GetNodes(), second.GetNodes()...), 300)
}
