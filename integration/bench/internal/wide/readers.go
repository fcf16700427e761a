package wide

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/sleep"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// call is something that a caller does again and again.
type call struct {
	name string
	do   func() error
}

// readers times each kind of read, and a reload, in a tight loop on a busy cluster, beside what it does to writes.
func (l Lab) readers(ctx context.Context) (Table, error) {
	b, err := l.busy(ctx)
	if err != nil {
		return nil, err
	}
	defer b.Stop()
	writer, err := b.observe(ctx, func() error { return sleep.For(ctx, l.Window) })
	if err != nil {
		return nil, err
	}
	table := Table{slices.Concat([]string{"ON A BUSY CLUSTER", "P50", "MAX"}, writerHeader), slices.Concat([]string{"nothing", "-", "-"}, writer)}

	// A caller of its own, so that a large reply does not hold up the writes' connection.
	c, err := client.New(client.Options{Addresses: []string{b.GRPC}})
	if err != nil {
		return nil, err
	}
	defer func() { _ = c.Close() }()
	for _, call := range slices.Concat(b.calls(ctx, c), b.pages(ctx), []call{l.reload(ctx, c)}) {
		var times []time.Duration
		writer, err := b.observe(ctx, func() error {
			for began := time.Now(); time.Since(began) < l.Window; {
				took, err := trial.Time(1, func(int) error { return call.do() })
				if err != nil {
					return fmt.Errorf("%s: %w", call.name, err)
				}
				times = append(times, took...)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		table = append(table, slices.Concat([]string{call.name, millis(times, 50), millis(times, 100)}, writer))
	}
	return table, nil
}

func (b *busyCluster) calls(ctx context.Context, c *client.Client) []call {
	api, waiting := c.API(), b.churn[len(b.churn)-1]
	another := wire.Spec(&waiting)
	another.Name = ""
	return []call{
		{"Explain", func() error { return failure(c.App(waiting.Name).Explain(ctx)) }},
		{"ListApplications", func() error { return failure(api.ListApplications(ctx, &heddlev1.ListApplicationsRequest{})) }},
		{"ListQueues", func() error { return failure(api.ListQueues(ctx, &heddlev1.ListQueuesRequest{})) }},
		{"ListNodes", func() error { return failure(api.ListNodes(ctx, &heddlev1.ListNodesRequest{})) }},
		{"ListContainers of a node", func() error {
			return failure(api.ListContainers(ctx, &heddlev1.ListContainersRequest{Node: "n-0"}))
		}},
		{"ListContainers, every page", func() error { return failure(client.Collect(c.Containers(ctx, nil))) }},
		{"a dry run of a submission", func() error { return failure(c.DrySubmit(ctx, another)) }},
	}
}

func failure[T any](_ T, err error) error { return err }

func (b *busyCluster) pages(ctx context.Context) (calls []call) {
	for _, path := range []string{"/metrics", "/", "/apps", "/nodes", "/v1/applications", "/ws/v1/cluster/apps", "/ws/v1/cluster/scheduler"} {
		calls = append(calls, call{"GET " + path, func() error { return get(ctx, b.URL+path) }})
	}
	return calls
}

func get(ctx context.Context, url string) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the status is %s", response.Status)
	}
	return failure(io.Copy(io.Discard, response.Body))
}

// reload changes a top queue's weight each time, so that no reload can be passed over.
func (l Lab) reload(ctx context.Context, c *client.Client) call {
	changed := *l.Tenants.Config
	changed.Root.Queues = slices.Clone(changed.Root.Queues)
	changed.Root.Queues[0] = new(*changed.Root.Queues[0])
	changed.Root.Queues[0].Weight++
	texts, turn := []string{string(config.Marshal(l.Tenants.Config)), string(config.Marshal(&changed))}, 0
	return call{"a configuration reload", func() error {
		turn++
		return c.ApplyConfig(ctx, texts[turn%2])
	}}
}
