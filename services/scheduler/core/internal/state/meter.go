package state

import (
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/bag"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// What each request has used. A start or an exit costs a multiplication; an
// application's use is booked to its queue and user only when usage is saved or
// read, and when it closes. No decision reads any of it.

// meter is a request's use as of a time, and the part of that which has been booked.
type meter struct {
	model.Use
	at     model.Time
	booked model.Use
}

// Use returns the request's use up to now.
func (r *Request) Use() model.Use {
	use := r.meter.Use
	use.Ran += r.ranSinceMetered()
	return use
}

func (r *Request) ranSinceMetered() float64 {
	return float64(float64(r.Running) * float64(r.Unit.App.state.Now-r.meter.at) / float64(time.Second))
}

// runMeter brings the meter up to now. Whatever changes Running calls it first.
func (r *Request) runMeter() {
	if now := r.Unit.App.state.Now; r.meter.at != now {
		r.meter.Ran, r.meter.at = r.meter.Ran+r.ranSinceMetered(), now
	}
}

func (r *Request) meterStart() {
	if r.runMeter(); r.Running == 0 {
		r.Unit.App.noteUnbooked(r.meter.at)
	}
}

func (r *Request) meterExit(c *Container, outcome model.Outcome) {
	var lost float64
	if r.runMeter(); outcome == model.OutcomePreempted {
		lost = c.LostWork(r.meter.at).Seconds()
		r.meter.Preempted++
		r.meter.Lost += lost
	} else {
		r.meter.Exited++
	}
	if r.shortfall != nil {
		r.meterShortfall(c, -1, lost)
	}
	r.Unit.App.Touch()
}

// shortfall is what the meter overstates for containers that started before their request was rounded up
// to whole devices: for each second, and in all from the last booking up to a time.
type shortfall struct {
	rate, used, lost model.Work
	at               model.Time
}

func (f *shortfall) run(now model.Time) {
	f.used.Add(f.rate, now.Sub(f.at).Seconds())
	f.at = now
}

// meterShortfall notes that a container has come (1), or has gone (-1) and lost so many seconds.
func (r *Request) meterShortfall(c *Container, change, lost float64) {
	if slices.Equal(c.Row.Resources, r.Spec.Resources) {
		return
	}
	if r.shortfall == nil {
		r.shortfall = &shortfall{}
	}
	var less model.Work
	less.Hold(r.Spec.Resources, 1)
	less.Hold(c.Row.Resources, -1)
	r.shortfall.run(r.Unit.App.state.Now)
	r.shortfall.rate.Add(less, change)
	r.shortfall.lost.Add(less, lost)
}

func indexInMetered(a *App) *bag.Index { return &a.inMetered }

func (a *App) noteUnbooked(since model.Time) {
	if s := a.state; !a.inMetered.In() && s.Journaled {
		bag.Set(&s.metered, a, true, indexInMetered)
		a.unbookedSince = since
	}
	a.unbookedSince = min(a.unbookedSince, since)
}

// writeUse enters the use up to now in the application's next row. During recovery that would
// leave out the nodes which have yet to report, so the row keeps what the last leader wrote.
func (a *App) writeUse(row *model.App) {
	if a.state.Recovering && !a.State.Ended() {
		return
	}
	if row.Metered = a.state.Now; a.Master != nil {
		row.MasterUse = a.Master.Requests[0].Use()
	}
	for i, r := range a.Requests {
		row.Progress[i].Use = r.Use()
	}
}

// book enters in the usage what the application has used since the last time.
func (a *App) book() {
	if !a.inMetered.In() {
		return
	}
	s := a.state
	used, lost := s.used[:0], s.lost[:0]
	for r := range a.AllRequests() {
		use, m := r.Use(), &r.meter
		used.Hold(r.Spec.Resources, use.Ran-m.booked.Ran)
		lost.Hold(r.Spec.Resources, use.Lost-m.booked.Lost)
		m.booked = use
		if f := r.shortfall; f != nil {
			f.run(s.Now)
			used.Add(f.used, -1)
			lost.Add(f.lost, -1)
			f.used, f.lost = nil, nil
		}
	}
	s.Usage.Spread(s, s.Now, a.Queue.Path, a.Spec.User, model.Period{From: a.unbookedSince, To: s.Now}, used, lost)
	s.used, s.lost, a.unbookedSince = used, lost, s.Now
	bag.Set(&s.metered, a, a.Running > 0, indexInMetered)
}

func (s *State) bookUse() {
	for i := len(s.metered) - 1; i >= 0; i-- { // one that leaves the list is replaced by the last
		s.metered[i].book()
	}
}

// IsConfigured reports whether the configuration names a queue.
func (s *State) IsConfigured(path string) bool {
	return s.Queues[path] != nil && !s.Queues[path].Dynamic
}

// UsageSnapshot returns rows that have the usage up to now.
func (s *State) UsageSnapshot() *store.Snapshot {
	s.bookUse()
	s.Usage.Write()
	return s.Snapshot()
}

// CatchUp counts what a container of an earlier leader's has used since that leader
// last saved. The outcome is empty if it still runs. Each is passed once.
func (s *State) CatchUp(owner *model.App, spec *model.Request, held resource.List, ran model.Period, outcome model.Outcome) {
	// The application's row and the usage were saved at different times.
	after := func(saved model.Time) (use model.Use) {
		if ran.To <= saved {
			return use
		}
		use.Ran = ran.To.Sub(max(ran.From, saved)).Seconds()
		if outcome == model.OutcomePreempted {
			use.Preempted, use.Lost = 1, unsavedWork(ran.To.Sub(ran.From), spec.Checkpoint).Seconds()
		} else if outcome != "" {
			use.Exited = 1
		}
		return use
	}
	unbooked, since := after(s.Usage.RestoredUntil), max(ran.From, s.Usage.RestoredUntil)
	a := s.Apps[owner.ID]
	// At once, if it belongs to a time that is over or the meter would book it at the wrong size.
	if a == nil || outcome != "" || !slices.Equal(held, spec.Resources) {
		var used, lost model.Work
		used.Hold(held, unbooked.Ran)
		lost.Hold(held, unbooked.Lost)
		s.Usage.Spread(s, s.Now, owner.Queue, owner.Spec.User, model.Period{From: min(since, ran.To), To: ran.To}, used, lost)
		unbooked = model.Use{}
	}
	if a == nil {
		return
	}
	m, own := &a.Request(spec.Name).meter, after(a.Metered)
	m.Ran, m.Lost, m.Preempted, m.Exited = m.Ran+own.Ran, m.Lost+own.Lost, m.Preempted+own.Preempted, m.Exited+own.Exited
	m.booked.Ran, m.booked.Lost = m.booked.Ran+own.Ran-unbooked.Ran, m.booked.Lost+own.Lost
	if a.Touch(); unbooked.Ran > 0 {
		a.noteUnbooked(since)
	}
}
