package client_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

// Submit an application and wait for its end.
func Example() {
	ctx := context.Background()
	c, err := client.New(client.Options{})
	check(err)
	defer func() { check(c.Close()) }()

	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{
		Name: "etl",
		Requests: []*heddlev1.Request{{
			Count:     10,
			Resources: map[string]string{"cpu": "1", "memory": "2Gi"},
			Fake:      &heddlev1.FakeContainer{Duration: durationpb.New(10 * time.Millisecond)},
		}},
	})
	check(err)
	final, err := app.Wait(ctx)
	check(err)
	fmt.Println(final.GetFinished(), "tasks finished")
	// Output: 10 tasks finished
}

func ExampleClient_Queues() {
	ctx := context.Background()
	c, err := client.New(client.Options{})
	check(err)
	defer func() { check(c.Close()) }()

	for queue, err := range c.Queues(ctx, nil) {
		check(err)
		fmt.Println(queue.GetPath())
	}
	// Output:
	// root
	// root.default
}

func ExampleApp_Explain() {
	ctx := context.Background()
	c, err := client.New(client.Options{})
	check(err)
	defer func() { check(c.Close()) }()

	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{
		Requests: []*heddlev1.Request{{Count: 1, Resources: map[string]string{"gpu": "8"}}},
	})
	check(err)
	explanation, err := app.Explain(ctx)
	check(err)
	fmt.Println(heddlev1.Word(explanation.GetWaits()[0].GetCause()))

	_, err = app.Kill(ctx, "no node has 8 GPUs")
	check(err)
	_, err = app.Wait(ctx)
	fmt.Println(errors.Is(err, client.ErrKilled))
	// Output:
	// no-matching-node
	// true
}

// A framework that keeps two workers busy until five tasks have finished.
func ExampleFramework() {
	ctx := context.Background()
	c, err := client.New(client.Options{})
	check(err)
	defer func() { check(c.Close()) }()

	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{Name: "crawler", Open: true})
	check(err)
	f, err := app.Framework(ctx)
	check(err)
	for update, err := range f.Updates(ctx) {
		check(err)
		left := 5 - update.Application.GetFinished()
		if left == 0 {
			break
		}
		check(f.Ask(ctx, &heddlev1.Request{
			Count:     min(2, left),
			Resources: map[string]string{"cpu": "1"},
			Fake:      &heddlev1.FakeContainer{Duration: durationpb.New(time.Millisecond)},
		}))
	}
	final, err := f.Finish(ctx, "")
	check(err)
	fmt.Println(final.GetFinished(), "tasks finished")
	// Output: 5 tasks finished
}
