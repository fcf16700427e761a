package results

import (
	"slices"

	"github.com/heddle-sched/heddle/internal/report"
)

// Comparison is one workload under several configurations. The first is the baseline.
type Comparison struct {
	Runs []Variant `json:"runs"`
	// Changes has every figure of a queue or user that differs from the baseline's.
	Changes []Change `json:"changes"`
}

// Variant is the run under one configuration.
type Variant struct {
	Config  string   `json:"config"`
	Seconds float64  `json:"seconds"`
	Summary Summary  `json:"summary"`
	Notes   []string `json:"notes"`
	Report  *Report  `json:"-"`
}

// Change is one figure that a configuration changes, for a queue or for a user.
type Change struct {
	Config string `json:"config"`
	Queue  string `json:"queue,omitempty"`
	User   string `json:"user,omitempty"`
	// Figure is its key in a summary, such as "waits.p95".
	Figure   string  `json:"figure"`
	Baseline float64 `json:"baseline"`
	Value    float64 `json:"value"`
	Effect   Effect  `json:"effect,omitempty"`
}

// Effect says what a change means for the tenant. It is empty if that depends on the tenant.
type Effect string

// The effects.
const (
	Better Effect = "better"
	Worse  Effect = "worse"
)

func (c Column) effect(baseline, value float64) Effect {
	switch gain := (value - baseline) * float64(c.Better); {
	case gain > 0:
		return Better
	case gain < 0:
		return Worse
	}
	return ""
}

// Compare lists what changes from the first report to each of the others. configs names them.
func Compare(configs []string, reports []*Report) *Comparison {
	c := &Comparison{Changes: []Change{}}
	for i, r := range reports {
		c.Runs = append(c.Runs, Variant{configs[i], r.Seconds, r.Summary, r.Notes, r})
	}
	queues, users, columns := c.Queues(), c.Users(), c.columns()
	for run := 1; run < len(c.Runs); run++ {
		for _, queue := range queues {
			c.addChanges(Change{Queue: queue.Name}, queue, run, columns)
		}
		for _, user := range users {
			c.addChanges(Change{User: user.Name}, user, run, columns)
		}
	}
	return c
}

func (c *Comparison) addChanges(change Change, tenant Tenant, run int, columns []Column) {
	before, after := tenant.Runs[0], tenant.Runs[run]
	for _, column := range columns {
		change.Config, change.Figure = c.Runs[run].Config, column.Key
		if change.Baseline, change.Value = column.Value(before), column.Value(after); change.Baseline == change.Value {
			continue
		}
		change.Effect = tenant.effect(column, run)
		c.Changes = append(c.Changes, change)
	}
}

// columns holds for every run, since they all have the same nodes.
func (c *Comparison) columns() []Column {
	return append(Columns(c.Runs[0].Summary.Resources), causeColumns()...)
}

// Tenant is a queue or a user, with its figures in each run. They are zero in a run that does not have it.
type Tenant struct {
	Name string
	Runs []Figures
}

// effect is empty for a queue that has no work in one of the runs: its waits there are not short, but missing.
func (t Tenant) effect(column Column, run int) Effect {
	if t.Runs[0].Apps == 0 || t.Runs[run].Apps == 0 {
		return ""
	}
	return column.effect(column.Value(t.Runs[0]), column.Value(t.Runs[run]))
}

// Queues returns the queues that had applications in any run, parents first.
func (c *Comparison) Queues() []Tenant {
	queues := c.tenants(func(s Summary) []Figures { return s.Queues })
	slices.SortFunc(queues, func(a, b Tenant) int { return compareQueues(a.Name, b.Name) })
	return queues
}

// Users returns the users.
func (c *Comparison) Users() []Tenant {
	return c.tenants(func(s Summary) []Figures { return s.Users })
}

func (c *Comparison) tenants(of func(Summary) []Figures) []Tenant {
	var tenants []Tenant
	places := map[string]int{}
	for run, variant := range c.Runs {
		for _, f := range of(variant.Summary) {
			if f.Apps == 0 {
				continue
			}
			if _, known := places[f.Name]; !known {
				places[f.Name], tenants = len(tenants), append(tenants, Tenant{f.Name, make([]Figures, len(c.Runs))})
			}
			tenants[places[f.Name]].Runs[run] = f
		}
	}
	return tenants
}

// Configs returns the names of the configurations.
func (c *Comparison) Configs() []string {
	return report.All(c.Runs, func(v Variant) string { return v.Config })
}
