package crash

import (
	"bytes"
	"reflect"
	"slices"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

type task struct {
	app     model.AppID
	request string
	index   int32
}

func taskOf(c *model.Container) task { return task{c.App, c.Request, c.Task} }

// truth is what has really happened, which no crash erases.
type truth struct {
	// ranToItsEnd has the tasks that finished on a node, and acknowledgedTasks
	// those of them that an agent was told it could forget.
	ranToItsEnd, acknowledgedTasks map[task]bool
	launches                       map[task][]*model.Container
	// sentOnce has the tasks that run at most once, and whose launch has been sent.
	sentOnce           map[task]bool
	launched, finished map[model.ContainerID]bool
	specs              map[model.AppID]*model.AppSpec
	// gangLaunches has the launches of each gang, under its first member.
	gangLaunches map[task][][]*model.Container
	// excused containers may run beside another copy: they were told to stop, or their node was given up.
	excused map[model.ContainerID]bool
}

func newTruth() truth {
	return truth{
		ranToItsEnd: map[task]bool{}, acknowledgedTasks: map[task]bool{}, launches: map[task][]*model.Container{},
		launched: map[model.ContainerID]bool{}, excused: map[model.ContainerID]bool{}, finished: map[model.ContainerID]bool{},
		sentOnce: map[task]bool{}, specs: map[model.AppID]*model.AppSpec{}, gangLaunches: map[task][][]*model.Container{},
	}
}

func (w *world) giveUp(node string) {
	for _, copies := range w.launches {
		for _, c := range copies {
			w.excused[c.ID] = w.excused[c.ID] || c.Node == node
		}
	}
}

func (w *world) runs(c *model.Container) bool {
	running, _ := w.agentOf(c.Node).host.Inventory(c.Node)
	return slices.ContainsFunc(running, func(r *runtime.Container) bool { return r.ID == uint64(c.ID) })
}

func (w *world) checkOnce(c *model.Container) {
	if t := taskOf(c); w.specs[c.App].AtMostOnce {
		w.require(!w.sentOnce[t], "%v runs at most once, and is launched again as %s", t, c.ID)
		w.sentOnce[t] = true
		w.reached("launched at most once", true)
	}
}

func (w *world) checkExit(c *runtime.Container) {
	w.require(c.Result.Outcome != runtime.Refused, "%s was overfilled by %s", c.Node(), model.ContainerID(c.ID))
	if c.Result.Outcome == runtime.Finished {
		w.ranToItsEnd[task{model.AppID(c.App), c.Request, c.Task}] = true
		w.finished[model.ContainerID(c.ID)] = true
	}
	w.reached("timed out", c.Result.Outcome == runtime.TimedOut)
}

// checkDevices requires a launch to name its devices, and to overfill none of them on the node itself.
func (a *agent) checkDevices(c *model.Container) {
	const device = 1000
	amount, devices := c.Resources.Get("gpu"), c.Devices["gpu"]
	a.require(int64(len(devices)) == (amount+device-1)/device, "%s asks for %s, and has the devices %v", c.ID, c.Resources, devices)
	running, _ := a.host.Inventory(c.Node)
	for _, index := range devices {
		held := int64(0)
		for _, other := range running {
			if slices.Contains(other.Devices["gpu"], index) {
				held += min(other.Resources.Get("gpu"), device)
			}
		}
		a.require(held <= device && int64(index)*device < a.nodeOf(c.Node).Resources.Get("gpu"), "device %d of %s was overfilled by %s", index, c.Node, c.ID)
		a.reached("device shared", held > amount)
	}
}

func (l *leader) checkEvent(e model.Event) {
	if e.Type == model.EventNodeRemoved {
		l.note("%s is given up", e.Node.Name)
		l.reached("node given up", true)
		l.giveUp(e.Node.Name)
	}
	c := e.Container
	if c == nil {
		return
	}
	t := taskOf(c)
	l.note("%s %s %v on %s %s", e.Type, c.ID, t, c.Node, e.Outcome)
	switch {
	case e.Type == model.EventAllocate:
		l.require(!l.launched[c.ID], "the id %s was used twice", c.ID)
		l.checkGangMember(c)
		l.reached("resumed from a checkpoint", c.Saved > 0)
		l.require(!l.counted[t] && !l.acknowledgedTasks[t], "%v was acknowledged as finished, and is launched again as %s", t, c.ID)
		for _, earlier := range l.launches[t] {
			l.require(l.excused[earlier.ID] || l.isStopping(earlier.ID) || !l.runs(earlier), "%v is launched as %s while %s still runs", t, c.ID, earlier.ID)
		}
		l.launched[c.ID], l.launches[t] = true, append(l.launches[t], c)
	case e.Type == model.EventAdopt:
		l.reached("adopted", true)
		l.noteAdopted(c)
		l.reached("second copy stopped", l.isStopping(c.ID) && len(l.launches[t]) > 1)
		row := l.core.Snapshot().Read().Container(c.ID)
		l.reached("warning adopted", row != nil && row.Warning != nil)
	case e.Outcome == model.OutcomeFinished && t.request != model.MasterRequest:
		l.require(!l.counted[t], "%v counts as finished twice, the second time as %s", t, c.ID)
		l.counted[t] = true
	}
}

func (l *leader) isStopping(id model.ContainerID) bool {
	row := l.core.Snapshot().Read().Container(id)
	return row != nil && row.Stopping
}

func finishedTasks(apps []*model.App) map[task]bool {
	finished := map[task]bool{}
	for _, app := range apps {
		for i, progress := range app.Progress {
			for _, r := range progress.Finished {
				for index := r.From; index < r.To; index++ {
					finished[task{app.ID, app.Spec.Requests[i].Name, int32(index)}] = true
				}
			}
		}
	}
	return finished
}

// checkLoaded requires a journal to hold all that was acknowledged, and exactly
// the rows that the core had when it was last written.
func (w *world) checkLoaded(state journal.State) {
	w.checkAcknowledged(state.Config, state.Apps)
	if w.disk.rows == nil || w.flaw == forgetsRoster {
		return
	}
	rows := w.disk.rows.Read()
	w.require(bytes.Equal(config.Marshal(rows.Config()), config.Marshal(state.Config)), "the journal has another configuration than the core had")
	w.require(reflect.DeepEqual(slices.Collect(rows.Apps(0)), state.Apps), "the journal has other applications than the core had")
	w.require(reflect.DeepEqual(slices.Collect(rows.Queues()), state.Queues), "the journal has other queues than the core had")
	w.require(slices.EqualFunc(slices.Collect(rows.Nodes("")), state.Nodes, func(a, b *model.Node) bool {
		return reflect.DeepEqual(a.NodeSpec, b.NodeSpec) && a.Draining == b.Draining
	}), "the journal has other nodes than the core had")
	w.reached("dynamic queue restored", len(state.Queues) > 0)
}

func (w *world) checkAcknowledged(cfg *config.Config, apps []*model.App) {
	w.require(w.acknowledgedConfig == 0 || (cfg != nil && *cfg.MaxRunningAppsPerUser-firstConfig >= w.acknowledgedConfig),
		"configuration %d was acknowledged, and is lost", w.acknowledgedConfig)
	byID, names := map[model.AppID]*model.App{}, map[string]bool{}
	for _, app := range apps {
		w.require(!names[app.Spec.Name], "%s was submitted once, and exists twice", app.Spec.Name)
		byID[app.ID], names[app.Spec.Name] = app, true
	}
	for _, s := range w.submissions {
		if s.id == 0 {
			continue
		}
		app := byID[s.id]
		w.require(app != nil, "%s was acknowledged, and is lost", s.spec.Name)
		w.require(s.ended == "" || app.State == s.ended, "%s was acknowledged as %s, and is %s", s.spec.Name, s.ended, app.State)
		w.require(len(app.Spec.Requests) >= s.asked, "a request of %s was acknowledged, and is lost", s.spec.Name)
	}
	finished := finishedTasks(apps)
	for t := range w.acknowledgedTasks {
		app := byID[t.app]
		w.require(finished[t] || (app != nil && app.State.Ended()), "%v was acknowledged as finished, and is not", t)
	}
	for t := range finished {
		w.require(w.ranToItsEnd[t], "%v counts as finished, and never did", t)
		if gang := w.gangOf(t); gang != nil && all(gang, finished) {
			w.require(w.finishedTogether(gang), "the gang of %v counts as finished, and no launch of it did", gang[0])
		}
	}
}

func (w *world) checkEnd() {
	c := w.leader.core
	w.must(c.Check())
	rows := c.Snapshot().Read()
	apps := slices.Collect(rows.Apps(0))
	w.checkAcknowledged(rows.Config(), apps)
	for _, app := range apps {
		status, _ := c.AppStatus(app.ID)
		tasks := 0
		for _, request := range app.Spec.Requests {
			tasks += request.Count
		}
		w.require(app.State != model.AppFinished || app.Spec.Open || status.Finished == tasks,
			"%s finished with %d of its %d tasks", app.Spec.Name, status.Finished, tasks)
	}
	cluster := c.Cluster()
	w.require(cluster.Running+cluster.Pending+cluster.Plans+cluster.Holds+len(cluster.Used) == 0, "the idle cluster is in use: %+v", cluster)
	for _, queue := range c.Queues() {
		w.require(queue.Running+queue.Pending+len(queue.Used) == 0, "the idle queue %s is in use: %v", queue.Path, queue.Used)
	}
}
