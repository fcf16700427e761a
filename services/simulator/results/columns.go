package results

import (
	"fmt"
	"slices"
)

// Column is one of the figures that tables show for each queue and user.
type Column struct {
	// Key names the figure in JSON, and Title in tables, which leave out one that has none.
	Key, Title string
	Value      func(Figures) float64
	Format     func(float64) string
	// Better is -1 if less is better for the tenant, 1 if more is, and 0 if neither.
	Better int
}

var (
	meanWait     = Column{"jobWaits.mean", "mean wait", func(f Figures) float64 { return f.JobWaits.Mean }, Duration, -1}
	rejectedApps = Column{"rejectedApps", "rejected", func(f Figures) float64 { return float64(f.RejectedApps) }, Number, -1}
	stillWaiting = Column{"jobWaits.stillWaiting", "still waiting", func(f Figures) float64 { return float64(f.JobWaits.StillWaiting) }, Number, -1}
	belowShare   = Column{"belowGuaranteeSeconds", "below guarantee", func(f Figures) float64 { return f.BelowGuarantee }, Duration, -1}
)

// Columns returns the figures of a cluster with these resources.
func Columns(resources []string) []Column {
	columns := []Column{
		{"apps", "apps", func(f Figures) float64 { return float64(f.Apps) }, Number, 0},
		{"finishedApps", "finished", func(f Figures) float64 { return float64(f.FinishedApps) }, Number, 1},
		rejectedApps, stillWaiting, meanWait,
		{"jobWaits.p50", "wait p50", func(f Figures) float64 { return f.JobWaits.P50 }, Duration, -1},
		{"jobWaits.p95", "wait p95", func(f Figures) float64 { return f.JobWaits.P95 }, Duration, -1},
		{"jobWaits.p99", "", func(f Figures) float64 { return f.JobWaits.P99 }, Duration, -1},
		{"jobWaits.max", "wait max", func(f Figures) float64 { return f.JobWaits.Max }, Duration, -1},
		{"slowdown", "slowdown", func(f Figures) float64 { return f.Slowdown }, Ratio, -1},
	}
	for _, name := range resources {
		columns = append(columns,
			Column{"usefulUtilization." + name, name + " useful", func(f Figures) float64 { return f.Useful[name] }, Percent, 0},
			Column{"utilization." + name, "", func(f Figures) float64 { return f.Utilization[name] }, Percent, 0})
	}
	return append(columns, []Column{
		{"workLost", "work lost", func(f Figures) float64 { return f.WorkLost }, Percent, -1},
		{"preempted", "preempted", func(f Figures) float64 { return float64(f.Preempted) }, Number, -1},
		belowShare,
		{"lostSeconds", "", func(f Figures) float64 { return f.LostSeconds }, Duration, -1},
		{"waits.mean", "", func(f Figures) float64 { return f.Waits.Mean }, Duration, -1},
		{"waits.p50", "", func(f Figures) float64 { return f.Waits.P50 }, Duration, -1},
		{"waits.p95", "", func(f Figures) float64 { return f.Waits.P95 }, Duration, -1},
		{"waits.p99", "", func(f Figures) float64 { return f.Waits.P99 }, Duration, -1},
		{"waits.max", "", func(f Figures) float64 { return f.Waits.Max }, Duration, -1},
		{"waits.stillWaiting", "", func(f Figures) float64 { return float64(f.Waits.StillWaiting) }, Number, -1},
	}...)
}

// titled returns the columns that tables show.
func titled(columns []Column) []Column {
	return slices.DeleteFunc(columns, func(c Column) bool { return c.Title == "" })
}

// Ratio writes a slowdown.
func Ratio(ratio float64) string { return fmt.Sprintf("%.1f", ratio) }
