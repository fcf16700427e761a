package results

// Column is one of the figures that tables show for each queue and user.
type Column struct {
	// Key names the figure in JSON, and Title in tables.
	Key, Title string
	Value      func(Figures) float64
	Format     func(float64) string
	// Better is -1 if less is better for the tenant, 1 if more is, and 0 if neither.
	Better int
}

var meanWait = Column{"waits.mean", "mean wait", func(f Figures) float64 { return f.Waits.Mean }, Duration, -1}

// Columns returns the figures to show for a cluster with these resources.
func Columns(resources []string) []Column {
	columns := []Column{
		{"apps", "apps", func(f Figures) float64 { return float64(f.Apps) }, Number, 0},
		{"finishedApps", "finished", func(f Figures) float64 { return float64(f.FinishedApps) }, Number, 1},
		{"rejectedApps", "rejected", func(f Figures) float64 { return float64(f.RejectedApps) }, Number, -1},
		meanWait,
		{"waits.p50", "wait p50", func(f Figures) float64 { return f.Waits.P50 }, Duration, -1},
		{"waits.p95", "wait p95", func(f Figures) float64 { return f.Waits.P95 }, Duration, -1},
		{"waits.p99", "wait p99", func(f Figures) float64 { return f.Waits.P99 }, Duration, -1},
		{"waits.max", "wait max", func(f Figures) float64 { return f.Waits.Max }, Duration, -1},
		{"waits.stillWaiting", "still waiting", func(f Figures) float64 { return float64(f.Waits.StillWaiting) }, Number, -1},
		{"belowGuaranteeSeconds", "below guarantee", func(f Figures) float64 { return f.BelowGuarantee }, Duration, -1},
		{"preempted", "preempted", func(f Figures) float64 { return float64(f.Preempted) }, Number, -1},
		{"lostSeconds", "work lost", func(f Figures) float64 { return f.LostSeconds }, Duration, -1},
	}
	for _, name := range resources {
		columns = append(columns, Column{"utilization." + name, name + " used", func(f Figures) float64 { return f.Utilization[name] }, Percent, 0})
	}
	return columns
}
