package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Attempt is a container that has ended.
type Attempt struct {
	Container string    `json:"container"`
	Request   string    `json:"request"`
	Task      int32     `json:"task"`
	Attempt   int32     `json:"attempt,omitempty"`
	Node      string    `json:"node"`
	Started   time.Time `json:"started,omitzero"`
	Ended     time.Time `json:"ended,omitzero"`
	Outcome   string    `json:"outcome"`
	ExitCode  *int32    `json:"exitCode,omitempty"`
	Message   string    `json:"message,omitempty"`
}

// AttemptOf converts a container that has ended.
func AttemptOf(c *heddlev1.Container) Attempt {
	a := Attempt{c.Id, c.Request, c.Task, c.Attempt, c.Node, timeOf(c.StartTime), timeOf(c.EndTime), heddlev1.Word(c.Outcome), nil, c.ExitMessage}
	if c.ExitCode != nil {
		a.ExitCode = &c.ExitCode.Value
	}
	return a
}

func (a Attempt) failed() bool { return a.Outcome == "failed" || a.Outcome == "timed-out" }

// String says how it ended, in a sentence.
func (a Attempt) String() string {
	text := fmt.Sprintf("Task %d of %s %s on %s", a.Task, a.Request, strings.ReplaceAll(a.Outcome, "-", " "), a.Node)
	if a.failed() && a.ExitCode != nil {
		text += fmt.Sprint(" with exit code ", *a.ExitCode)
	}
	return text + suffix(": it ", a.Message)
}

// AttemptTable prints one row for each attempt.
func AttemptTable(w io.Writer, attempts []Attempt) {
	header := []string{"CONTAINER", "REQUEST", "TASK", "ATTEMPT", "NODE", "RAN", "OUTCOME", "EXIT CODE", "MESSAGE"}
	Table(w, header, All(attempts, func(a Attempt) []string {
		attempt, ran, code := "", "-", ""
		if a.Attempt > 0 {
			attempt = itoa(a.Attempt)
		}
		if a.ExitCode != nil {
			code = itoa(*a.ExitCode)
		}
		if !a.Started.IsZero() {
			ran = a.Ended.Sub(a.Started).Round(time.Millisecond).String()
		}
		return []string{a.Container, a.Request, itoa(a.Task), attempt, a.Node, ran, a.Outcome, code, a.Message}
	}))
}

// LastFailure prints how the latest attempt that failed ended, and its last lines.
func LastFailure(w io.Writer, e Explanation) {
	for _, a := range slices.Backward(e.Attempts) {
		if !a.failed() {
			continue
		}
		if e.LastOutput == "" {
			terminal.Say(w, "%s.", a.String())
			return
		}
		terminal.Say(w, "%s. Its last lines:", a.String())
		for line := range strings.Lines(terminal.Output(e.LastOutput)) {
			fmt.Fprintln(w, "  |", strings.TrimSuffix(line, "\n"))
		}
		return
	}
}
