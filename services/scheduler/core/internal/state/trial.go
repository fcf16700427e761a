package state

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// Trial tries changes out. They show in every ledger's Room and Standing, and in
// none of its totals. It must be rolled back before anything else changes.
// The zero Trial is ready for use.
type Trial struct{ steps []step }

// step frees a container's room, or with a negative sign takes it back; or else it takes a spot.
type step struct {
	container *Container
	sign      int
	spot      Spot
	// charged is set if the spot counts for its accounts too.
	charged bool
}

// Take pretends that a container has left.
func (t *Trial) Take(c *Container) { t.do(step{container: c, sign: 1}) }

// PutBack pretends that a container stays, which has been taken or is leaving.
func (t *Trial) PutBack(c *Container) { t.do(step{container: c, sign: -1}) }

// Occupy pretends that members of a request start on a node that has room for them, and appends their spots.
func (t *Trial) Occupy(spots []Spot, n *Node, r *Request, members int, v View) []Spot {
	each := members
	if n.Type.UsesDevices(r.Size) {
		each = 1
	}
	for ; members > 0; members -= each {
		spots = append(spots, Spot{n, r, each, n.foot(r.Size, v, 0)})
		t.do(step{spot: spots[len(spots)-1], sign: 1})
	}
	return spots
}

// Commit pretends that a plan has been made.
func (t *Trial) Commit(proposal Proposal) {
	for _, v := range proposal.Victims {
		t.Take(v.Container)
	}
	for _, spot := range proposal.Spots {
		t.do(step{spot: spot, sign: 1, charged: true})
	}
}

// abandon pretends that a plan needs its room no more.
func (t *Trial) abandon(r *Reservation) {
	for _, spot := range r.Spots {
		t.do(step{spot: spot, sign: -1, charged: true})
	}
}

// Mark returns a place to roll back to.
func (t *Trial) Mark() int { return len(t.steps) }

// Rollback undoes all since a mark.
func (t *Trial) Rollback(mark int) {
	for i := len(t.steps) - 1; i >= mark; i-- {
		t.steps[i].apply(-t.steps[i].sign)
	}
	t.steps = t.steps[:mark]
}

func (t *Trial) do(s step) {
	s.apply(s.sign)
	t.steps = append(t.steps, s)
}

func (s *step) apply(sign int) {
	if c := s.container; c != nil {
		c.taken += int8(sign)
		c.Node.trial.Add(c.Foot(), sign)
		c.Request.tryOut(c.Size(), sign)
		return
	}
	s.spot.Node.trial.Add(s.spot.Foot, -sign*s.spot.Count)
	if s.charged {
		s.spot.Request.tryOut(s.spot.Request.Size, -sign*s.spot.Count)
	}
}

// tryOut frees so many containers' room in the trial of each account above the request.
func (r *Request) tryOut(size vec.Vec, containers int) {
	app := r.Unit.Account
	for a := app; a != nil; a = a.Parent {
		a.trial.Add(size, containers)
	}
	for _, a := range [...]*Account{app.Parent, app.Leaf()} {
		if r.Unit.Master {
			a.masters.trial.Add(size, containers)
			a.mastersGoing += containers
		} else {
			a.tasksGoing += containers
		}
	}
}

// Taken reports whether a trial has taken the container.
func (c *Container) Taken() bool { return c.taken > 0 }
