package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/nodetype"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/store"
)

// Load derives everything from the rows alone. It makes room for the named
// resources and pool too, which a node is about to bring.
func Load(log *Log, names []string, pool string) *State {
	rows := log.Rows.Snapshot().Read()
	s := &State{
		Log: log, Config: rows.Config(),
		Queues: map[string]*Queue{}, Nodes: map[string]*Node{}, Apps: map[model.AppID]*App{}, Users: map[string]*User{},
		Plans:      map[model.PlanID]*Reservation{},
		queueNames: map[string][]*Queue{}, histories: map[model.HistoryKey]*History{}, homeless: map[string]int{}, Creators: map[string]int{},
		dependents: map[model.AppID]map[*App]bool{},
	}
	s.Catalog.Names = NamesInUse(rows, names)
	s.Catalog.Devices = s.Catalog.Named(s.Config.Devices)
	for row := range rows.Histories() {
		s.histories[row.HistoryKey] = &History{History: *row}
	}
	s.loadQueues(rows)
	s.openPool(config.DefaultPool)
	s.openPool(PoolName(pool))
	for _, row := range slices.SortedFunc(rows.Nodes(""), func(a, b *model.Node) int { return cmp.Compare(a.Serial, b.Serial) }) {
		s.openNode(row)
	}
	s.Settle()
	s.loadApps(rows)
	s.loadContainers(rows)
	s.Settle()
	for _, a := range s.AppsByAge() {
		a.resumeWaits(rows.Waits(a.ID))
	}
	s.loadReservations(rows)
	for q := range s.Root.Walk() {
		s.watchIdle(q)
	}
	s.departures = len(s.histories) - mostAbsent // or leaders that each see few leave would never thin them
	return s
}

// Reload derives everything again, as Load does, from all that this state knows.
func (s *State) Reload(names []string, pool string) *State {
	s.bookUse()
	s.WholeSnapshot()
	next := Load(s.Log, names, pool)
	next.carryOver(s)
	for _, h := range s.unsavedHistories {
		if kept := next.histories[h.HistoryKey]; kept != nil {
			next.noteUnsaved(kept)
		}
	}
	return next
}

// Settle settles every pool.
func (s *State) Settle() {
	for _, p := range s.Pools {
		p.Settle()
	}
}

func (s *State) loadQueues(rows store.Reader) {
	s.attach(newQueue(nil, config.RootName, &s.Config.Root, false), 0)
	s.reshapeTree(s.Root, &s.Config.Root)
	for _, row := range slices.SortedFunc(rows.Queues(), func(a, b *model.Queue) int { return cmp.Compare(a.Serial, b.Serial) }) {
		// A journal that was cut off within a group may have a queue without its parent or template.
		if q := s.Draft(row.Path, !row.Parent); s.IsDraft(q) {
			s.create(q.Parent, "")
			q.creator = row.Creator
			s.attach(q, row.Serial)
		} else if q == nil || !q.Dynamic {
			s.forgetDynamic(row.Path)
		}
	}
}

// loadApps opens the applications that are live or occupy room.
func (s *State) loadApps(rows store.Reader) {
	occupied := map[model.AppID]bool{}
	for row := range rows.Containers(0) {
		occupied[row.App] = occupied[row.App] || row.Queue != ""
	}
	for stored := range rows.Apps(0) {
		s.lastApp = max(s.lastApp, stored.ID)
		if stored.State.Ended() && !occupied[stored.ID] {
			continue
		}
		row, leaf := withWholeDevices(stored, s.Config.Devices), s.Draft(stored.Queue, true)
		if leaf == nil || !leaf.Leaf {
			row = new(*row)
			row.State, row.Ended, row.Message = model.AppFailed, s.Now, fmt.Sprintf("its queue %s no longer exists", row.Queue)
		}
		if row != stored {
			s.Rows.Put(row)
			s.apps.note(row.ID, row)
		}
		if leaf != nil && leaf.Leaf {
			s.create(leaf, "")
			s.openApp(row)
		}
	}
}

// withWholeDevices returns the row, or a copy in which each request for more than one device is for whole ones.
func withWholeDevices(row *model.App, devices []string) *model.App {
	spec, changed := *row.Spec, false
	round := func(r model.Request) model.Request {
		rounded := nodetype.RoundToDevices(r.Resources, devices)
		r.Resources, changed = rounded, changed || !slices.Equal(rounded, r.Resources)
		return r
	}
	if spec.Requests = slices.Clone(spec.Requests); spec.Master != nil {
		spec.Master = new(round(*spec.Master))
	}
	for i, r := range spec.Requests {
		spec.Requests[i] = round(r)
	}
	if changed {
		row = new(*row)
		row.Spec = &spec
	}
	return row
}

func (s *State) loadContainers(rows store.Reader) {
	for row := range rows.Plans() {
		r := s.newPlan(model.Warning{Plan: row.Plan, Reason: row.Reason, For: row.App, Deadline: row.Start})
		r.ByOperator, r.madeAt, r.Killed = row.ByOperator, row.Made, row.Killed
		s.lastPlan = max(s.lastPlan, row.Plan)
	}
	for row := range rows.Containers(0) {
		var r *Request
		if row.Queue != "" {
			r = s.Apps[row.App].Request(row.Request)
		}
		c := s.Nodes[row.Node].charge(row, r)
		if s.lastContainer = max(s.lastContainer, row.ID); c.Row != row {
			s.Rows.Put(c.Row)
		}
		if row.Warning != nil {
			s.Plans[row.Warning.Plan].addVictim(c)
		}
	}
	for _, p := range s.Pools {
		for _, n := range p.NodeList {
			n.reindex()
		}
	}
}

func (s *State) loadReservations(rows store.Reader) {
	for row := range rows.Plans() {
		r, app := s.Plans[row.Plan], s.Apps[row.App]
		r.tookVictims = r.tookVictims || row.Reason != "" // they may all have left
		if spots := s.spotsOf(row); len(spots) > 0 {
			r.reserve(spots[0].Request.Unit, spots)
			r.Unit.sync()
		} else if app != nil {
			app.inherited = append(app.inherited, r)
			app.sync()
		}
	}
	for _, p := range s.Pools {
		row := rows.Pool(p.Name)
		if row == nil {
			continue
		}
		p.Contended, p.mix, p.mixDue, p.table = row.Contended, row.Mix, row.MixDue, nil
		for _, label := range row.Labels {
			p.types.TypeBy(label)
		}
		for i := range row.Kept { // a review makes the others again
			kept := &row.Kept[i]
			if u := s.Apps[kept.App].Request(kept.Request).Unit; u.firstCall {
				u.Keep(s.spotsOf(kept), kept.Start, u.Containers())
			}
		}
	}
}

func (s *State) spotsOf(row *model.Reservation) (spots []Spot) {
	for _, spot := range row.Spots {
		n, r := s.Nodes[spot.Node], s.Apps[row.App].Request(spot.Request)
		spots = append(spots, Spot{n, r, spot.Count, n.footOf(r.Size, spot.Devices)})
	}
	return spots
}

// NamesInUse returns the names together with those of all nodes and containers.
func NamesInUse(rows store.Reader, names []string) []string {
	for row := range rows.Nodes("") {
		names = vec.WithNames(names, row.Resources)
	}
	for row := range rows.Containers(0) {
		names = vec.WithNames(names, row.Resources)
	}
	return names
}
