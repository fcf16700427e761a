package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/simulator/results"
)

// The most queues, and resources of each, that are plotted.
const (
	maxQueues    = 24
	maxResources = 3
)

// headroom keeps a full plot from touching its top.
const headroom = 1.04

var (
	held      = legendEntry{"held", "#6a9fdc"}
	waiting   = legendEntry{"asked for and waiting", "#f0b254"}
	guarantee = legendEntry{"guarantee", "#1c2430"}
	ceiling   = legendEntry{"max (for the whole cluster, its size)", "#c8372d"}
)

// The heights of a plot of usage, and of the strip above it that shows what waits.
const (
	usageHeight   = 170
	waitingHeight = 70
)

func (p *plotter) usageSection() section {
	s := section{
		Title: "Usage against guarantee",
		Intro: "Each point is a mean over " + results.Duration(p.time.slice()) + ". " +
			"What a queue holds above its guarantee is borrowed. What waits is drawn above, to a scale of its own.",
	}
	leaves := results.Leaves(p.Queues())
	if len(leaves) > maxQueues {
		s.Intro += fmt.Sprintf(" These are the %d busiest of %d leaves.", maxQueues, len(leaves))
		leaves = first(leaves, maxQueues, func(f results.Figures) float64 { return highest(slices.Collect(maps.Values(f.Utilization))) })
	}
	queues := []string{config.RootName}
	for _, leaf := range leaves {
		queues = append(queues, leaf.Name)
	}
	tracks := p.usedTracks()
	row := plotRow{Legend: []legendEntry{held, waiting, guarantee, ceiling}, Columns: min(len(p.Runs), 3)}
	if len(p.Runs) == 1 {
		row.Columns = max(len(tracks[config.RootName]), 2)
	}
	for _, queue := range slices.Compact(queues) {
		for _, track := range tracks[queue] {
			p.drawUsage(&row, track)
		}
		// With several resources, each queue starts a row of its own.
		if len(tracks[config.RootName]) > 1 {
			s.Plots, row = append(s.Plots, row), plotRow{Columns: row.Columns}
		}
	}
	if len(row.Plots) > 0 {
		s.Plots = append(s.Plots, row)
	}
	return s
}

// usedTracks returns, for each queue, its tracks of the resources that the cluster was shortest of.
func (p *plotter) usedTracks() map[string][]results.Track {
	used := map[results.Track]bool{}
	for _, run := range p.Runs {
		for track, points := range run.Report.History.Usage {
			if slices.ContainsFunc(points, func(point results.Point) bool { return point.Used+point.Asked > 0 }) {
				used[track] = true
			}
		}
	}
	busy := p.Runs[0].Summary.Queues[0].Utilization
	tracks := map[string][]results.Track{}
	for _, track := range slices.SortedFunc(maps.Keys(used), func(a, b results.Track) int {
		return cmp.Or(cmp.Compare(busy[b.Resource], busy[a.Resource]), cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Pool, b.Pool))
	}) {
		if len(tracks[track.Queue]) < maxResources {
			tracks[track.Queue] = append(tracks[track.Queue], track)
		}
	}
	return tracks
}

// usage is one track in one run, as the plot's points. A line is nil where there is none to draw.
type usage struct{ held, waiting, guarantee, max []float64 }

func (p *plotter) usageOf(track results.Track, run results.Variant) usage {
	means := func(track results.Track, value func(results.Point) int64) []float64 {
		return p.time.means(run.Report.History.Usage[track], run.Seconds, func(at results.Point) float64 {
			return resource.Whole(track.Resource, value(at))
		})
	}
	limit := func(at results.Point) int64 { return at.Max }
	u := usage{
		held:      means(track, func(at results.Point) int64 { return at.Used }),
		waiting:   means(track, func(at results.Point) int64 { return at.Asked }),
		guarantee: means(track, func(at results.Point) int64 { return at.Guarantee }),
		max:       means(track, limit),
	}
	if track.Queue == config.RootName || highest(u.guarantee) == 0 {
		u.guarantee = nil
	}
	// A max that is the whole cluster would only flatten the plot of a queue that stays far below it.
	cluster := results.Track{Queue: config.RootName, Pool: track.Pool, Resource: track.Resource}
	far := highest(u.held) < highest(u.max)/2 && slices.Equal(u.max, means(cluster, limit))
	if track != cluster && (far || highest(u.max) == 0) {
		u.max = nil
	}
	return u
}

// drawUsage adds a plot of the track for each run.
func (p *plotter) drawUsage(row *plotRow, track results.Track) {
	runs := report.All(p.Runs, func(run results.Variant) usage { return p.usageOf(track, run) })
	var top, mostWaiting float64
	for _, u := range runs {
		top, mostWaiting = max(top, highest(u.held, u.guarantee, u.max)), max(mostWaiting, highest(u.waiting))
	}
	units := plainUnits
	if resource.InBytes(track.Resource) {
		units = byteUnits
	}
	y, above := newAxis(headroom*top, units, valueSteps), newAxis(mostWaiting, units, 2)
	for i, u := range runs {
		layers := []layer{{p.area(held, u.held, y), y, waitingHeight, usageHeight}}
		for _, line := range []struct {
			entry  legendEntry
			values []float64
		}{{guarantee, u.guarantee}, {ceiling, u.max}} {
			if line.values != nil {
				layers = append(layers, layer{p.overlay(line.entry, line.values, y), y, waitingHeight, usageHeight})
			}
		}
		strip := p.area(waiting, u.waiting, above)
		strip.XAxis.Show = new(false)
		layers = append(layers, layer{strip, above, 0, waitingHeight})
		p.draw(row, usageCaption(track, p.Runs[i].Config), waitingHeight+usageHeight, stack(layers))
	}
}

func usageCaption(track results.Track, run string) string {
	caption := track.Queue + " · " + track.Resource
	if track.Queue == config.RootName {
		caption = "Whole cluster · " + track.Resource
	}
	if track.Pool != config.DefaultPool {
		caption += " in " + track.Pool
	}
	if run != "" {
		caption += " · " + run
	}
	return caption
}

// first returns the tenants that score highest in any run, the highest first.
func first(tenants []results.Tenant, count int, score func(results.Figures) float64) []results.Tenant {
	best := func(t results.Tenant) (top float64) {
		for _, f := range t.Runs {
			top = max(top, score(f))
		}
		return top
	}
	tenants = slices.DeleteFunc(slices.Clone(tenants), func(t results.Tenant) bool { return best(t) == 0 })
	slices.SortStableFunc(tenants, func(a, b results.Tenant) int { return cmp.Compare(best(b), best(a)) })
	return tenants[:min(len(tenants), count)]
}
