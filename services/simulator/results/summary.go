package results

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Summary has the figures of a whole run.
type Summary struct {
	// Resources names all that the nodes offered.
	Resources []string `json:"resources"`
	// Queues has root first, and each parent before its children. A parent's figures cover them.
	Queues []Figures `json:"queues"`
	// Users' figures cover all queues.
	Users []Figures `json:"users"`
	// Transfers has the most frequent first.
	Transfers []Transfer `json:"transfers"`
}

// Figures describe how one queue or user fared. Times are in seconds.
type Figures struct {
	Name         string `json:"name"`
	Apps         int    `json:"apps"`
	FinishedApps int    `json:"finishedApps"`
	RejectedApps int    `json:"rejectedApps"`
	Waits        Waits  `json:"waits"`
	// BelowGuarantee is how long a queue asked for more while it held less than its
	// guarantee. For a user it is the part of that time in which the user was waiting there.
	BelowGuarantee float64 `json:"belowGuaranteeSeconds"`
	// Utilization is the part of the whole cluster that it held, on average, from 0 to 1.
	Utilization map[string]float64 `json:"utilization"`
	Preempted   int                `json:"preempted"`
	// LostSeconds is how long the preempted containers had run, and Lost that time multiplied by their sizes.
	LostSeconds float64            `json:"lostSeconds"`
	Lost        map[string]float64 `json:"lostResourceSeconds"`
}

// Waits describe, in seconds, how long containers waited to start. A gang counts once.
type Waits struct {
	Count int `json:"count"`
	// StillWaiting are among them, with their waits up to the end.
	StillWaiting int     `json:"stillWaiting"`
	Mean         float64 `json:"mean"`
	P50          float64 `json:"p50"`
	P95          float64 `json:"p95"`
	P99          float64 `json:"p99"`
	Max          float64 `json:"max"`
}

// Transfer counts the containers that one leaf lost to another, or to itself, under one rule.
type Transfer struct {
	From string `json:"from"`
	// To is empty if an operator named no beneficiary.
	To         string `json:"to"`
	Reason     string `json:"reason"`
	Containers int    `json:"containers"`
}

func (r *recorder) summarize(queues []report.Queue, end time.Duration) Summary {
	for _, name := range slices.Sorted(maps.Keys(r.nodes)) {
		r.closeNode(name, end)
	}
	for key, since := range r.belowSince {
		accountOf(r.queues, key[0]).below.add(since, end)
	}
	for _, a := range r.queues {
		a.below = a.below.within(spans{{0, end}})
	}
	for key, m := range r.members {
		m.user.below = append(m.user.below, m.waiting.within(r.queues[key[0]].below)...)
	}
	s := Summary{Resources: append([]string{}, slices.Sorted(maps.Keys(r.capacity))...), Transfers: []Transfer{}}
	s.Queues = report.All(r.addUpTree(queues), func(path string) Figures { return r.figures(path, r.queues[path]) })
	s.Users = report.All(slices.Sorted(maps.Keys(r.users)), func(name string) Figures { return r.figures(name, r.users[name]) })
	for transfer, count := range r.transfers {
		transfer.Containers = count
		s.Transfers = append(s.Transfers, transfer)
	}
	slices.SortFunc(s.Transfers, func(a, b Transfer) int {
		return cmp.Or(b.Containers-a.Containers, cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To), cmp.Compare(a.Reason, b.Reason))
	})
	return s
}

// addUpTree gives each parent its children's figures. It returns every queue
// that there is or that had an application, parents first.
func (r *recorder) addUpTree(queues []report.Queue) []string {
	for _, q := range queues {
		accountOf(r.queues, q.Path)
	}
	for _, leaf := range slices.Collect(maps.Keys(r.queues)) {
		for path := range lineage(leaf) {
			accountOf(r.queues, path)
		}
	}
	paths := slices.SortedFunc(maps.Keys(r.queues), compareQueues)
	for _, path := range slices.Backward(paths[1:]) {
		r.queues[config.ParentPath(path)].absorb(r.queues[path])
	}
	return paths
}

func compareQueues(a, b string) int {
	return slices.Compare(strings.Split(a, "."), strings.Split(b, "."))
}

func (r *recorder) figures(name string, a *account) Figures {
	f := Figures{
		Name: name, Apps: a.apps, FinishedApps: a.finishedApps, RejectedApps: a.rejectedApps,
		Waits: a.waits.figures(), BelowGuarantee: a.below.length().Seconds(),
		Preempted: a.preempted, LostSeconds: round(a.lostSeconds),
		Utilization: map[string]float64{}, Lost: map[string]float64{},
	}
	f.Waits.StillWaiting = a.stillWaiting
	for resource, offered := range r.capacity {
		f.Utilization[resource], f.Lost[resource] = 0, round(a.lost[resource])
		if offered > 0 {
			f.Utilization[resource] = round(a.used[resource] / offered)
		}
	}
	return f
}
