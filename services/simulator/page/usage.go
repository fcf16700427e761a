package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/go-analyze/charts"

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

var usageLegend = []legendEntry{{"held", "#6a9fdc"}, {"asked for and waiting", "#f0b254"}, {"guarantee (for the whole cluster, its size)", "#1c2430"}}

func (p *plotter) usageSection() section {
	s := section{
		Title: "Usage against guarantee",
		Intro: "Each point is a mean over " + results.Duration(p.time.slice()) + ". " +
			"What a queue holds above the line is borrowed. What waits is drawn on top, up to the size of the cluster.",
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
	row := plotRow{Legend: usageLegend, Columns: min(len(p.Runs), 3)}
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

// drawUsage adds a plot of the track for each run.
func (p *plotter) drawUsage(row *plotRow, track results.Track) {
	whole := func(value int64) float64 { return resource.Whole(track.Resource, value) }
	var cluster int64
	for _, point := range p.Runs[0].Report.History.Usage[results.Track{Queue: config.RootName, Pool: track.Pool, Resource: track.Resource}] {
		cluster = max(cluster, point.Guarantee, point.Used)
	}
	var top float64
	series := make([][][]float64, len(p.Runs))
	for i, run := range p.Runs {
		for _, value := range []func(results.Point) float64{
			func(at results.Point) float64 { return whole(at.Used) },
			func(at results.Point) float64 { return whole(max(min(at.Used+at.Asked, cluster), at.Used)) },
			func(at results.Point) float64 { return whole(at.Guarantee) },
		} {
			series[i] = append(series[i], p.time.means(run.Report.History.Usage[track], run.Seconds, value))
		}
		top = max(top, headroom*highest(series[i]...))
	}
	y := newAxis(top, plainUnits, valueSteps)
	if resource.InBytes(track.Resource) {
		y = newAxis(top, byteUnits, valueSteps)
	}
	for i, run := range p.Runs {
		held, wanted, guarantee := series[i][0], series[i][1], series[i][2]
		areas := p.lines([]legendEntry{usageLegend[1], usageLegend[0]}, [][]float64{grounded(wanted), grounded(held)}, y)
		areas.FillArea, areas.FillOpacity, areas.LineStrokeWidth = new(true), 255, 0.1
		// A chart fills all of its series or none, so the guarantee is a second chart over the first.
		line := p.lines(usageLegend[2:], [][]float64{guarantee}, y)
		line.Theme = line.Theme.WithBackgroundColor(charts.ColorTransparent).WithAxisSplitLineColor(charts.ColorTransparent)
		line.XAxis.LabelFontStyle.FontColor, line.YAxis[0].LabelFontStyle.FontColor = invisible, invisible
		p.draw(row, usageCaption(track, run.Config), 190, func(painter *charts.Painter) error {
			return cmp.Or(painter.LineChart(areas), painter.LineChart(line))
		})
	}
}

// grounded turns missing values into zeros, since an area cannot be filled across them.
func grounded(values []float64) []float64 {
	return report.All(values, func(value float64) float64 {
		if value == charts.GetNullValue() {
			return 0
		}
		return value
	})
}

var invisible = charts.ColorWhite.WithAlpha(1)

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
