package simulator

import (
	"errors"
	"fmt"
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/core"
)

// ErrEndless means that a run was given up because it was getting nowhere.
var ErrEndless = errors.New("the run does not end")

// Without progress, a run may take this many rounds and wasted containers, and
// this many more for each container that has run at once.
const (
	patience             = 100_000
	patiencePerContainer = 20
)

// guard notices a run that would never end. Progress is an arrival or a finished
// task, of which there are only so many; with an until, it is also the passing of time.
type guard struct {
	idle, peak int
	// last is the latest exit that finished no task, if there has been one since the last progress.
	last core.Exit
}

func (g *guard) progress() { g.idle, g.last = 0, core.Exit{} }

func (g *guard) setback(exit core.Exit) { g.idle, g.last = g.idle+1, exit }

func (g *guard) check(s *Simulation, next time.Duration) error {
	if s.scenario.Until != nil && next > s.now {
		g.progress()
	}
	g.peak = max(g.peak, s.host.Running())
	if g.idle++; g.idle < patience+patiencePerContainer*g.peak {
		return nil
	}
	cause := "the scheduler keeps waking"
	if status, ok := s.core.AppStatus(g.last.App); ok {
		cause = fmt.Sprintf("containers of %s/%s keep ending as %s", status.Spec.Name, g.last.Request, g.last.Outcome)
	}
	if s.scenario.Until != nil {
		return fmt.Errorf("%w: time stands still at %v while %s", ErrEndless, s.now, cause)
	}
	return fmt.Errorf("%w: by %v no task has finished for a long time, and %s; set until, or pass --until", ErrEndless, s.now.Round(time.Second), cause)
}
