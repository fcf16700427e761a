package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/report"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	queues = `
preemption: {delay: %s, grace: 2s, scope: guarantee, withinQueues: false}
queues:
  - {name: prod, guarantee: 50%%}
  - {name: research, guarantee: 50%%}
`
	prod, research = "root.prod", "root.research"
	nodeResources  = "cpu=16,memory=64Gi,gpu=4"

	delay        = time.Second
	storyTimeout = 25 * time.Second
	// storyTask outlasts the story, and then makes way for the work of --keep.
	storyTask = 40 * time.Second
)

var (
	agents  = []string{"node-a", "node-b", "node-c"}
	gpuTask = gpus("1")
)

func gpus(amount string) map[string]string {
	return map[string]string{"cpu": "2", "memory": "8Gi", "gpu": amount}
}

// A chapter is a heading, and the steps that bear it out.
type chapter struct {
	title string
	steps []step
}

// No task ends by itself during the story, so a busy machine tells the same one.
var chapters = []chapter{
	{"Fairness comes by order: freed room goes to whoever has had least, not to whoever asked first.", []step{
		submit(job{name: "sweep", user: "ada", queue: research, tasks: 12, resources: gpuTask}),
		await("sweep", 12),
		submit(job{name: "search", user: "ada", queue: research, tasks: 12, resources: gpuTask}),
		submit(job{name: "tune", user: "cho", queue: research, tasks: 6, resources: gpuTask, limit: 30 * time.Minute}),
		stop("ada", "sweep"),
		await("tune", 6),
		await("search", 6),
	}},
	{"Room is reserved for a gang that does not fit. Only work that will have left in time may use it.", []step{
		stop("ada", "search"),
		submit(job{name: "train", user: "ada", queue: research, tasks: 3, resources: gpus("4"), gang: true, limit: time.Hour}),
		waitOutDelay,
		submit(job{name: "render", user: "ada", queue: research, tasks: 1, resources: gpuTask, limit: 4 * time.Hour}),
		submit(job{name: "probe", user: "ada", queue: research, tasks: 2, resources: gpuTask, limit: 5 * time.Minute}),
		await("probe", 2),
		explain("train"),
		explain("render"),
	}},
	{"A guarantee is taken back where the least work is lost, and a gang starts whole, two tasks to a GPU.", []step{
		stop("ada", "render"),
		submit(job{name: "serving", user: "ben", queue: prod, tasks: 12, resources: gpus("0.5"), gang: true}),
		await("serving", 12),
	}},
}

func tell(ctx context.Context, c *client.Client, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, storyTimeout)
	defer cancel()
	if err := c.ApplyConfig(ctx, fmt.Sprintf(queues, delay)); err != nil {
		return fmt.Errorf("configuring the queues: %w", err)
	}
	n := newNarrator(ctx, c, out)
	defer n.stop()

	n.heading("Two queues, prod and research, are each guaranteed half of the cluster. Only a guarantee may preempt.")
	if err := n.narrateUntil(func() bool { return len(n.nodes) == len(agents) }); err != nil {
		return fmt.Errorf("waiting for the agents: %w", err)
	}
	for _, ch := range chapters {
		n.heading(ch.title)
		for _, do := range ch.steps {
			if err := do(ctx, c, n); err != nil {
				return err
			}
		}
	}

	n.heading("Who holds what: heddle queues, heddle apps")
	return printHoldings(ctx, c, out)
}

func printHoldings(ctx context.Context, c *client.Client, out io.Writer) error {
	tree, err := client.Collect(c.Queues(ctx, nil))
	if err != nil {
		return err
	}
	apps, err := client.Collect(c.Applications(ctx, nil))
	if err != nil {
		return err
	}
	report.QueueTree(out, report.All(tree, report.QueueOf))
	fmt.Fprintln(out)
	live := slices.DeleteFunc(apps, func(a *heddlev1.Application) bool { return a.EndTime != nil })
	report.AppTable(out, report.All(live, report.AppOf))
	return nil
}
