package api

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// ListUsage implements the RPC.
func (s *Service) ListUsage(ctx context.Context, request *heddlev1.ListUsageRequest) (*heddlev1.ListUsageResponse, error) {
	done, err := s.listTurn(ctx)
	if err != nil {
		return nil, err
	}
	defer done()
	t, err := s.begin(request)
	if err != nil {
		return nil, err
	}
	if err := checkPeriod(request.GetStartTime(), request.GetEndTime()); err != nil {
		return nil, rpcerror.Invalid(err)
	}
	after, err := pageKey(request.GetPageToken(), parseUsageKey)
	if err != nil {
		return nil, err
	}
	type books struct {
		*store.Snapshot
		now model.Time
	}
	b, err := read(ctx, t, costWhole, func(c *core.Core) (b books, _ error) {
		b.Snapshot, b.now = c.UsageSnapshot()
		return b, nil
	})
	if err != nil {
		return nil, err
	}
	period := usagePeriod(b.Read(), request, b.now)
	sums := sumUsage(b.Read(), request, period)
	page, more := take(matching(slices.Values(sums), func(u *model.Usage) bool { return after == nil || compareUsage(u, after) > 0 }), request.GetPageSize())
	response := &heddlev1.ListUsageResponse{
		Usage: fit(page, wire.Usage), StartTime: timestamppb.New(period.From.Wall()), EndTime: timestamppb.New(min(period.To, b.now).Wall()),
	}
	if n := len(response.Usage); more || n < len(page) {
		response.NextPageToken = pageToken(page[n-1].Queue + "\x00" + page[n-1].User)
	}
	return response, nil
}

func checkPeriod(start, end *timestamppb.Timestamp) error {
	switch {
	case start != nil && !start.IsValid():
		return errors.New("start_time: is not a time")
	case end != nil && !end.IsValid():
		return errors.New("end_time: is not a time")
	case start != nil && end != nil && !start.AsTime().Before(end.AsTime()):
		return fmt.Errorf("the period must start before it ends, and is from %s to %s", start.AsTime().Format(time.RFC3339), end.AsTime().Format(time.RFC3339))
	}
	return nil
}

func parseUsageKey(text string) (*model.Usage, error) {
	queue, user, ok := strings.Cut(text, "\x00")
	if !ok {
		return nil, errPageToken
	}
	return &model.Usage{UsageKey: model.UsageKey{Queue: queue, User: user}}, nil
}

func compareUsage(a, b *model.Usage) int {
	return cmp.Or(comparePaths(a.Queue, b.Queue), strings.Compare(a.User, b.User))
}

// usagePeriod returns the period asked for, within what is kept, and widened until it cuts no row.
func usagePeriod(rows store.Reader, request *heddlev1.ListUsageRequest, now model.Time) model.Period {
	year, month, _ := now.Wall().Date()
	oldest := time.Date(year, month-model.UsageMonths, 1, 0, 0, 0, 0, time.UTC)
	clamp := func(t time.Time) model.Time {
		return model.TimeOf(oldest).Add(min(max(t.Sub(oldest), 0), now.Wall().Sub(oldest)+1))
	}
	p := model.Period{From: clamp(request.GetStartTime().AsTime()), To: now + 1}
	if end := request.GetEndTime(); end != nil {
		p.To = clamp(end.AsTime())
	}
	if p.From >= p.To {
		return model.Period{From: min(p.To, now), To: min(p.To, now)}
	}
	first, _ := model.UsagePeriod(p.From, now)
	last, _ := model.UsagePeriod(p.To-1, now)
	p = model.Period{From: first.From, To: last.To}
	for row := range rows.Usage(p.From) { // after the clock has been set back, some may be longer than is due
		if row.Overlaps(p) {
			p = model.Period{From: min(p.From, row.From), To: max(p.To, row.To)}
		}
	}
	return p
}

func sumUsage(rows store.Reader, request *heddlev1.ListUsageRequest, period model.Period) []*model.Usage {
	queue := request.GetQueue()
	if !within(queue, config.RootName) && queue != "" {
		queue = config.RootName + "." + queue
	}
	sums := map[model.UsageKey]*model.Usage{}
	for row := range rows.Usage(period.From) {
		if row.To > period.To || row.From < period.From || !within(row.Queue, queue) || !is(row.User, request.GetUser()) {
			continue
		}
		var key model.UsageKey
		if request.GetBy() != heddlev1.UsageKey_USAGE_KEY_USER {
			key.Queue = row.Queue
		}
		if request.GetBy() != heddlev1.UsageKey_USAGE_KEY_QUEUE {
			key.User = row.User
		}
		if sums[key] == nil {
			sums[key] = &model.Usage{UsageKey: key}
		}
		sums[key].Used.Add(row.Used, 1)
		sums[key].Lost.Add(row.Lost, 1)
	}
	return slices.SortedFunc(maps.Values(sums), compareUsage)
}
