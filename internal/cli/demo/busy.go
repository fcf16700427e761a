package demo

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/heddle-sched/heddle/client"
)

const (
	arrivalInterval = 2 * time.Second
	// maxBacklog bounds the containers that wait in one queue, however long the demo is left up.
	maxBacklog = 24
)

var (
	cpuTask = map[string]string{"cpu": "4", "memory": "8Gi"}

	// Production's work comes seldom, so research borrows in between and is preempted.
	habits = []struct {
		name, queue, user string
		resources         map[string]string
		chance            float64
	}{
		{"sweep", research, "ada", gpuTask, 0.3},
		{"finetune", research, "cho", gpuTask, 0.15},
		{"serving", prod, "ben", gpuTask, 0.08},
		{"report", prod, "dev", cpuTask, 0.08},
	}
)

// keepBusy submits work until the context ends.
func keepBusy(ctx context.Context, c *client.Client) error {
	for round := 1; ; round++ {
		for _, h := range habits {
			if rand.Float64() >= h.chance {
				continue
			}
			queue, err := c.Queue(ctx, h.queue)
			if err == nil && queue.Pending < maxBacklog {
				j := job{
					name: fmt.Sprint(h.name, "-", round), queue: h.queue, user: h.user,
					tasks: 2 + rand.Int32N(7), resources: h.resources, duration: 10*time.Second + rand.N(20*time.Second),
				}
				_, err = c.Submit(ctx, j.spec())
			}
			// A visitor may have stopped or removed the queue, or taken the name.
			if errors.Is(err, client.ErrUnavailable) {
				return err
			}
		}
		select {
		case <-time.After(arrivalInterval):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
