package crash

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// A batch application's gang starts again whole, finished members included. So a
// member's finish is provisional until all members of one launch have finished.

// gangOf returns the members of the task's gang, itself included, or nil if its finish stands alone.
func (w *world) gangOf(t task) (members []task) {
	spec := w.specs[t.app]
	if spec == nil || spec.Open || t.request == model.MasterRequest {
		return nil
	}
	for _, r := range spec.Requests {
		for i := 0; i < r.Count && (spec.Gang || (r.Gang && r.Name == t.request)); i++ {
			members = append(members, task{t.app, r.Name, int32(i)})
		}
	}
	return members
}

// checkGangMember requires a gang to launch whole and within its rack.
func (l *leader) checkGangMember(c *model.Container) {
	t := taskOf(c)
	members := l.gangOf(t)
	l.require(l.launch == nil || slices.Contains(members, taskOf(l.launch[0])), "a gang launches in part, before %v", t)
	if members == nil {
		return
	}
	l.require(!all(members, l.counted), "the gang of %v has finished, and launches again", t)
	l.require(!slices.ContainsFunc(l.launch, func(other *model.Container) bool { return taskOf(other) == t }), "%v launches twice in one gang", t)
	l.reached("finished member runs again", l.counted[t])
	delete(l.counted, t)
	l.launch = append(l.launch, c)
	within := slices.ContainsFunc(l.specs[t.app].Requests, func(r model.Request) bool {
		return r.Within != "" && slices.Contains(members, task{t.app, r.Name, 0})
	})
	l.reached("gang within a rack", within)
	l.require(!within || l.nodeOf(c.Node).Labels["rack"] == l.nodeOf(l.launch[0].Node).Labels["rack"], "the gang of %v spans racks", t)
	if len(l.launch) == len(members) {
		l.gangLaunches[members[0]], l.launch = append(l.gangLaunches[members[0]], l.launch), nil
	}
}

// noteAdopted forgets what a gang had finished in launches before that of an adopted member.
func (l *leader) noteAdopted(c *model.Container) {
	if members := l.gangOf(taskOf(c)); members != nil && !l.isStopping(c.ID) {
		l.require(!l.acknowledgedTasks[members[0]], "the gang of %v was acknowledged as finished, and is adopted", members[0])
		for _, t := range members {
			delete(l.counted, t)
		}
	}
}

// finishedTogether reports whether all of a gang ran to their end in one launch.
func (w *world) finishedTogether(members []task) bool {
	return slices.ContainsFunc(w.gangLaunches[members[0]], func(launch []*model.Container) bool {
		return !slices.ContainsFunc(launch, func(c *model.Container) bool { return !w.finished[c.ID] })
	})
}

func all(members []task, set map[task]bool) bool {
	return !slices.ContainsFunc(members, func(t task) bool { return !set[t] })
}
