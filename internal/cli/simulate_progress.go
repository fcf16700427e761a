package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/terminal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator"
	"github.com/heddle-sched/heddle/services/simulator/results"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// A command shows its progress once it has taken this long, and then this often in a log.
const (
	quietRun       = 2 * time.Second
	runLogInterval = 5 * time.Second
)

// runProgress is a line on how far some simulations have got, which a terminal has redrawn.
type runProgress struct {
	mu    sync.Mutex
	w     io.Writer
	due   time.Time
	drawn bool
}

func newRunProgress(w io.Writer) *runProgress {
	return &runProgress{w: w, due: time.Now().Add(quietRun)}
}

// watch returns an observer for runs that go side by side. The line begins with what, or else with the virtual time.
func (p *runProgress) watch(what string, runs []*scenario.Scenario) simulator.Observer {
	var apps, ended, starts int
	for _, s := range runs {
		apps += s.Len()
	}
	return func(step simulator.Step) error {
		if len(step.Events) == 0 {
			return nil
		}
		p.mu.Lock()
		defer p.mu.Unlock()
		for _, e := range step.Events {
			if e.Type == model.EventAllocate {
				starts++
			} else if e.Type == model.EventApp && e.App.State.Ended() {
				ended++
			}
		}
		if time.Until(p.due) > 0 {
			return nil
		}
		lead := what
		if lead == "" {
			lead = "At " + results.Duration(step.Now.Seconds()) + " of virtual time"
		}
		p.show(fmt.Sprintf("%s: %s started, %s of %s ended.", lead, plural.Of(starts, "container"), results.Number(float64(ended)), plural.Of(apps, "application")))
		return nil
	}
}

func (p *runProgress) show(line string) {
	if p.drawn = terminal.Is(p.w); p.drawn {
		fmt.Fprint(p.w, clearLine, line)
		p.due = time.Now().Add(progressInterval)
	} else {
		fmt.Fprintln(p.w, line)
		p.due = time.Now().Add(runLogInterval)
	}
}

func (p *runProgress) clear() {
	if p.drawn {
		fmt.Fprint(p.w, clearLine)
	}
}
