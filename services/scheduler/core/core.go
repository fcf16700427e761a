package core

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/cycle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/explain"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Options are the driver's settings.
type Options struct {
	// Epoch goes into every id. The simulator uses 0, and journals nothing; each leader has a higher one than the last.
	Epoch uint64
	// KeepEnded bounds the ended applications that are kept. Zero keeps all.
	KeepEnded int
	// RecoveryTimeout is how long Restore waits for the roster.
	RecoveryTimeout time.Duration
}

// Core is the state machine.
type Core struct {
	opts    Options
	state   *state.State
	cycles  map[*state.Pool]*cycle.Cycle
	ended   archive
	sampler explain.Sampler
	// caughtUp has, during recovery, the containers whose use since the last save has been counted.
	caughtUp map[model.ContainerID]struct{}
	// recoverBy is when recovery ends without the awaited nodes.
	recoverBy model.Time
	submitted int
	endings   map[model.AppState]int
}

// New starts an empty cluster from a validated configuration. It journals nothing.
func New(cfg *config.Config, opts Options, now model.Time) *Core {
	rows := store.New()
	rows.Put(cfg)
	return open(state.NewLog(rows, opts.Epoch, now), opts)
}

func open(log *state.Log, opts Options) *Core {
	log.Journaled = opts.Epoch > 0
	c := &Core{opts: opts, endings: map[model.AppState]int{}}
	c.adopt(state.Load(log, nil, ""))
	c.loadEnded()
	return c
}

func (c *Core) adopt(s *state.State) { c.state, c.cycles = s, map[*state.Pool]*cycle.Cycle{} }

func (c *Core) cycle(p *state.Pool) *cycle.Cycle {
	if c.cycles[p] == nil {
		c.cycles[p] = cycle.New(p)
	}
	return c.cycles[p]
}

// Advance sets the time of the commands that follow. It never moves backwards.
func (c *Core) Advance(now model.Time) {
	if s := c.state; now > s.Now {
		c.sampler.Pass(s, now.Sub(s.Now), func(p *state.Pool) bool { return c.cycle(p).Pending() })
		s.Now = now
	}
}

// Schedule fires the timers that are due, then places and preempts until nothing
// more can be done or each pool has made about budget decisions. It reports
// whether more remains.
func (c *Core) Schedule(budget int) (more bool) {
	c.fireTimers()
	if c.state.Recovering && c.state.Now >= c.recoverBy {
		c.endRecovery()
	}
	if c.state.Recovering {
		c.state.Settle()
		return false
	}
	// A master that starts in one pool can set tasks going in another.
	for pending := true; pending && !more; {
		pending = false
		for _, p := range c.state.Pools {
			if cycle := c.cycle(p); cycle.Pending() {
				pending, more = true, cycle.Run(budget) || more
			}
		}
	}
	return more
}

func (c *Core) fireTimers() {
	for {
		switch due := c.state.Due().(type) {
		case state.Expired:
			c.expire(due.App)
		case state.Stranded:
			c.moveOn(due.App, "")
		case state.Overran:
			if v := due.Overrunning(); v != nil {
				c.end(due.Unit.App, timedOut(due.Request, v.Row.Task))
			}
		default:
			return
		}
	}
}

// NextWake is when Schedule must run even if no command arrives. If ok is
// false, nothing more can happen without one.
func (c *Core) NextWake() (at model.Time, ok bool) {
	at, ok = c.state.NextWake()
	if c.state.Recovering && (!ok || c.recoverBy < at) {
		return c.recoverBy, true
	}
	return at, ok
}

// Flush returns what has happened since the last call.
func (c *Core) Flush() model.Output { return c.state.Flush() }

// Snapshot returns the rows, for any goroutine to read. It ends the store's
// transaction, so drivers call it when a reader asks and not at every step.
func (c *Core) Snapshot() *store.Snapshot { return c.state.Snapshot() }

// WholeSnapshot is Snapshot with all the rows that a decision depends on, for a dry run.
func (c *Core) WholeSnapshot() *store.Snapshot { return c.state.WholeSnapshot() }

// Config returns the configuration in force.
func (c *Core) Config() *config.Config { return c.state.Config }

// Check recomputes every total and index from the rows, and reports the
// differences. It takes time in proportion to the whole state, and is for tests.
func (c *Core) Check() error { return c.state.Check() }
