package demo

import (
	"context"
	"fmt"
	"io"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	queues = `
preemption: {delay: 1s, grace: 2s}
queues:
  - {name: prod, guarantee: 50%}
  - {name: research, guarantee: 50%}
`
	nodeResources = "cpu=16,memory=64Gi,gpu=4"

	storyTimeout = 25 * time.Second
	// storyTask outlasts the story, and then makes way for the work of --keep.
	storyTask = 40 * time.Second
)

var (
	agents  = []string{"node-a", "node-b", "node-c"}
	gpuTask = map[string]string{"cpu": "2", "memory": "8Gi", "gpu": "1"}
)

// A chapter submits one application, and lasts until that many of its tasks run.
type chapter struct {
	title, app, queue, user string
	tasks                   int32
	until                   int
}

var chapters = []chapter{
	{"Research borrows the idle cluster.", "sweep", "root.research", "ada", 16, 12},
	{"Production claims its guarantee.", "serving", "root.prod", "ben", 6, 6},
	{"A second researcher claims a share of that queue.", "finetune", "root.research", "cho", 2, 2},
}

func tell(ctx context.Context, c *client.Client, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, storyTimeout)
	defer cancel()
	if err := c.ApplyConfig(ctx, queues); err != nil {
		return fmt.Errorf("configuring the queues: %w", err)
	}
	n := newNarrator(ctx, c, out)
	defer n.stop()

	n.heading("Two queues, prod and research, are each guaranteed half of the cluster.")
	if err := n.narrateUntil(func() bool { return len(n.nodes) == len(agents) }); err != nil {
		return fmt.Errorf("waiting for the agents: %w", err)
	}
	for _, ch := range chapters {
		n.heading(ch.title)
		n.say("%s submits %s to %s: %s of %s", ch.user, ch.app, ch.queue, plural.Of(ch.tasks, "task"), report.Quantities(gpuTask))
		if _, err := c.Submit(ctx, application(ch.app, ch.queue, ch.user, ch.tasks, gpuTask, storyTask)); err != nil {
			return err
		}
		if err := n.narrateUntil(func() bool { return n.running[ch.app] >= ch.until }); err != nil {
			return fmt.Errorf("waiting for %s to start: %w", ch.app, err)
		}
	}

	borrower := chapters[0].app
	n.heading("Every wait and every loss has a reason: heddle explain " + borrower)
	explanation, err := c.App(borrower).Explain(ctx)
	if err != nil {
		return err
	}
	report.Explain(out, report.ExplanationOf(explanation))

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
	report.AppTable(out, report.All(apps, report.AppOf))
	return nil
}

func application(name, queue, user string, tasks int32, resources map[string]string, duration time.Duration) *heddlev1.ApplicationSpec {
	return &heddlev1.ApplicationSpec{
		Name: name, Queue: queue, User: user,
		Requests: []*heddlev1.Request{{
			Count: tasks, Resources: resources, Fake: &heddlev1.FakeContainer{Duration: durationpb.New(duration)},
		}},
	}
}
