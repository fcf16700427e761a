package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Work is cores, devices or bytes, times seconds, by resource.
type Work map[string]float64

// Usage is what was used in a period, and the part of that which preemption threw away.
type Usage struct {
	Rows  []UsageRow `json:"usage"`
	Since time.Time  `json:"since"`
	Until time.Time  `json:"until"`
	by    heddlev1.UsageKey
}

// UsageRow is that of a queue, a user, or a user in a queue.
type UsageRow struct {
	Queue string `json:"queue,omitempty"`
	User  string `json:"user,omitempty"`
	Used  Work   `json:"usedResourceSeconds"`
	Lost  Work   `json:"lostResourceSeconds"`
}

// UsageOf converts a list of usage. Each row gets every resource.
func UsageOf(list *heddlev1.ListUsageResponse, by heddlev1.UsageKey) Usage {
	none := Work{}
	for _, u := range list.Usage {
		for name := range u.UsedResourceSeconds {
			none[name] = 0
		}
	}
	whole := func(some Work) Work {
		all := maps.Clone(none)
		for name, value := range some {
			all[name] = math.Round(value*1000) / 1000
		}
		return all
	}
	return Usage{Since: timeOf(list.StartTime), Until: timeOf(list.EndTime), by: by, Rows: All(list.Usage, func(u *heddlev1.Usage) UsageRow {
		return UsageRow{u.Queue, u.User, whole(u.UsedResourceSeconds), whole(u.LostResourceSeconds)}
	})}
}

// Resources names all that were used.
func (u Usage) Resources() []string {
	if len(u.Rows) == 0 {
		return nil
	}
	return slices.Sorted(maps.Keys(u.Rows[0].Used))
}

// names returns those of a queue and a user by which the list is.
func (u Usage) names(queue, user string) []string {
	switch u.by {
	case heddlev1.UsageKey_USAGE_KEY_QUEUE:
		return []string{queue}
	case heddlev1.UsageKey_USAGE_KEY_USER:
		return []string{user}
	}
	return []string{queue, user}
}

// UsageTable prints resource-hours.
func UsageTable(w io.Writer, u Usage) {
	const stamp = "2006-01-02 15:04"
	fmt.Fprintf(w, "From %s to %s UTC\n", u.Since.Format(stamp), u.Until.Format(stamp))
	resources := u.Resources()
	Table(w, append(u.names("QUEUE", "USER"), UsageHeader(resources)...), All(u.Rows, func(r UsageRow) []string {
		return append(u.names(r.Queue, orDash(r.User)), UsageCells(resources, r.Used, r.Lost)...)
	}))
}

// UsageCSV writes resource-seconds.
func UsageCSV(w io.Writer, u Usage) error {
	resources, header := u.Resources(), u.names("queue", "user")
	for _, name := range resources {
		header = append(header, name+"_seconds", name+"_lost_seconds")
	}
	return CSV(w, append(header, "since", "until"), All(u.Rows, func(r UsageRow) []string {
		cells := u.names(Text(r.Queue), Text(r.User))
		for _, name := range resources {
			cells = append(cells, Decimal(r.Used[name]), Decimal(r.Lost[name]))
		}
		return append(cells, u.Since.Format(time.RFC3339), u.Until.Format(time.RFC3339))
	}))
}

// UsageHeader has the titles of UsageCells.
func UsageHeader(resources []string) (titles []string) {
	for _, name := range resources {
		titles = append(titles, strings.ToUpper(HoursOf(name)), "LOST")
	}
	return titles
}

// UsageCells has the hours used and lost of each resource.
func UsageCells(resources []string, used, lost Work) (cells []string) {
	for _, name := range resources {
		cells = append(cells, Hours(name, used[name]), Hours(name, lost[name]))
	}
	return cells
}

// HoursOf names the unit of Hours.
func HoursOf(name string) string {
	if resource.InBytes(name) {
		return name + " Gi-hours"
	}
	return name + "-hours"
}

// Hours writes resource-seconds as hours of a core, a device or 1Gi, to at least three digits.
func Hours(name string, seconds float64) string {
	hours := seconds / time.Hour.Seconds()
	if resource.InBytes(name) {
		hours /= 1 << 30
	}
	scale := math.Pow10(min(max(2-int(math.Floor(math.Log10(max(hours, 1e-6)))), 0), 6))
	return humanize.Commaf(math.Round(hours*scale) / scale)
}
