// Package promises checks the core against its promises, P1 to P13, in random
// worlds. Its oracle is small, slow and obvious. It sees only inputs, rows and
// events, and works out limits, entitlements and victims by itself.
package promises

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// oracle watches a world that makes one decision at a time.
type oracle struct {
	*coretest.World
	*tally
	last *view
	// leader is the core that last came from.
	leader *core.Core
	// quietSince is the time of the last event.
	quietSince model.Time
	// changed is set if there has been one since the last look, and nextLook is the quiet after which there is another.
	changed  bool
	nextLook time.Duration
	rests    int
	// shielded has the plans that were made since the last change to demand, the nodes or the configuration.
	shielded map[model.PlanID]bool
	plans    map[model.PlanID]*promise
	// lost is the work that all victims would lose.
	lost time.Duration
}

// tally sums up all worlds.
type tally struct {
	seen map[string]int
	// loss is what some plans of each reason lost, and leastLoss the least that they could have.
	loss, leastLoss map[model.Reason]time.Duration
	// youngIsCheap lets a plan lose as much as a quarter of an hour of what it starts, whatever else it could have.
	youngIsCheap bool
}

func newTally() *tally {
	return &tally{seen: map[string]int{}, loss: map[model.Reason]time.Duration{}, leastLoss: map[model.Reason]time.Duration{}}
}

func watch(w *coretest.World, sums *tally) *oracle {
	o := &oracle{World: w, tally: sums, shielded: map[model.PlanID]bool{}, plans: map[model.PlanID]*promise{}}
	o.last, o.leader = look(w.WholeSnapshot(), w.Now), w.Core
	w.Stride, w.Flushed, w.Rested = 1, o.flushed, o.rested
	return o
}

func (o *oracle) flushed(out model.Output) {
	// The waits of applications are saved each minute, which over hours is too often to look.
	rewritten := slices.ContainsFunc(out.Durable.Apps, func(app *model.App) bool {
		was := o.last.app(app.ID)
		return !o.Timed || was == nil || was.Spec != app.Spec
	})
	if cluster := o.Cluster(); len(out.Events)+len(out.Orders) == 0 && !rewritten && cluster.Plans == len(o.last.plans) && !o.hasNewPlan() {
		if cluster.Holds > len(o.last.waiting) { // room is kept without an event
			o.last.waiting = waitingIn(o.WholeSnapshot().Read())
		}
		return
	}
	v := look(o.WholeSnapshot(), o.Now)
	for _, e := range out.Events {
		if e.Type == model.EventNode || e.Type == model.EventConfig || e.Outcome == model.OutcomeFinished || (e.App != nil && o.last.app(e.App.ID) == nil) {
			clear(o.shielded)
		}
	}
	o.quietSince, o.changed = o.Now, true
	o.checkStarts(v, out.Events)
	o.checkPlans(v, out.Events)
	o.checkKills(v, out.Events)
	o.checkGivenUp(v, out.Events)
	o.last, o.leader = v, o.Core
}

func (o *oracle) hasNewPlan() bool {
	return slices.ContainsFunc(slices.Collect(o.WholeSnapshot().Read().Plans()), func(r *model.Reservation) bool { return o.plans[r.Plan] == nil })
}

// rested looks after each change, and ever more rarely while there is none.
func (o *oracle) rested() {
	for _, plan := range o.last.plans { // it has outlived whatever touched it
		o.plans[plan.Plan].touched = false
	}
	quiet, changed := o.Now.Sub(o.quietSince), o.changed
	if !changed && quiet < o.nextLook {
		return
	}
	v := look(o.WholeSnapshot(), o.Now)
	o.checkWhole(v)
	if o.checkNoIdleRoom(v); o.Timed && o.Plain {
		o.checkRoomIsKept(v)
	}
	o.changed, o.nextLook = false, max(v.cfg.Preemption.Delay, 5*time.Second, 6*quiet)
	o.rests++
	sampled := changed && o.rests%4 == 0 // these take most time
	if sampled || !changed {
		o.checkDelivered(v)
	}
	if sampled {
		o.checkNumbers(v)
		o.checkReasons(v)
	}
}

func (o *oracle) reached(situation string, really bool) {
	if really {
		o.seen[situation]++
	}
}

// require fails the test with all that the rows say, if something does not hold.
func (o *oracle) require(v *view, holds bool, format string, args ...any) {
	if !holds {
		o.T.Helper()
		o.T.Fatalf("%s\n%s", fmt.Sprintf(format, args...), v)
	}
}

func (v *view) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "at %s\n%s", time.Duration(v.now).Round(time.Second), config.Marshal(v.cfg))
	for _, n := range v.nodes {
		fmt.Fprintf(&text, "node %s %s %s %v %s draining=%t\n", n.Name, n.Pool, n.Resources, n.Labels, n.State, n.Draining)
		for _, h := range slices.Concat(v.running, v.planned).where(func(h *holding) bool { return h.node == n }) {
			fmt.Fprintf(&text, "    %s\n", h)
		}
	}
	for _, s := range v.asked() {
		spec, r := s.app.Spec, s.members[0]
		fmt.Fprintf(&text, "%s in %s of %s, priority %d, asks in %s for %d × %d × %s %v %s limit %s\n", s, s.app.Queue, spec.User, *spec.Priority, r.Pool, s.count, len(s.members), r.Resources, r.Selector, s.within(), r.TimeLimit)
	}
	for _, r := range v.waiting {
		fmt.Fprintf(&text, "kept for %s/%s from %s: %v\n", v.app(r.App).Spec.Name, r.Request, time.Duration(r.Start).Round(time.Second), r.Spots)
	}
	return text.String()
}

func (h *holding) String() string {
	if h.app == nil {
		return "a stray"
	}
	text := fmt.Sprintf("%s/%s %s %s priority %d %s %v", h.app.Spec.Name, h.request.Name, h.app.Queue, h.app.Spec.User, *h.app.Spec.Priority, h.request.Resources, h.devices)
	if isGang(h.app, h.request) {
		text += " gang"
	}
	if h.row == nil {
		return text + " reserved by " + h.plan.String()
	}
	if h.row.Warning != nil {
		text += fmt.Sprintf(" warned by %s", h.row.Warning.Plan)
	}
	return fmt.Sprintf("%s %s since %s limit %s", h.row.ID, text, time.Duration(h.row.Started).Round(time.Second), h.row.TimeLimit)
}

func TestPromises(t *testing.T) {
	sums := newTally()
	enough := coretest.EachSeed(t, 40, func(t *testing.T, seed uint64) {
		playOut(coretest.NewWorld(t, seed), sums)
	})
	if t.Log(sums.seen, sums.loss, sums.leastLoss); !enough {
		return
	}
	for _, reason := range []model.Reason{model.ReasonGuarantee, model.ReasonFairShare, model.ReasonUserLimit} {
		assert.Less(t, sums.loss[reason], sums.leastLoss[reason]*11/10, "P4: %s plans lose over a tenth more than they must", reason)
	}
	for _, situation := range []string{
		"guarantee", "fair-share", "user-limit", "priority", "master-deadlock", "operator", "above only its guarantee",
		"gang within a rack", "device shared", "gang preempted", "master preempted", "reprieve", "reservation",
		"a guarantee waits", "an entitlement waits", "a user waits", "a priority waits", "a plan that has killed is given up",
	} {
		assert.Positive(t, sums.seen[situation], "no world reached: %s", situation)
	}
}

func TestPromisesWithSeveralResources(t *testing.T) {
	sums := newTally()
	enough := coretest.EachSeed(t, 8, func(t *testing.T, seed uint64) {
		playOut(coretest.NewWorldOfSeveral(t, seed), sums)
	})
	if t.Log(sums.seen); !enough {
		return
	}
	for _, situation := range []string{"dominant shares hold a leaf back", "a kill is judged by dominant shares", "an entitlement waits"} {
		assert.Positive(t, sums.seen[situation], "no world reached: %s", situation)
	}
}

func TestPromisesWithTimeLimits(t *testing.T) {
	sums := newTally()
	enough := coretest.EachSeed(t, 8, func(t *testing.T, seed uint64) {
		playOut(coretest.NewTimedWorld(t, seed), sums)
	})
	if t.Log(sums.seen); !enough {
		return
	}
	for _, situation := range []string{"room must be kept", "backfill", "a start beside kept room"} {
		assert.Positive(t, sums.seen[situation], "no world reached: %s", situation)
	}
}

func playOut(w *coretest.World, sums *tally) {
	o := watch(w, sums)
	o.Play(70, nil)
	o.checkComesToRest()
	o.checkAllFinish()
}

func TestPromisesInRareWorlds(t *testing.T) {
	play := func(newWorld func(testing.TB, uint64) *coretest.World, seeds map[string]uint64) {
		for situation, seed := range seeds {
			t.Run(situation, func(t *testing.T) { playOut(newWorld(t, seed), newTally()) })
		}
	}
	play(coretest.NewWorld, map[string]uint64{
		"a new resource arrives after a plan's last victim has left":      5453,
		"a start raises a floor, which leaves a claimant less":            5020,
		"a master is in the way of a tightly packed gang of two requests": 2373,
		"only the largest victim makes room for a whole gang":             724,
		"a plan within its user's cap waits for its victims":              2857,
		"only the largest victim can cross the user limit":                3726,
		"one costly review comes just before work may backfill":           5061,
		"room is kept for the one task that a cap leaves":                 209,
		"two reservations lie under one max":                              495,
		"a gang needs two victims on one node":                            30118,
		"a gang of small members must be the last victim":                 30962,
		"a node is freed while work of one size is set aside":             30004,
		"the last node that suits an admitted application is drained":     70041,
		"a queue inherits a guarantee, and its user a cap":                110437,
		"one large victim under a max loses less than two small ones":     111090,
		"only a user's shorter request can use kept room":                 131126,
		"a plan is loaded again with a new configuration":                 131127,
	})
	play(coretest.NewWorldOfSeveral, map[string]uint64{
		"a guarantee of one resource extends to the others": 12,
		"branches compare otherwise by cpu than by share":   21,
		"a node lacks one resource, and the pool another":   150,
		"one victim alone makes room for a gang":            286,
		"an operator makes room just as the pool shrinks":   410,
		"only a later member of a gang ends soon":           20394,
		"a gang is the largest victim on its node":          20741,
		"a gang of two requests is the cheapest victim":     130151,
	})
	play(coretest.NewTimedWorld, map[string]uint64{
		"a request is owed room that is soon free":      9,
		"fairness would take old work that soon ends":   10,
		"tasks are in the way of a cap by their number": 30579,
		"a task's plan ends as its master is warned":    30643,
	})
}

// A large pool is searched with less care for the cheapest victims, and keeps every other promise.
func TestPromisesWhereEveryPoolCountsAsLarge(t *testing.T) {
	usual := preempt.LargePool
	preempt.LargePool = 0
	t.Cleanup(func() { preempt.LargePool = usual })
	coretest.EachSeed(t, 12, func(t *testing.T, seed uint64) {
		sums := newTally()
		sums.youngIsCheap = true
		playOut(coretest.NewWorld(t, seed), sums)
	})
}
