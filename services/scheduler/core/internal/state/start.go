package state

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Start launches the unit's containers on the spots. The plan, if there is one, made the room.
func (u *Unit) Start(spots []Spot, plan *Reservation) {
	p, app, view := u.Account.Pool, u.App, u.View()
	template := model.Container{Started: p.Now, Withheld: u.Requests[0].AtMostOnce && p.Journaled}
	p.starting = true
	if plan != nil {
		if plan.tookVictims || !plan.IsNew() {
			template.Plan = plan.ID
		}
		spots = slices.Clone(spots)
		plan.withdraw()
	}
	template.ProtectedUntil = u.protect() // now that its plan no longer counts as held
	if u.Kept != nil {
		u.Kept.drop()
	}
	if u.Whole() {
		u.beginLaunch(spots)
	}
	admits, waited := app.State == model.AppWaiting, u.Waited()
	if admits {
		app.setState(model.AppRunning)
	}
	for _, spot := range spots {
		r, n := spot.Request, spot.Node
		template.Origin, template.Node, template.Devices = r.Origin, n.Row.Name, n.devicesOf(spot.Foot)
		for range spot.Count {
			p.lastContainer++
			row := template
			row.ID, row.Task = p.lastContainer, int32(r.taken.LowestMissing())
			row.Saved, row.Attempt = r.progress.Saved.Of(int(row.Task)), r.nextAttempt(row.Task)
			p.Rows.Put(&row)
			c := n.link(&row, r, spot.Foot)
			if plan != nil {
				plan.shield(c)
			}
			p.Emit(model.Event{Type: model.EventAllocate, Container: c.Row, Waited: waited})
			p.launch(c.Row)
		}
		n.post(spot.Foot, posting{used: spot.Count})
		r.post(r.Size, posting{used: spot.Count})
		if len(p.Kept) > 0 {
			n.noteStart(spot.Foot, spot.Count, view)
			for o := range u.Limits() {
				o.Ledger.noteStart(r.Size, spot.Count, view)
			}
		}
		n.reindex()
	}
	if u.firstCall = false; admits && app.limited {
		app.sync()
	} else {
		u.changed()
	}
	p.starting = false
	p.Changed(LookAgain)
}

// protect returns until when the unit's next start is safe from kills for fairness, and counts it as served.
func (u *Unit) protect() model.Time {
	now, merit := u.Account.Pool.Now, u.Merit()
	if u.Running() > 0 { // a first start is no progress yet, since it may be lost
		u.served = now
	}
	switch {
	case merit.Paid:
	case u.Requests[0].Lost() > 0 && u.Running() == 0 && !merit.Unpaid: // or it would be the cheapest victim again
		return now.Add(min(u.Expected(), leastRetry))
	default:
		return 0
	}
	expected := u.Expected()
	if retry := u.Requests[0].retry(); retry > 0 && expected > longestWait { // shorter work gets all its time, or it would wait as long again
		expected = min(expected, retry)
	}
	until := now.Add(expected)
	if (merit.oversize || merit.Overdue) && u.Running() == 0 && !u.Master {
		u.served = until
		for _, r := range u.Requests {
			r.progress.ProtectedUntil = until
			r.noteProgress()
		}
	}
	return until
}
