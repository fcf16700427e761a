package crash

import (
	"context"
	"fmt"
	"math/rand/v2"
	"runtime/debug"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

const (
	stormSteps  = 1500
	calmRounds  = 3000
	nodeTimeout = 30 * time.Second
)

// flaw is a mistake that the driver makes on purpose, to show that the checks work.
type flaw int

const (
	acknowledgesEarly flaw = iota + 1
	forgetsRoster
	hidesInventory
)

// world is one run: a storm of work and faults, then a calm in which all must end.
type world struct {
	random *rand.Rand
	flaw   flaw
	now    model.Time
	calm   bool

	disk   disk
	leader *leader // nil between a crash and the restart
	agents []*agent
	users
	truth

	trace []string
	seen  map[string]int
}

type violation struct{ error }

func newWorld(seed uint64, seen map[string]int) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), now: 1, seen: seen, truth: newTruth()}
	w.disk = disk{Records: journal.Records{}, world: w}
	for i := range 2 + w.random.IntN(3) {
		w.agents = append(w.agents, newAgent(w, i))
	}
	return w
}

func (w *world) run() (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case violation:
			err = cause
		default:
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	w.storm()
	w.calmDown()
	w.checkEnd()
	return nil
}

func (w *world) storm() {
	// Runs differ in which faults are common, so that some are deep in one kind.
	often := func(most int) int { return w.random.IntN(most + 1) }
	someAgent := func(do func(*agent)) func() { return func() { do(pick(w, w.agents)) } }
	ifLeading := func(do func(*leader)) func() {
		return func() {
			if w.leader != nil {
				do(w.leader)
			}
		}
	}
	var steps []func()
	for _, step := range []struct {
		weight int
		do     func()
	}{
		{30, func() { w.pass(time.Duration(w.random.IntN(1500)) * time.Millisecond) }},
		{10, w.restart},
		{12, ifLeading(func(*leader) { w.newCall() })},
		{8, ifLeading(func(*leader) { w.repeatCall() })},
		{40, ifLeading((*leader).decide)},
		{40, ifLeading((*leader).persist)},
		{40, ifLeading((*leader).send)},
		{10 + often(30), ifLeading((*leader).commit)},
		{30, ifLeading((*leader).acknowledge)},
		{40, someAgent((*agent).connect)},
		{70, someAgent((*agent).deliverUp)},
		{70, someAgent((*agent).deliverDown)},

		{1 + often(5), ifLeading((*leader).crash)},
		{often(3), someAgent((*agent).drop)},
		{often(10), someAgent((*agent).repeat)},
		{often(1), someAgent((*agent).losePower)},
		{often(1), someAgent((*agent).cutOff)},
	} {
		for range step.weight {
			steps = append(steps, step.do)
		}
	}
	for range stormSteps {
		pick(w, steps)()
	}
}

func (w *world) calmDown() {
	w.calm = true
	w.restart()
	for range calmRounds {
		for _, a := range w.agents {
			a.exchangeAll()
		}
		done := w.windUp()
		l := w.leader
		for _, step := range []func(){l.decide, l.persist, l.send, l.commit, l.acknowledge} {
			step()
		}
		if done && w.idle() {
			return
		}
		w.pass(time.Second)
	}
	for app := range w.leader.core.Snapshot().Read().Apps(0) {
		explanation, _ := w.leader.core.Explain(app.ID)
		w.require(app.State.Ended(), "%s never ended: %v", app.Spec.Name, explanation.Lines)
	}
	w.require(false, "the cluster never came to rest: %+v", w.leader.core.Cluster())
}

func (w *world) idle() bool {
	for _, a := range w.agents {
		if a.stream == nil || len(a.stream.up)+len(a.stream.down)+a.host.Running()+a.host.Unacknowledged() > 0 {
			return false
		}
	}
	cluster := w.leader.core.Cluster()
	return cluster.RunningApps+cluster.WaitingApps == 0
}

func (w *world) pass(d time.Duration) {
	w.now = w.now.Add(d)
	for _, a := range w.agents {
		a.advance()
	}
	if w.leader != nil {
		w.leader.tick()
	}
}

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func pick[T any](w *world, from []T) T { return from[w.random.IntN(len(from))] }

func (w *world) note(format string, args ...any) {
	w.trace = append(w.trace, fmt.Sprintf("%8.3f ", time.Duration(w.now).Seconds())+fmt.Sprintf(format, args...))
}

func (w *world) reached(situation string, really bool) {
	if really {
		w.seen[situation]++
	}
}

func (w *world) require(holds bool, format string, args ...any) {
	if !holds {
		panic(violation{fmt.Errorf(format, args...)})
	}
}

func (w *world) must(err error) { w.require(err == nil, "%v", err) }

// disk fails some writes, before or after they have taken effect.
type disk struct {
	journal.Records
	world *world
	// failures is how many more writes fail.
	failures int
	// rows are the core's as of the last write that landed.
	rows *store.Snapshot
}

func (d *disk) Write(_ context.Context, changes journal.Records) error {
	w := d.world
	if w.oneIn(30) {
		d.failures = 1 + w.random.IntN(4)
	}
	fails := d.failures > 0 && !w.calm
	lands := !fails || w.oneIn(2)
	w.note("write: fails %t, lands %t", fails, lands)
	w.reached("write lost", !lands)
	w.reached("write failed and landed", fails && lands)
	if lands {
		d.Apply(changes)
		if w.leader != nil {
			d.rows = w.leader.persisted
		}
	}
	if fails {
		d.failures--
		return journal.ErrFull
	}
	return nil
}
