package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/report"
)

// absent fills the cell of something that was not measured.
const absent = "-"

// median is zero if the system did not run, or has no such figure.
func median[T cmp.Ordered](o outcome, system string, figure func(trial.Result) T) T {
	var values []T
	for _, result := range o.runs[system] {
		values = append(values, figure(result))
	}
	return trial.Percentile(values, 50)
}

func (o outcome) rate(system string) float64 { return median(o, system, trial.Result.Rate) }

func (o outcome) memory(system string) uint64 {
	return median(o, system, func(r trial.Result) uint64 { return r.Memory })
}

func (o outcome) ask(system string) time.Duration {
	return median(o, system, func(r trial.Result) time.Duration { return r.Ask })
}

func printJSON(w io.Writer, outcomes []outcome) error {
	type rates struct {
		Workload string  `json:"workload"`
		Peer     float64 `json:"peer,omitempty"`
		Core     float64 `json:"core,omitempty"`
		Live     float64 `json:"live,omitempty"`
	}
	list := make([]rates, len(outcomes))
	for i, o := range outcomes {
		rate := func(system string) float64 { return math.Round(o.rate(system)*100) / 100 }
		list[i] = rates{o.name, rate(systemPeer), rate(systemCore), rate(systemLive)}
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(list)
}

func printTables(w io.Writer, outcomes []outcome) {
	var rows [][]string
	named := map[string]outcome{}
	for _, o := range outcomes {
		named[o.name] = o
		peer := cell(o.rate(systemPeer), trial.Number)
		if slices.ContainsFunc(o.runs[systemPeer], func(r trial.Result) bool { return r.Capped }) {
			peer += " (capped)"
		}
		rows = append(rows, slices.Concat(
			[]string{o.name, peer, cell(o.rate(systemCore), trial.Number)}, atLeast(o.coreGoal, o.rate(systemCore), o.rate(systemPeer)),
			[]string{cell(o.rate(systemLive), trial.Number)}, atLeast(o.liveGoal, o.rate(systemLive), o.rate(systemPeer)),
		))
	}
	report.Table(w, []string{"CONTAINERS A SECOND", "PEER", "CORE", "RATIO", "GOAL", "LIVE", "RATIO", "GOAL"}, rows)

	small, ok := named[tenants.name]
	if !ok {
		return
	}
	noOp := median(small, systemLive, func(r trial.Result) time.Duration { return r.NoOp })
	fmt.Fprintln(w)
	report.Table(w, []string{"AFTER TENANTS", "HEDDLE", "BESIDE", "RATIO", "GOAL"}, [][]string{
		atMost("live heap: core, peer", 0.5, small.memory(systemCore), small.memory(systemPeer), trial.MiB),
		atMost("one more ask, p99: core, peer", 1, small.ask(systemCore), small.ask(systemPeer), trial.Millis),
		atMost("one more ask, p99: live, no-op call", 10, small.ask(systemLive), noOp, trial.Millis),
	})

	if large, ok := named[tenfold.name]; ok {
		fmt.Fprintln(w)
		report.Table(w, []string{"PER CONTAINER", "TENFOLD", "TENANTS", "RATIO", "GOAL"}, growth(large, small))
	}
}

func growth(large, small outcome) [][]string {
	seconds := func(r trial.Result) float64 { return 1 / r.Rate() }
	bytes := func(r trial.Result) float64 { return float64(r.Memory) / float64(r.Started) }
	row := func(name, system string, figure func(trial.Result) float64, scale float64, unit string) []string {
		return atMost(name, 1.5, median(large, system, figure), median(small, system, figure),
			func(x float64) string { return trial.Number(x*scale) + unit })
	}
	return [][]string{
		row("time, core", systemCore, seconds, 1e6, " µs"),
		row("time, live", systemLive, seconds, 1e6, " µs"),
		row("live heap, core", systemCore, bytes, 1, " B"),
		row("resident, live", systemLive, bytes, 1, " B"),
	}
}

type number interface{ ~float64 | ~int64 | ~uint64 }

func cell[T number](value T, format func(T) string) string {
	if value == 0 {
		return absent
	}
	return format(value)
}

func times(ratio float64) string { return trial.Number(ratio) + "x" }

// atLeast returns the cells of a ratio and of its goal.
func atLeast(goal, value, base float64) []string {
	switch {
	case value == 0 || base == 0:
		return []string{absent, absent}
	case goal == 0:
		return []string{times(value / base), absent}
	}
	return []string{times(value / base), trial.Verdict(times(goal), value/base >= goal)}
}

// atMost returns a whole row, for a figure of which less is better.
func atMost[T number](name string, goal float64, value, base T, format func(T) string) []string {
	row := []string{name, cell(value, format), cell(base, format)}
	if value == 0 || base == 0 {
		return append(row, absent, absent)
	}
	ratio := float64(value) / float64(base)
	return append(row, times(ratio), trial.Verdict("at most "+times(goal), ratio <= goal))
}
