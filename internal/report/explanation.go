package report

import (
	"fmt"
	"io"
	"time"

	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Explanation says why an application waits, and what it has lost.
type Explanation struct {
	App    App      `json:"app"`
	Waits  []Wait   `json:"waits"`
	Losses []Loss   `json:"losses"`
	Lines  []string `json:"lines"`
	// Attempts are the latest that have ended, and LastOutput the end of what the latest that failed wrote.
	Attempts   []Attempt `json:"attempts"`
	LastOutput string    `json:"lastOutput,omitempty"`
}

// Wait explains one request that has waiting containers.
type Wait struct {
	Request    string `json:"request"`
	Waiting    int32  `json:"waiting"`
	WaitingFor string `json:"waitingFor"`
	// Limit's fields are single words, so its generated JSON names fit in here.
	Limit         *heddlev1.Limit `json:"limit,omitempty"`
	Place         int32           `json:"place,omitempty"`
	Preemption    string          `json:"preemption,omitempty"`
	ExpectedStart time.Time       `json:"expectedStart,omitzero"`
	Text          string          `json:"text"`
}

// Loss is a container that was preempted.
type Loss struct {
	Container string    `json:"container"`
	Node      string    `json:"node"`
	Time      time.Time `json:"time"`
	// Ran is the work that was lost, in seconds.
	Ran    float64 `json:"ran"`
	ForApp string  `json:"forApp,omitempty"`
	Reason string  `json:"reason"`
}

// ExplanationOf converts an explanation.
func ExplanationOf(e *heddlev1.Explanation) Explanation {
	return Explanation{
		App: AppOf(e.Application),
		Waits: All(e.Waits, func(w *heddlev1.Wait) Wait {
			return Wait{w.Request, w.Waiting, heddlev1.Word(w.Cause), w.Limit, w.Place, w.Preemption, timeOf(w.ExpectedStartTime), w.Text}
		}),
		Losses: All(e.Losses, func(l *heddlev1.Loss) Loss {
			return Loss{
				l.Container, l.Node, timeOf(l.Time), l.Ran.AsDuration().Seconds(),
				l.Warning.GetForApplication(), heddlev1.Word(l.Warning.GetReason()),
			}
		}),
		Lines:    append([]string{}, e.Lines...),
		Attempts: All(e.Attempts, AttemptOf), LastOutput: e.LastOutput,
	}
}

// Explain prints the application's figures, and then the scheduler's sentences.
func Explain(w io.Writer, e Explanation) {
	a := e.App
	terminal.Say(w, "%s, of %s in %s: %s%s", a.Name, a.User, a.Queue, a.State, suffix(", ", a.Message))
	if a.Held {
		terminal.Say(w, "Held until 'heddle update %s --release'", a.Name)
	}
	if len(a.Labels) > 0 {
		terminal.Say(w, "Labels: %s", joinPairs(a.Labels, func(name string) string { return a.Labels[name] }))
	}
	terminal.Say(w, "%d running, %d pending, %d finished, %d preempted\n", a.Running, a.Pending, a.Finished, a.Preempted)
	for _, sentence := range e.Lines {
		terminal.Say(w, "%s", sentence)
	}
	if len(e.Lines) == 0 {
		terminal.Say(w, "Nothing is waiting, and nothing has been preempted.")
	}
	if len(e.Attempts) > 0 {
		fmt.Fprintln(w, "\nThe latest attempts:")
		AttemptTable(w, e.Attempts)
		LastFailure(w, e)
	}
}
