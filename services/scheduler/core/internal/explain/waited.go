package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Sampler keeps the cause of each application's wait up to date. The zero Sampler is ready.
//
// It looks at an application whenever that begins to wait, joins or leaves the line, or gains
// or loses a plan. A cause can also change through what others do, and nothing visits the
// waiting then. So it goes round them all, with a few looks on average each time the clock moves,
// and a stock of looks for when more wait for a while. The looks are spent in
// proportion to the time that is about to pass, or the causes of busy spells would count for too much.
type Sampler struct {
	// spent is the part of the stock that is gone, and owed the fraction of a look that is due.
	spent, owed float64
	// lately is the time that has passed, fading over about recentSteps steps.
	lately float64
	next   int
}

const (
	looksPerStep = 4
	stockOfLooks = 1 << 16
	recentSteps  = 256
	// unitsPerLook bounds the work for an application with very many requests.
	unitsPerLook = 8
)

// Pass is called before the clock moves on by d. Behind reports whether a pool has decisions left to make.
func (p *Sampler) Pass(s *state.State, d time.Duration, behind func(*state.Pool) bool) {
	s.EachChangedWait(func(a *state.App) { a.WaitFor(hindrance(a, behind)) })
	// The conversions forbid fused operations, whose results would depend on the processor.
	p.lately = float64(p.lately*(1-1./recentSteps)) + float64(d)
	p.spent = max(p.spent-looksPerStep, 0)
	p.owed += float64(max(stockOfLooks-p.spent, 0) * (float64(d) / p.lately))
	looks := int(p.owed)
	p.owed -= float64(looks)
	for range min(looks, len(s.Hindered)) {
		p.next = (p.next + 1) % len(s.Hindered)
		a := s.Hindered[p.next]
		a.WaitFor(hindrance(a, behind))
		p.spent += float64(1 + len(a.Units)/unitsPerLook)
	}
}

// hindrance returns the first cause that applies to any of an application's first waiting units.
func hindrance(a *state.App, behind func(*state.Pool) bool) (h model.Hindrance) {
	if !a.IsWaiting() {
		return h
	}
	seen := 0
	for _, u := range a.Units {
		if !u.IsWaiting() {
			continue
		}
		cause, o := causeOrRoom(u)
		if cause == model.CauseRoom && !u.KnownFull() && behind(u.Account.Pool) {
			cause = model.CauseTurn
		}
		if seen == 0 || slices.Index(model.Causes, cause) < slices.Index(model.Causes, h.Cause) {
			h = hindranceOf(a, cause, o)
		}
		if seen++; seen == unitsPerLook {
			break
		}
	}
	return h
}

func hindranceOf(a *state.App, cause model.Cause, o state.Obstacle) model.Hindrance {
	h := model.Hindrance{Cause: cause}
	if o.At != nil {
		h.Queue, h.PerUser = o.At.Queue.Path, o.At.Level == state.UserLevel
	}
	if cause == model.CauseAppLimit && h.PerUser {
		if reached, _ := a.ReachedLimit(); reached.Queue == nil {
			h.Queue = ""
		}
	}
	return h
}

// describeWaited splits the time in which an application's containers have waited.
func describeWaited(status model.AppStatus) []string {
	parts := slices.DeleteFunc(slices.Clone(status.Waited.LongestFirst()), func(part model.WaitPart) bool { return roughly(part.Time) == 0 })
	if len(parts) == 0 {
		return nil
	}
	lead := fmt.Sprintf("It has waited %s so far", roughly(status.Waited.Total()))
	if status.State.Ended() {
		lead = fmt.Sprintf("It waited %s", roughly(status.Waited.Total()))
	}
	if len(parts) == 1 {
		return []string{fmt.Sprintf("%s, for %s.", lead, parts[0].Hindrance)}
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = fmt.Sprintf("%s for %s", roughly(part.Time), part.Hindrance)
	}
	return []string{fmt.Sprintf("%s: %s.", lead, strings.Join(texts, ", "))}
}
