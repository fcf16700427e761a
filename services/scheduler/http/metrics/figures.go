package metrics

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

// MaxQueueSeries bounds the series with a queue label in one scrape.
const MaxQueueSeries = 30_000

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("heddle_"+name, help, labels, nil)
}

func describeAmount(name, help string) *prometheus.Desc {
	return describe(name, help+", in cores, devices or bytes.", "queue", "pool", "resource")
}

var (
	leader     = describe("leader", "1 on the leader, 0 on a standby.")
	epoch      = describe("epoch", "Rises with each restart and each new leader.")
	recovering = describe("recovering", "1 while nothing is placed because nodes have yet to report.")
	nodes      = describe("nodes", "Nodes.", "state")
	draining   = describe("draining_nodes", "Nodes, in any state, that are drained or draining.")
	plans      = describe("plans", "Preemptions in progress.")
	holds      = describe("holds", "Requests that have room reserved without a preemption.")
	submitted  = describe("applications_submitted_total", "Applications that this leader has accepted.")
	ended      = describe("applications_ended_total", "Applications that have ended under this leader.", "state")
	capacity   = describe("pool_capacity", "What a pool's nodes offer, in cores, devices or bytes.", "pool", "resource")
	omitted    = describe("queues_omitted", "Queues left out of this scrape to bound its series.")

	queueApps       = describe("queue_applications", "Applications in a queue and below it.", "queue", "state")
	queueContainers = describe("queue_containers", "Containers in a queue and below it.", "queue", "state")
	queueWait       = describe("queue_wait_seconds", "How long the requests of a leaf's placed containers had waited.", "queue")
	queuePreempted  = describe("queue_preempted_containers_total", "A leaf's containers that were lost to preemption.", "queue")
	queueLost       = describe("queue_work_lost_seconds_total", "How long a leaf's preempted containers had run.", "queue")

	queueUse        = describe("queue_remembered_use_seconds", "What a queue has held, in seconds of the whole pool. It fades.", "queue", "pool")
	queueCredit     = describe("queue_credit_seconds", "What a queue was entitled to and did not hold, in seconds of the whole pool.", "queue", "pool")
	userUse         = describe("queue_user_remembered_use_max_seconds", "The most remembered use of any of a leaf's users.", "queue", "pool")
	userMostCredit  = describe("queue_user_credit_max_seconds", "The most credit of any of a leaf's users.", "queue", "pool")
	userLeastCredit = describe("queue_user_credit_min_seconds", "The least credit of any of a leaf's users.", "queue", "pool")

	queueAmounts = []struct {
		*prometheus.Desc
		of       func(*heddlev1.QueuePool) map[string]string
		leafOnly bool
	}{
		{describeAmount("queue_used", "What a queue holds"), (*heddlev1.QueuePool).GetUsed, false},
		{describeAmount("queue_pending", "What a queue's waiting containers would take"), (*heddlev1.QueuePool).GetAsked, false},
		{describeAmount("queue_guarantee", "A queue's guarantee"), (*heddlev1.QueuePool).GetGuarantee, false},
		{describeAmount("queue_entitlement", "A queue's entitlement"), (*heddlev1.QueuePool).GetEntitlement, false},
		{describeAmount("queue_max", "A queue's max"), (*heddlev1.QueuePool).GetMax, false},
		{describeAmount("queue_master_used", "What a leaf's masters hold"), (*heddlev1.QueuePool).GetMasterUsed, true},
		{describeAmount("queue_master_limit", "What a leaf's masters may hold"), (*heddlev1.QueuePool).GetMasterLimit, true},
	}
)

// figures are one scrape's samples, as a collector.
type figures []prometheus.Metric

func (figures) Describe(chan<- *prometheus.Desc) {}

func (f figures) Collect(out chan<- prometheus.Metric) {
	for _, metric := range f {
		out <- metric
	}
}

func (f *figures) add(kind prometheus.ValueType, desc *prometheus.Desc, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	*f = append(*f, metric)
}

func (f *figures) gauge(desc *prometheus.Desc, value float64, labels ...string) {
	f.add(prometheus.GaugeValue, desc, value, labels...)
}

func (f *figures) counter(desc *prometheus.Desc, value float64, labels ...string) {
	f.add(prometheus.CounterValue, desc, value, labels...)
}

func (m *Metrics) read(ctx context.Context, api heddlev1.SchedulerServiceClient) (f figures, err error) {
	response, err := api.GetCluster(ctx, &heddlev1.GetClusterRequest{})
	if status.Code(err) == codes.Unavailable {
		f.gauge(leader, 0)
		return f, nil
	}
	if err != nil {
		return nil, err
	}
	queues, err := local.Queues(ctx, api, config.RootName)
	if err != nil {
		return nil, err
	}
	byQueue, byUser, err := monthsUsage(ctx, api)
	if err != nil {
		return nil, err
	}
	f.cluster(response.Cluster)
	f.queues(queues, m.settle(queues), byQueue)
	f.heaviestUsers(byUser)
	return f, nil
}

func (f *figures) cluster(c *heddlev1.Cluster) {
	f.gauge(leader, 1)
	f.gauge(epoch, float64(c.Epoch))
	f.gauge(recovering, flag(c.Recovering))
	f.gauge(nodes, float64(c.Nodes-c.DisconnectedNodes-c.AwaitedNodes), "ready")
	f.gauge(nodes, float64(c.DisconnectedNodes), "disconnected")
	f.gauge(nodes, float64(c.AwaitedNodes), "awaited")
	f.gauge(draining, float64(c.DrainingNodes))
	f.gauge(plans, float64(c.Plans))
	f.gauge(holds, float64(c.Holds))
	f.counter(submitted, float64(c.SubmittedApplications))
	f.counter(ended, float64(c.FinishedApplications), "finished")
	f.counter(ended, float64(c.FailedApplications), "failed")
	f.counter(ended, float64(c.KilledApplications), "killed")
	for _, pool := range c.Pools {
		for name := range pool.Capacity {
			f.gauge(capacity, local.Amount(pool.Capacity, name), pool.Name, name)
		}
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

// queues adds as many whole queues as MaxQueueSeries allows: configured ones before
// dynamic ones, and upper levels first, so that a parent sums up what is left out.
func (f *figures) queues(queues []*heddlev1.Queue, tallies map[string]tally, usage map[string]*heddlev1.Usage) {
	// Every queue has a series for each resource that a pool has, so a gauge that empties goes to zero.
	kinds := map[string][]string{}
	for _, pool := range queues[0].Pools {
		names := map[string]string{}
		for _, amounts := range []map[string]string{pool.Max, pool.Used, pool.Asked} {
			maps.Copy(names, amounts)
		}
		kinds[pool.Pool] = slices.Collect(maps.Keys(names))
	}
	slices.SortStableFunc(queues, func(a, b *heddlev1.Queue) int {
		return cmp.Or(cmp.Compare(flag(a.Dynamic), flag(b.Dynamic)), cmp.Compare(strings.Count(a.Path, "."), strings.Count(b.Path, ".")))
	})
	series, left := 0, len(queues)
	for _, q := range queues {
		var own figures
		own.queue(q, kinds, tallies[q.Path])
		own.usage(queueMonthUsed, queueMonthLost, q.Path, usage[q.Path])
		// A leaf's summary is two series.
		if series += len(own) + int(flag(q.Leaf)); series > MaxQueueSeries {
			break
		}
		*f, left = append(*f, own...), left-1
	}
	f.gauge(omitted, float64(left))
}

func (f *figures) queue(q *heddlev1.Queue, kinds map[string][]string, t tally) {
	f.gauge(queueApps, float64(q.RunningApplications), q.Path, "running")
	f.gauge(queueApps, float64(q.WaitingApplications), q.Path, "waiting")
	f.gauge(queueContainers, float64(q.Running), q.Path, "running")
	f.gauge(queueContainers, float64(q.Pending), q.Path, "pending")
	if q.Leaf {
		f.counter(queuePreempted, float64(t.preempted), q.Path)
		f.counter(queueLost, t.lost, q.Path)
		*f = append(*f, prometheus.MustNewConstSummary(queueWait, t.starts, t.waited, nil, q.Path))
	}
	for _, pool := range q.Pools {
		f.gauge(queueUse, pool.RememberedUse.AsDuration().Seconds(), q.Path, pool.Pool)
		f.gauge(queueCredit, pool.Credit.AsDuration().Seconds(), q.Path, pool.Pool)
		f.users(q, pool.Pool)
		for _, amount := range queueAmounts {
			if amount.leafOnly && !q.Leaf {
				continue
			}
			for _, name := range kinds[pool.Pool] {
				f.gauge(amount.Desc, local.Amount(amount.of(pool), name), q.Path, pool.Pool, name)
			}
		}
	}
}

// users gives the extremes among a leaf's users, whose names would make series without bound.
func (f *figures) users(q *heddlev1.Queue, pool string) {
	var uses, credits []float64
	for _, user := range q.Users {
		if p := local.InPool(user.Pools, pool); p != nil {
			uses, credits = append(uses, p.RememberedUse.AsDuration().Seconds()), append(credits, p.Credit.AsDuration().Seconds())
		}
	}
	if len(uses) > 0 {
		f.gauge(userUse, slices.Max(uses), q.Path, pool)
		f.gauge(userMostCredit, slices.Max(credits), q.Path, pool)
		f.gauge(userLeastCredit, slices.Min(credits), q.Path, pool)
	}
}
