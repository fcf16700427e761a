package state

import (
	"iter"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The limits that a start must pass. Placement, plans and explanations all ask here.

// Obstacle is a limit that a unit would exceed. The zero Obstacle is none.
type Obstacle struct {
	Cause model.Cause
	At    *Account
	// Ledger is nil for a limit on a count: of applications, or of tiny containers.
	Ledger *Ledger
	Short  vec.Kinds
}

// Obstacle returns the first limit in the way of the unit's next start.
func (u *Unit) Obstacle(v View) Obstacle {
	user := u.Account.Parent
	if u.Shape.NeedsAdmission {
		if limit, reached := u.App.ReachedLimit(); reached && limit.User != "" {
			return Obstacle{Cause: model.CauseAppLimit, At: user}
		} else if reached {
			return Obstacle{Cause: model.CauseAppLimit, At: user.Pool.Accounts[limit.Queue]}
		}
	}
	if u.Shape.tiny {
		for _, a := range [...]*Account{user, user.Parent} {
			if held, most := a.Tiny(); held >= most {
				return Obstacle{Cause: a.cause(), At: a}
			}
		}
	}
	for o := range u.Limits() {
		if o.Short = o.Ledger.Short(u.Shape.Total, v); o.Short == 0 {
			continue
		}
		// To pass a limit under which a plan has room would undo that plan.
		if masters, tasks := o.At.counts(v); !u.exempt(o, v, masters, tasks) || o.Ledger.plans.Newest() != nil {
			return o
		}
	}
	return Obstacle{}
}

// Tiny returns how many tiny containers a user or a leaf has, and may have.
func (a *Account) Tiny() (held, most int) {
	if a.Level == UserLevel {
		return a.tiny, model.MaxTinyPerUser
	}
	return a.tiny, model.MaxTinyPerQueue
}

func (a *Account) cause() model.Cause {
	if a.Level == UserLevel {
		return model.CauseUserLimit
	}
	return model.CauseQueueMax
}

// Limits lists the ledgers above the unit that have a limit: the master limits, its user's cap, and each max.
func (u *Unit) Limits() iter.Seq[Obstacle] {
	return func(yield func(Obstacle) bool) {
		user := u.Account.Parent
		if u.Master {
			for _, a := range [...]*Account{user.Parent, user} {
				if !yield(Obstacle{Cause: model.CauseMasterLimit, At: a, Ledger: a.MasterLedger()}) {
					return
				}
			}
		}
		for a := user; a != nil; a = a.Parent {
			if a.Limited && !yield(Obstacle{Cause: a.cause(), At: a, Ledger: &a.Ledger}) {
				return
			}
		}
	}
}

// counts returns how many masters and tasks a user or a leaf has.
func (a *Account) counts(v View) (masters, tasks int) {
	if v.Later {
		return a.Masters - a.mastersGoing, a.Tasks - a.tasksGoing
	}
	return a.Masters, a.Tasks
}

// exempt reports whether the unit, beside so many others, passes a limit whatever its size. The first
// master of a leaf does, and the first of each user. A cap always leaves a user
// one master, and one task or gang.
func (u *Unit) exempt(o Obstacle, v View, masters, tasks int) bool {
	switch {
	case o.Cause == model.CauseQueueMax || o.Ledger.KeptFrom(v) != nil:
		return false
	case o.Cause == model.CauseMasterLimit:
		return masters == 0
	case u.Master:
		return masters+tasks == 0
	}
	return tasks == 0 && masters <= 1
}

// MasterLedger returns the books of a leaf's or a user's masters.
func (a *Account) MasterLedger() *Ledger {
	if users := len(a.Queue.Users); a.Level == UserLevel && a.mastersSetFor != users {
		a.mastersSetFor = users
		settings := a.Queue.Settings
		part := max(settings.MinUserPercent/100, 1/float64(users))
		for r, most := range a.Parent.masters.Limit {
			if a.masters.Limit[r] = most; most != vec.Unlimited {
				a.masters.Limit[r] = min(most, vec.Whole(float64(a.Max[r])*settings.MaxMasterPercent/100*part))
			}
		}
	}
	return &a.masters
}

// StayingMasters counts a user's masters that are neither leaving nor in a trial.
func (a *Account) StayingMasters() int { return a.Masters - a.mastersGoing }

// Batch returns how many of the unit's starts, up to most, the limits allow at once. One is known to pass.
func (u *Unit) Batch(v View, most int) int {
	if most = min(most, u.Lined); most <= 1 || u.Shape.tiny {
		return 1
	}
	for o := range u.Limits() {
		most = o.Ledger.Holds(u.Shape.Total, v, most)
	}
	return max(most, 1)
}
