package report

import (
	"io"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Sample is a count of containers, and the first of them.
type Sample struct {
	Count      int32       `json:"count"`
	Containers []Container `json:"containers"`
}

// SampleOf converts a list that the scheduler may have cut short.
func SampleOf(first []*heddlev1.Container, count int32) Sample {
	return Sample{count, All(first, ContainerOf)}
}

func (s Sample) counted() string {
	if s.Count == 0 {
		return "no containers"
	}
	return plural.Of(s.Count, "container")
}

// PrintVictims says what happens to the containers, as in "Warned 2 containers", and lists them.
func (s Sample) PrintVictims(w io.Writer, verb string) {
	if s.Count == 0 {
		terminal.Say(w, "%s %s.", verb, s.counted())
		return
	}
	terminal.Say(w, "%s %s:", verb, s.counted())
	Table(w, []string{"ID", "APP", "REQUEST", "NODE", "RESOURCES", "YIELDS TO"}, All(s.Containers, func(c Container) []string {
		return []string{c.ID, c.App, c.Request, c.Node, c.Resources.String(), c.yieldsTo()}
	}))
	if rest := int(s.Count) - len(s.Containers); rest > 0 {
		terminal.Say(w, "and %d more", rest)
	}
}

// Forecast is the result of a dry run. App and Queue are set for a submission.
type Forecast struct {
	App     string   `json:"app,omitempty"`
	Queue   string   `json:"queue,omitempty"`
	Starts  Sample   `json:"starts"`
	Later   Sample   `json:"later"`
	Victims Sample   `json:"victims"`
	Notes   []string `json:"notes"`
}

// ForecastOf converts a forecast. The application is nil for a configuration's.
func ForecastOf(app *heddlev1.Application, f *heddlev1.Forecast) Forecast {
	return Forecast{
		App: app.GetName(), Queue: app.GetQueue(),
		Starts: SampleOf(f.Starts, f.StartCount), Later: SampleOf(f.Later, f.LaterCount), Victims: SampleOf(f.Victims, f.VictimCount),
		Notes: append([]string{}, f.Notes...),
	}
}

// PrintForecast prints what would start, what would be preempted, and the scheduler's notes.
func PrintForecast(w io.Writer, f Forecast) {
	if f.Queue != "" {
		terminal.Say(w, "Would submit %s to %s.", f.App, f.Queue)
	}
	terminal.Say(w, "Would start %s now.", f.Starts.counted())
	f.Victims.PrintVictims(w, "Would preempt")
	if f.Later.Count > 0 {
		terminal.Say(w, "Would then start %s.", f.Later.counted())
	}
	for _, note := range f.Notes {
		terminal.Say(w, "%s", note)
	}
}
