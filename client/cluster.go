package client

import (
	"context"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Cluster sums up the cluster.
func (c *Client) Cluster(ctx context.Context) (*heddlev1.Cluster, error) {
	reply, err := c.api.GetCluster(ctx, &heddlev1.GetClusterRequest{})
	return reply.GetCluster(), err
}

// Queue returns the queue with the path, such as "root.ml".
func (c *Client) Queue(ctx context.Context, path string) (*heddlev1.Queue, error) {
	reply, err := c.api.GetQueue(ctx, &heddlev1.GetQueueRequest{Path: path})
	return reply.GetQueue(), err
}

// Node returns one node.
func (c *Client) Node(ctx context.Context, name string) (*heddlev1.Node, error) {
	reply, err := c.api.GetNode(ctx, &heddlev1.GetNodeRequest{Name: name})
	return reply.GetNode(), err
}

// Container returns a container that has not ended.
func (c *Client) Container(ctx context.Context, id string) (*heddlev1.Container, error) {
	reply, err := c.api.GetContainer(ctx, &heddlev1.GetContainerRequest{Id: id})
	return reply.GetContainer(), err
}

// Events returns the latest events, oldest first, and a cursor that WatchEvents
// continues from. A nil filter allows all, and a limit of zero is the scheduler's default.
func (c *Client) Events(ctx context.Context, filter *heddlev1.EventFilter, limit int32) (*heddlev1.ListEventsResponse, error) {
	return c.api.ListEvents(ctx, &heddlev1.ListEventsRequest{Filter: filter, Limit: limit})
}

// Preempt warns the containers that the request chooses. A repeat would take
// more, so a call that was cut off is not repeated: it fails with ErrUnavailable.
func (c *Client) Preempt(ctx context.Context, request *heddlev1.PreemptRequest) (*heddlev1.PreemptResponse, error) {
	return c.api.Preempt(ctx, request)
}

// Drain stops placing on a node and, with evict, warns its containers.
func (c *Client) Drain(ctx context.Context, node string, evict bool) (*heddlev1.DrainNodeResponse, error) {
	return c.api.DrainNode(ctx, &heddlev1.DrainNodeRequest{Name: node, Evict: evict})
}

// Undrain returns a drained node to the cluster.
func (c *Client) Undrain(ctx context.Context, node string) (*heddlev1.Node, error) {
	reply, err := c.api.UndrainNode(ctx, &heddlev1.UndrainNodeRequest{Name: node})
	return reply.GetNode(), err
}

// Config returns the configuration in force, as YAML.
func (c *Client) Config(ctx context.Context) (string, error) {
	yaml, _, err := c.VersionedConfig(ctx)
	return yaml, err
}

// VersionedConfig is Config with the version that ReplaceConfig takes.
func (c *Client) VersionedConfig(ctx context.Context) (yaml, version string, err error) {
	reply, err := c.api.GetConfig(ctx, &heddlev1.GetConfigRequest{})
	return reply.GetYaml(), reply.GetVersion(), err
}

// ReplaceConfig is ApplyConfig that fails with ErrConflict if the configuration
// has changed from the given version. It returns the new version.
func (c *Client) ReplaceConfig(ctx context.Context, version, yaml string) (string, error) {
	reply, err := c.api.ApplyConfig(ctx, &heddlev1.ApplyConfigRequest{Yaml: yaml, ReplacesVersion: version})
	return reply.GetVersion(), err
}

// ApplyConfig replaces the configuration, or refuses it whole.
func (c *Client) ApplyConfig(ctx context.Context, yaml string) error {
	_, err := c.api.ApplyConfig(ctx, &heddlev1.ApplyConfigRequest{Yaml: yaml})
	return err
}

// DryApplyConfig changes nothing. It says what the configuration would do to running work.
func (c *Client) DryApplyConfig(ctx context.Context, yaml string) (*heddlev1.Forecast, error) {
	reply, err := c.api.ApplyConfig(ctx, &heddlev1.ApplyConfigRequest{Yaml: yaml, DryRun: true})
	return reply.GetForecast(), err
}
