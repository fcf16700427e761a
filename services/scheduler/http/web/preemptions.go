package web

import (
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sched/heddle/internal/report"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/api"
)

const (
	warned    = heddlev1.EventType_EVENT_TYPE_PREEMPT
	observed  = heddlev1.EventType_EVENT_TYPE_OBSERVE
	reprieved = heddlev1.EventType_EVENT_TYPE_REPRIEVE
)

// loss is the containers that one application was told to yield to another, for one reason, within a second.
type loss struct {
	Time *timestamppb.Timestamp
	// First is the first of the containers, with its warning.
	First            *heddlev1.Container
	Count, Reprieved int
	Observed         bool
	held             map[string]float64
}

// Held sums up what the containers held.
func (l *loss) Held() []amount {
	return report.All(slices.Sorted(maps.Keys(l.held)), func(name string) amount {
		return amount{name, readable(name, l.held[name]), strconv.FormatFloat(l.held[name], 'f', -1, 64)}
	})
}

// Grace is how long the containers may still run.
func (l *loss) Grace() time.Duration { return max(time.Until(l.First.Warning.Deadline.AsTime()), 0) }

type preemptionsPage struct {
	Losses []*loss
	Pages  window
	// Warnings is how many the page is made from, if older ones may have been left out.
	Warnings int
}

func (s *site) preemptions(r *http.Request) (any, error) {
	response, err := s.api.ListEvents(r.Context(), &heddlev1.ListEventsRequest{
		Filter: &heddlev1.EventFilter{Types: []heddlev1.EventType{warned, observed, reprieved}, Queue: r.FormValue("queue")},
		Limit:  api.MaxPageSize,
	})
	if err != nil {
		return nil, err
	}
	var page preemptionsPage
	if len(response.Events) == api.MaxPageSize {
		page.Warnings = api.MaxPageSize
	}
	page.Losses, page.Pages = pageOf(r, losses(response.Events))
	return page, nil
}

// losses groups events, given oldest first, and returns the newest group first.
func losses(events []*heddlev1.Event) []*loss {
	type key struct {
		victim, beneficiary string
		reason              heddlev1.PreemptionReason
		kind                heddlev1.EventType
		second              int64
	}
	var all []*loss
	byKey, byContainer := map[key]*loss{}, map[string]*loss{}
	for _, e := range events {
		c := e.GetContainer()
		if e.Type == reprieved {
			if l := byContainer[c.Id]; l != nil {
				l.Reprieved++
			}
			delete(byContainer, c.Id)
			continue
		}
		k := key{c.ApplicationId, c.Warning.GetForApplication(), c.Warning.GetReason(), e.Type, e.Time.Seconds}
		l := byKey[k]
		if l == nil {
			l = &loss{Time: e.Time, First: c, Observed: e.Type == observed, held: map[string]float64{}}
			byKey[k], all = l, append(all, l)
		}
		l.Count++
		byContainer[c.Id] = l
		for name := range c.Resources {
			l.held[name] = math.Round((l.held[name]+local.Amount(c.Resources, name))*1000) / 1000
		}
	}
	slices.Reverse(all)
	return all
}
