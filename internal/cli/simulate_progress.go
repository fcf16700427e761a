package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// A run shows its progress once it has taken this long, and then this often in a log.
const (
	quietRun       = 2 * time.Second
	runLogInterval = 5 * time.Second
)

// runProgress is a line on how far a simulation has got, which a terminal has redrawn.
type runProgress struct {
	w                   io.Writer
	due                 time.Time
	apps, ended, starts int
	drawn               bool
}

func newRunProgress(w io.Writer, apps int) *runProgress {
	return &runProgress{w: w, due: time.Now().Add(quietRun), apps: apps}
}

func (p *runProgress) observe(step simulator.Step) error {
	for _, e := range step.Events {
		if e.Type == model.EventAllocate {
			p.starts++
		} else if e.Type == model.EventApp && e.App.State.Ended() {
			p.ended++
		}
	}
	now := time.Now()
	if now.Before(p.due) {
		return nil
	}
	line := fmt.Sprintf("At %s of virtual time: %s started, %s of %s ended.", results.Duration(step.Now.Seconds()),
		plural.Of(p.starts, "container"), results.Number(float64(p.ended)), plural.Of(p.apps, "application"))
	if p.drawn = terminal.Is(p.w); p.drawn {
		fmt.Fprint(p.w, clearLine, line)
		p.due = now.Add(progressInterval)
	} else {
		fmt.Fprintln(p.w, line)
		p.due = now.Add(runLogInterval)
	}
	return nil
}

func (p *runProgress) clear() {
	if p.drawn {
		fmt.Fprint(p.w, clearLine)
	}
}
