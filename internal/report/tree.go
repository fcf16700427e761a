package report

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/list"

	"github.com/heddle-sched/heddle/internal/terminal"
)

const (
	barWidth  = 20
	barLegend = "█ used within the guarantee  ▓ borrowed  ░ guaranteed, unused  · up to the max"
)

// QueueTree prints queues, given parents first, as a tree with a bar for each
// resource. A full bar is the max of the first queue.
func QueueTree(w io.Writer, queues []Queue) {
	if len(queues) == 0 {
		return
	}
	tree := list.NewWriter()
	tree.SetStyle(list.StyleConnectedLight)
	var rows [][]string
	depth := strings.Count(queues[0].Path, ".")
	for _, q := range queues {
		own := resourceRows(q, queues[0])
		for line, row := range own {
			counts := []string{"", "", ""}
			if line == 0 {
				counts = []string{"", itoa(q.Running), itoa(q.Pending)}
			}
			rows = append(rows, append(counts, row...))
		}
		for ; depth < strings.Count(q.Path, "."); depth++ {
			tree.Indent()
		}
		for ; depth > strings.Count(q.Path, "."); depth-- {
			tree.UnIndent()
		}
		tree.AppendItem(terminal.Line(q.title()) + strings.Repeat("\n ", len(own)-1))
	}
	// The first queue needs no branch of its own.
	branch := len([]rune(list.StyleConnectedLight.CharItemSingle + " "))
	for i, line := range strings.Split(tree.Render(), "\n") {
		rows[i][0] = strings.TrimRight(string([]rune(line)[branch:]), " ")
	}
	Table(w, []string{"QUEUE", "RUNNING", "PENDING", "RESOURCE", "USED", "GUARANTEE", "ENTITLED", "MAX", ""}, rows)
	fmt.Fprintf(w, "\n%s\n", barLegend)
}

func (q Queue) title() string {
	if q.Stopped {
		return q.Path + " (stopped)"
	}
	return q.Path
}

// resourceRows has a row for each resource that the queue holds, wants or is
// promised, or for the top queue each that there is, and at least one row.
func resourceRows(q, top Queue) [][]string {
	var rows [][]string
	for _, p := range q.Pools {
		full := top.pool(p.Pool).Max
		shown := Quantities{}
		for _, amounts := range []Quantities{p.Used, p.Asked, p.Guarantee} {
			maps.Copy(shown, amounts)
		}
		if q.Path == top.Path {
			maps.Copy(shown, full)
		}
		for _, name := range slices.Sorted(maps.Keys(shown)) {
			label := name
			if len(q.Pools) > 1 {
				label = p.Pool + ": " + name
			}
			rows = append(rows, []string{
				label, p.Used.cell(name), p.Guarantee.cell(name), p.Entitlement.cell(name), p.Max.cell(name),
				bar(p.Used.amount(name), p.Guarantee.amount(name), p.Max.amount(name), full.amount(name)),
			})
		}
	}
	if rows == nil {
		return [][]string{make([]string, 6)}
	}
	return rows
}

func (q Queue) pool(name string) QueuePool {
	for _, p := range q.Pools {
		if p.Pool == name {
			return p
		}
	}
	return QueuePool{}
}

func bar(used, guarantee, limit, full float64) string {
	if full == 0 {
		return ""
	}
	// Rounding up keeps a small amount from vanishing.
	cells := func(amount float64) int { return int(math.Ceil(min(amount, full) * barWidth / full)) }
	u, g, m := cells(used), cells(guarantee), cells(limit)
	return strings.Repeat("█", min(u, g)) + strings.Repeat("▓", max(u-g, 0)) +
		strings.Repeat("░", max(g-u, 0)) + strings.Repeat("·", max(m-max(u, g), 0))
}
