// Package lint finds the traps in a valid configuration: settings that are
// legal and seldom do what their author meant. It also works out each queue's
// effective figures, by the core's own arithmetic. It prints nothing.
package lint

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/configfile"
	"github.com/heddle-sched/heddle/services/scheduler/config/yarn"
)

// Finding is one trap.
type Finding struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Trap names its kind, such as "max-below-guarantee".
	Trap string `json:"trap"`
	// Queue is empty for a setting of the whole cluster.
	Queue       string `json:"queue"`
	Consequence string `json:"consequence"`
	// Fix is in the words of the file's own format.
	Fix string `json:"fix"`
}

// Queue holds a queue's effective figures in one pool.
type Queue struct {
	Path      string  `json:"path"`
	Pool      string  `json:"pool"`
	Guarantee Amounts `json:"guarantee"`
	Max       Amounts `json:"max"`
	Weight    float64 `json:"weight"`
	// The next two are for leaves and templates: what a lone user, and all masters, may hold.
	UserCap     Amounts `json:"userCap,omitempty"`
	MasterLimit Amounts `json:"masterLimit,omitempty"`
	Preemptible bool    `json:"preemptible"`
	Stopped     bool    `json:"stopped"`

	settings *config.Queue
	parent   *Queue
	children []*Queue
	// stated is its guarantee before any scaling down.
	stated Amounts
}

// Report is the result of a check.
type Report struct {
	// Queues has the default pool's tree, parents first, and then the queues with a share in each other pool.
	Queues []*Queue
	// Findings are in order of file and line.
	Findings []Finding
}

// Check examines a configuration. cluster is the size of the default pool.
// If it is empty, figures are parts of a cluster of any size that holds the
// guarantees, and a trap is reported only if it would hold at every such size.
func Check(file *configfile.File, cluster resource.List) Report {
	c := &checker{File: file, guaranteed: map[string]bool{}}
	for _, trap := range file.Traps {
		c.Findings = append(c.Findings, Finding{trap.File, trap.Line, trap.Name, trap.Queue, trap.Consequence, trap.Fix})
	}
	defaultPool, otherPools := resolve(file.Config, config.DefaultPool, cluster), pools(file.Config)
	c.checkShares(defaultPool)
	c.Queues = defaultPool
	for _, pool := range otherPools {
		queues := resolve(file.Config, pool, nil)
		c.checkShares(queues)
		for _, q := range queues {
			q.compact()
		}
		c.Queues = append(c.Queues, queues...)
	}
	c.checkCapacity(defaultPool[0], append(otherPools, config.DefaultPool))
	for _, q := range defaultPool {
		c.checkUserCap(q)
		c.checkMasters(q)
	}
	c.checkProtected(defaultPool)
	c.checkACLs(defaultPool)
	c.checkCounted()
	c.checkRules(defaultPool)
	slices.SortStableFunc(c.Findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line))
	})
	return c.Report
}

type checker struct {
	*configfile.File
	Report
	// guaranteed has the paths of the queues with a guarantee in some pool.
	guaranteed map[string]bool
}

// wording has one text for each format.
type wording struct{ heddle, capacity, fair string }

func (c *checker) say(w wording) string {
	return map[yarn.Scheduler]string{"": w.heddle, yarn.Capacity: w.capacity, yarn.Fair: w.fair}[c.Scheduler]
}

// report adds a finding at the line of a queue's setting.
func (c *checker) report(trap, queue, key, fix, format string, args ...any) {
	at := c.Locate(queue, key)
	c.Findings = append(c.Findings, Finding{at.File, at.Line, trap, queue, fmt.Sprintf(format, args...), fix})
}

func (c *checker) counts(name string) bool {
	return len(c.Config.CountedResources) == 0 || slices.Contains(c.Config.CountedResources, name)
}

// find returns the first resource that is counted and meets the test.
func (c *checker) find(q *Queue, test func(name string) bool) (string, bool) {
	names := q.Max.names()
	i := slices.IndexFunc(names, func(name string) bool { return c.counts(name) && test(name) })
	if i < 0 {
		return "", false
	}
	return names[i], true
}
