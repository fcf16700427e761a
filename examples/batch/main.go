// Batch submits an application, shows its progress and waits for its end.
// It finds the scheduler through HEDDLE_SCHEDULER, or else on this machine.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/client"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out io.Writer) error {
	c, err := client.New(client.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = c.Close() }()

	app, err := c.Submit(ctx, &heddlev1.ApplicationSpec{
		Name: "etl",
		Requests: []*heddlev1.Request{{
			Count:     20,
			Resources: map[string]string{"cpu": "1", "memory": "2Gi"},
			Fake:      &heddlev1.FakeContainer{Duration: durationpb.New(100 * time.Millisecond)},
		}},
	})
	if err != nil {
		return err
	}

	var last *heddlev1.Application
	for status, err := range app.Progress(ctx) {
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s: %d pending, %d running, %d finished\n",
			heddlev1.Word(status.GetState()), status.GetPending(), status.GetRunning(), status.GetFinished())
		last = status
	}
	return client.Result(last)
}
