package core

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Options are the driver's settings.
type Options struct {
	// Epoch goes into every id. The simulator uses 0; each leader has a higher one than the last.
	Epoch uint64
	// KeepEnded bounds the ended applications that are kept. Zero keeps all.
	KeepEnded int
	// RecoveryTimeout is how long Restore waits for the roster.
	RecoveryTimeout time.Duration
}

// Core is the state machine.
type Core struct {
	opts  Options
	now   model.Time
	store *store.Store
	cfg   *config.Config

	lastApp       model.AppID
	lastContainer model.ContainerID
	lastPlan      model.PlanID
	lastSerial    uint64 // of queues and nodes

	// inputs counts changes to demand, nodes and configuration. See container.shielded.
	inputs uint64
	// recoverBy is when recovery ends without the awaited nodes; zero outside recovery.
	recoverBy model.Time
	submitted int
	endings   map[model.AppState]int
	// tracking is set once a driver has asked for ChangedStandings.
	tracking bool

	out      Output
	unsaved  unsaved
	changed  []*app // whose rows are out of date
	rescues  uint64 // counts the rounds of rescuePlans
	budget   int
	forecast bool // no delay applies

	derived
}

// derived is everything that load builds from the rows.
type derived struct {
	kinds      kinds
	root       *queue
	queues     map[string]*queue
	queueNames map[string][]*queue
	users      map[string]*user
	pools      []*pool // by name
	nodes      map[string]*node
	nodeCounts
	apps       map[model.AppID]*app // live, or ended with containers still to exit
	requestIDs map[requestKey]model.AppID
	ended      []model.AppID // oldest first
	containers map[model.ContainerID]*container
	plans      map[model.PlanID]*plan
	promised   map[string]int64 // all that live applications ask for, by resource
	// Applications that have yet to be admitted are in one of these, or on the list of a limit.
	arrivals, unplaceable waitingList
	timers                timers
	recovery              timer
	moved                 []*account // queues whose standing has changed
	limitScratch          []appLimit
}

// New starts an empty cluster from a validated configuration. It journals nothing.
func New(cfg *config.Config, opts Options, now model.Time) *Core {
	rows := store.New()
	rows.Put(cfg)
	return open(rows, opts, now)
}

func open(rows *store.Store, opts Options, now model.Time) *Core {
	base := model.EpochBase(opts.Epoch)
	c := &Core{
		opts: opts, now: now, store: rows, inputs: 1, endings: map[model.AppState]int{},
		lastApp: model.AppID(base), lastContainer: model.ContainerID(base), lastPlan: model.PlanID(base),
	}
	c.load(nil)
	return c
}

// Advance sets the time of the commands that follow. It never moves backwards.
func (c *Core) Advance(now model.Time) { c.now = max(c.now, now) }

// Schedule fires the timers that are due, then places and preempts until nothing
// more can be done or each pool has made about budget decisions. It reports
// whether more remains.
func (c *Core) Schedule(budget int) (more bool) {
	c.fireTimers()
	if c.recovering() {
		return false
	}
	c.admit()
	for _, p := range c.pools {
		p.review.noteInputs(p, c.inputs)
	}
	// A master that starts in one pool can set tasks going in another.
	for stirred := true; stirred && !more; {
		stirred = false
		for _, p := range c.pools {
			if p.stirred {
				c.budget, stirred = budget, true
				c.schedulePool(p)
				more = more || p.stirred
			}
		}
	}
	c.dropUnusedPools()
	return more
}

// schedulePool serves the promises in order: room that was made or kept for
// somebody goes to them, the rest goes by the line, and only then is anything
// taken away.
func (c *Core) schedulePool(p *pool) {
	for p.stirred && c.budget > 0 {
		p.stirred = false
		c.settle(p)
		c.recheckPlans(p)
		c.startRipePlans(p)
		c.place(p)
		if !p.stirred && c.budget > 0 {
			c.preempt(p, false)
		}
	}
	p.stirred = p.stirred || c.budget <= 0
	if len(p.unranked) > maxUnranked {
		c.rankHolders(p)
	}
}

// NextWake is when Schedule must run even if no command arrives. If ok is
// false, nothing more can happen without one.
func (c *Core) NextWake() (at model.Time, ok bool) {
	if len(c.timers) == 0 {
		return 0, false
	}
	return c.timers[0].at, true
}

// Snapshot returns the rows, for any goroutine to read. It ends the store's
// transaction, so drivers call it when a reader asks and not at every step.
func (c *Core) Snapshot() *store.Snapshot {
	c.writeChanged()
	return c.store.Snapshot()
}

// Config returns the configuration in force.
func (c *Core) Config() *config.Config { return c.cfg }
