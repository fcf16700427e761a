package state

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// How long work is expected to run. A time limit says so. Without one, it is
// judged from what has been seen to run: in the request, else of its user, else in the pool.

const (
	// unknownRun is expected of work when nothing has been seen to run.
	unknownRun = 3 * time.Hour
	// An attempt that preemption took whole is expected to need this much more, and at least leastRetry.
	retryFactor = 4
	leastRetry  = 2 * time.Hour
	longestRun  = 10 * 365 * 24 * time.Hour
)

// noteRun records how long a container of the request ran until it finished.
func (r *Request) noteRun(ran time.Duration) {
	// One long run is forgotten over the next few dozen.
	note := func(longest *time.Duration) { *longest = max(ran, *longest-*longest/32, 1) }
	note(&r.longest)
	note(r.Unit.seenBy(r.Unit.Account.Parent))
	// The pool sees many more, and forgets with time alone.
	root := r.Unit.Account.Pool.Root
	root.remember()
	*r.Unit.seenBy(root) = max(*r.Unit.seenBy(root), ran, 1)
}

func (u *Unit) seenBy(a *Account) *time.Duration {
	if u.Master {
		return &a.History.Master
	}
	return &a.History.Task
}

// Expected returns how long a container of the request is expected to run, and whether anything says so.
func (r *Request) Expected() (d time.Duration, known bool) {
	if limit := r.Spec.TimeLimit; limit > 0 {
		return min(limit, longestRun), true
	}
	u, seen := r.Unit, r.longest
	if seen == 0 {
		seen = *u.seenBy(u.Account.Parent)
	}
	if seen == 0 {
		seen = *u.seenBy(u.Account.Pool.Root)
	}
	if seen == 0 {
		return max(unknownRun, r.retry()), r.Lost() > 0
	}
	return max(2*min(seen, longestRun), r.retry()), true
}

// retry returns how long the next attempt is given after one that was lost, or zero.
func (r *Request) retry() time.Duration {
	if r.Lost() == 0 {
		return 0
	}
	return max(retryFactor*min(r.Lost(), longestRun), leastRetry)
}

// Lasting reports whether waiting for the container to end is of no use: its time limit
// is far off, or it has none and has outlived both its estimate and all that the pool has seen.
func (c *Container) Lasting() bool {
	r, p := c.Request, c.Node.Pool
	expected, _ := r.Expected()
	age := p.Now.Sub(c.Row.Started)
	if c.Row.TimeLimit > 0 {
		return expected-age > longestWait
	}
	return age >= min(max(expected, 2**r.Unit.seenBy(p.Root)), 2*longestWait)
}

// AppendLasting appends the pool's lasting containers.
func (p *Pool) AppendLasting(list []*Container) []*Container {
	for _, n := range p.NodeList {
		for _, c := range n.Containers {
			if c.Request != nil && c.Lasting() {
				list = append(list, c)
			}
		}
	}
	return list
}

// Expected returns how long the unit is expected to run once it starts.
func (u *Unit) Expected() (longest time.Duration) {
	for _, r := range u.Requests {
		d, _ := r.Expected()
		longest = max(longest, d)
	}
	return longest
}

// View returns the view for starting the unit now.
func (u *Unit) View() View {
	if len(u.Account.Pool.Kept) == 0 {
		return View{Unit: u}
	}
	return View{Unit: u, Ends: u.Account.Pool.Now.Add(u.Expected())}
}

// ExpectedEnd returns when the container is expected to have left.
func (c *Container) ExpectedEnd() model.Time {
	now := c.Node.Pool.Now
	switch {
	case c.Row.Warning != nil:
		return max(c.Row.Warning.Deadline, now)
	case c.Row.Stopping:
		return now
	}
	d, known := c.Request.Expected()
	end, age := c.Row.Started.Add(d), now.Sub(c.Row.Started)
	switch {
	case c.Row.TimeLimit > 0:
		return max(end, now)
	case !known:
		return now.Add(max(d, age))
	case end <= now: // it has outlived the estimate, and may well run as long again
		return now.Add(age)
	}
	return end
}

// LostWork returns how much of its work the container would lose if it were stopped at a time.
func (c *Container) LostWork(at model.Time) time.Duration {
	return unsavedWork(at.Sub(c.Row.Started), c.Row.Checkpoint)
}

func unsavedWork(ran, checkpoint time.Duration) time.Duration {
	if checkpoint > 0 {
		return ran % checkpoint
	}
	return ran
}
