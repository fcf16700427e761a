package wide

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/heddle-sched/heddle/integration/bench/internal/live"
	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/sleep"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const (
	// churnApps is also how many of their tasks run at once, each for about a second.
	churnApps = 1000
	// writeEvery is the pause between the writes that show whether the writer is held up.
	writeEvery = 5 * time.Millisecond
	// churnKind is a resource of which the cluster has only enough for that. See busy.
	churnKind = "churn"
)

// busyCluster runs tenants, while other tasks end and start all the time.
type busyCluster struct {
	*live.Cluster
	churn []model.AppSpec
	asker *live.Asker
	asked int
}

// busy makes its churn without a client: the first nodes each have one unit of a
// resource that every churning task needs, so each exit lets one more start.
func (l Lab) busy(ctx context.Context) (_ *busyCluster, err error) {
	w, b := *l.Tenants, &busyCluster{}
	w.Nodes = slices.Clone(w.Nodes)
	unit := resource.Amount{Name: churnKind, Value: resource.PerWhole(churnKind)}
	for i := range churnApps / l.Over {
		w.Nodes[i].Resources = append(resource.List{unit}, w.Nodes[i].Resources...)
		// Lengths from half a second to one and a half keep the exits from coming in waves.
		length := 500*time.Millisecond + time.Second*time.Duration(i*l.Over)/churnApps
		payload, err := proto.Marshal(&heddlev1.FakeContainer{Duration: durationpb.New(length)})
		if err != nil {
			return nil, err
		}
		app := w.Timed[i*len(w.Timed)*l.Over/churnApps]
		app.Name = fmt.Sprint("churn-", i)
		app.Requests = []model.Request{{Count: 10_000, Resources: resource.List{unit}, Payload: payload}}
		b.churn = append(b.churn, app)
	}
	if b.Cluster, _, err = l.filled(ctx, &w); err != nil {
		return nil, err
	}
	asker := w.Asker()
	asker.Requests[0].Resources = resource.List{{Name: "cpu", Value: 1}}
	if b.asker, err = b.NewAsker(ctx, asker); err == nil {
		err = b.SubmitAll(ctx, b.churn...)
	}
	if err == nil {
		err = sleep.For(ctx, l.Window)
	}
	if err != nil {
		b.Stop()
		return nil, err
	}
	return b, nil
}

// writerHeader names the cells that observe returns.
var writerHeader = []string{"WRITE P50", "P99", "MAX", "STARTS/S", "CPU"}

// observe makes durable writes one after another while during runs, and returns
// how long they took, the rate of starts and the scheduler's use of the processor.
func (b *busyCluster) observe(ctx context.Context, during func() error) ([]string, error) {
	before, err := b.Tally(0)
	if err != nil {
		return nil, err
	}
	var (
		writes []time.Duration
		group  errgroup.Group
	)
	writing, stop := context.WithCancel(ctx)
	group.Go(func() error {
		for ; writing.Err() == nil; time.Sleep(writeEvery) {
			b.asked++
			began := time.Now()
			if err := b.asker.Ask(ctx, b.asked); err != nil {
				return err
			}
			writes = append(writes, time.Since(began))
		}
		return nil
	})
	began := time.Now()
	cores, err := load(b.Cluster, during)
	stop()
	if err := errors.Join(err, group.Wait()); err != nil {
		return nil, err
	}
	after, err := b.Tally(0)
	// Each write starts a container too, unless the scheduler is too far behind.
	rate := float64(max(after.Started-before.Started-len(writes), 0)) / time.Since(began).Seconds()
	return []string{millis(writes, 50), millis(writes, 99), millis(writes, 100), trial.Number(rate), percent(cores)}, err
}
