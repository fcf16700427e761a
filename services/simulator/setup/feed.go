package setup

import (
	"time"

	"github.com/heddle-sched/heddle/services/simulator/scenario"
	"github.com/heddle-sched/heddle/services/simulator/trace"
)

// feed makes a trace's jobs into applications, each with its queue and its time.
type feed struct {
	*trace.Fitted
	queues map[*trace.Owner]string
	load   float64
}

func (f *feed) At(i int) time.Duration {
	at, _ := scenario.ScaleLoad(f.Job(i).At, f.load) // the last has been checked
	return at
}

func (f *feed) App(i int) *scenario.App {
	app := f.Fitted.App(i)
	app.At, app.Queue = f.At(i), f.queues[f.Job(i).Owner]
	return app
}
