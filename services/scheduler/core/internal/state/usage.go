package state

import (
	"cmp"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// usageTable has what each user in each leaf used in each period. It is kept only where there is a journal.
type usageTable struct {
	periods map[model.Period]*usagePeriod
	// unwritten has the entries that differ from their rows, and unsaved those that the journal lacks.
	unwritten, unsaved []*usageEntry
	// restoredUntil is the time up to which the last leader saved it.
	restoredUntil model.Time
	// used and lost are scratch space.
	used, lost model.Work
}

type usagePeriod struct {
	entries map[model.UsageKey]*usageEntry
	// These count the entries that name a user: by user, by configured queue, and all.
	byUser, byQueue map[string]int
	named           int
}

type usageEntry struct {
	model.Usage
	row                *model.Usage // nil until it is written
	unwritten, unsaved bool
}

// RestoreUsage takes over the usage of a journal's whole state.
func (l *Log) RestoreUsage(stored model.Durable) {
	configured := map[string]bool{}
	for path := range stored.Config.Walk() {
		configured[path] = true
	}
	l.usage.restoredUntil = stored.UsageUntil
	for _, row := range stored.Usage {
		l.Rows.Put(row)
		e := l.usage.period(row.Period).open(row.UsageKey, nearest(row.Queue, func(path string) bool { return configured[path] }))
		e.row, e.Used, e.Lost = row, slices.Clone(row.Used), slices.Clone(row.Lost)
	}
}

// nearest returns the queue at or above a path that passes a test, or root.
func nearest(path string, test func(string) bool) string {
	for path != "" && !test(path) {
		path = config.ParentPath(path)
	}
	return cmp.Or(path, config.RootName)
}

func (t *usageTable) period(of model.Period) *usagePeriod {
	if t.periods == nil {
		t.periods = map[model.Period]*usagePeriod{}
	}
	if t.periods[of] == nil {
		t.periods[of] = &usagePeriod{entries: map[model.UsageKey]*usageEntry{}, byUser: map[string]int{}, byQueue: map[string]int{}}
	}
	return t.periods[of]
}

func (p *usagePeriod) open(key model.UsageKey, configured string) *usageEntry {
	e := &usageEntry{Usage: model.Usage{UsageKey: key}}
	if p.entries[key] = e; key.User != "" {
		p.byUser[key.User]++
		p.byQueue[configured]++
		p.named++
	}
	return e
}

// entry returns the one for a key, or past the limits one that names less. Tenants can
// invent users and dynamic queues, but a queue of the configuration always keeps its own total.
func (s *State) entry(key model.UsageKey) *usageEntry {
	p := s.usage.period(key.Period)
	if e := p.entries[key]; e != nil {
		return e
	}
	configured := nearest(key.Queue, func(path string) bool { return s.Queues[path] != nil && !s.Queues[path].Dynamic })
	if key.User == "" {
		return p.open(key, configured)
	}
	full := p.named >= model.MaxUsage || p.byQueue[configured] >= model.MaxUsagePerQueue
	if full || p.byUser[key.User] >= model.MaxUsagePerUser {
		key.Queue = configured
	}
	if full && p.entries[key] == nil {
		key.User = ""
	}
	if e := p.entries[key]; e != nil {
		return e
	}
	return p.open(key, configured)
}

func (s *State) addUsage(key model.UsageKey, used, lost model.Work, part float64) {
	t, e := &s.usage, s.entry(key)
	e.Used.Add(used, part)
	e.Lost.Add(lost, part)
	if !e.unwritten {
		e.unwritten, t.unwritten = true, append(t.unwritten, e)
	}
	if !e.unsaved {
		e.unsaved, t.unsaved = true, append(t.unsaved, e)
	}
}

// spread divides work evenly over the time in which it was done. A loss belongs to the end of that.
func (s *State) spread(queue, user string, over model.Period, used, lost model.Work) {
	for at, done := over.From, len(used)+len(lost) == 0; !done; {
		period, kept := model.UsagePeriod(at, s.Now)
		key, part, losses := model.UsageKey{Period: period, Queue: queue, User: user}, 1.0, model.Work(nil)
		if over.To > over.From {
			part = float64(min(period.To, over.To)-at) / float64(over.To-over.From)
		}
		if at, done = period.To, period.To >= over.To; done {
			losses = lost
		}
		if kept {
			s.addUsage(key, used, nil, part)
			s.addUsage(key, nil, losses, 1)
		}
	}
}

func (s *State) writeUsage() {
	for _, e := range s.usage.unwritten {
		e.row, e.unwritten = &model.Usage{UsageKey: e.UsageKey, Used: slices.Clone(e.Used), Lost: slices.Clone(e.Lost)}, false
		s.Rows.Put(e.row)
	}
	s.usage.unwritten = nil
}

// UsageSnapshot returns rows that have the usage up to now.
func (s *State) UsageSnapshot() *store.Snapshot {
	s.bookUse()
	s.writeUsage()
	return s.Snapshot()
}

func (s *State) saveUsage() {
	s.bookUse()
	s.writeUsage()
	s.ageUsage()
	s.writeUsage()
	out := &s.out.Durable
	for _, e := range s.usage.unsaved {
		if e.unsaved = false; e.row != nil {
			out.Usage = append(out.Usage, e.row)
		}
		out.UsageUntil = s.Now
	}
	s.usage.unsaved = nil
}

// ageUsage merges old hours into days and old days into months, and drops old months. What is left of that waits for the next save.
func (s *State) ageUsage() {
	moved := 0
	for _, old := range slices.SortedFunc(maps.Keys(s.usage.periods), func(a, b model.Period) int { return cmp.Or(cmp.Compare(a.To, b.To), cmp.Compare(b.From, a.From)) }) {
		into, kept := model.UsagePeriod(old.From, s.Now)
		// A period can be longer than is due if the clock has been set back.
		if moved >= model.MaxUsage || (kept && into.To.Sub(into.From) <= old.To.Sub(old.From)) {
			continue
		}
		s.writeUsage()
		entries := slices.SortedFunc(maps.Values(s.usage.periods[old].entries), func(a, b *usageEntry) int {
			return cmp.Or(cmp.Compare(a.Queue, b.Queue), cmp.Compare(a.User, b.User))
		})
		for _, e := range entries {
			if kept {
				s.addUsage(model.UsageKey{Period: into, Queue: e.Queue, User: e.User}, e.Used, e.Lost, 1)
			}
			s.Rows.Delete(e.row)
			e.row, s.out.Durable.RemovedUsage = nil, append(s.out.Durable.RemovedUsage, e.UsageKey)
		}
		delete(s.usage.periods, old)
		moved += len(entries)
	}
}
