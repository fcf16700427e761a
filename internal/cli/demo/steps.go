package demo

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// A job is an application of one request.
type job struct {
	name, queue, user string
	tasks             int32
	resources         map[string]string
	gang              bool
	limit, duration   time.Duration
}

func (j job) spec() *heddlev1.ApplicationSpec {
	request := &heddlev1.Request{
		Count: j.tasks, Resources: j.resources, Gang: j.gang,
		Fake: &heddlev1.FakeContainer{Duration: durationpb.New(cmp.Or(j.duration, storyTask))},
	}
	if j.limit > 0 {
		request.TimeLimit = durationpb.New(j.limit)
	}
	return &heddlev1.ApplicationSpec{Name: j.name, Queue: j.queue, User: j.user, Requests: []*heddlev1.Request{request}}
}

func (j job) String() string {
	text := fmt.Sprintf("%s of %s", plural.Of(j.tasks, "task"), report.Quantities(j.resources))
	if j.gang {
		text += ", as a gang"
	}
	if j.limit > 0 {
		text += ", for at most " + plural.Of(int(j.limit.Minutes()), "minute")
	}
	return text
}

// A step is something that a tenant does, or that the story waits for.
type step func(context.Context, *client.Client, *narrator) error

func submit(j job) step {
	return func(ctx context.Context, c *client.Client, n *narrator) error {
		n.say("%s submits %s to %s: %s", j.user, j.name, j.queue, j)
		_, err := c.Submit(ctx, j.spec())
		return err
	}
}

func stop(user, app string) step {
	return func(ctx context.Context, c *client.Client, n *narrator) error {
		n.say("%s stops %s", user, app)
		if _, err := c.App(app).Kill(ctx, "stopped by "+user); err != nil {
			return err
		}
		return await(app, 0)(ctx, c, n)
	}
}

func await(app string, running int) step {
	return func(_ context.Context, _ *client.Client, n *narrator) error {
		if err := n.narrateUntil(func() bool { return n.running[app] == running }); err != nil {
			return fmt.Errorf("waiting for %s to have %s: %w", app, plural.Of(running, "container"), err)
		}
		return nil
	}
}

// waitOutDelay lets what has been submitted wait long enough to have room reserved.
func waitOutDelay(context.Context, *client.Client, *narrator) error {
	time.Sleep(delay)
	return nil
}

func explain(app string) step {
	return func(ctx context.Context, c *client.Client, n *narrator) error {
		explanation, err := c.App(app).Explain(ctx)
		if err != nil {
			return fmt.Errorf("explaining %s: %w", app, err)
		}
		n.say("heddle explain %s", app)
		for _, line := range explanation.Lines {
			terminal.Say(n.out, "%10s%s", "", line)
		}
		return nil
	}
}
