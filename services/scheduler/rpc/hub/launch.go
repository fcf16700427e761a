package hub

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// maxPeers bounds the gangs that are told their peers, since every node gets the whole list.
const maxPeers = 4096

// role is what a program is told of its place in its application.
type role struct {
	// tasks is its request's count.
	tasks int32
	// peers has the hosts of its gang by rank, if it is in one. All members share it.
	peers []string
	rank  int32
}

// roles returns the role of each program that the orders launch. A gang's members are all launched in one step.
func (h *Hub) roles(orders []model.Order) map[*model.Container]*role {
	var launched map[model.AppID][]*model.Container
	for _, o := range orders {
		if c := o.Container; o.Type == model.OrderLaunch && wire.IsProgram(c.Payload) {
			if launched == nil {
				launched = map[model.AppID][]*model.Container{}
			}
			launched[c.App] = append(launched[c.App], c)
		}
	}
	if launched == nil {
		return nil
	}
	roles := map[*model.Container]*role{}
	for id, containers := range launched {
		var spec model.AppSpec
		if app, ok := h.Writer.Core.AppStatus(id); ok {
			spec = *app.Spec
		}
		h.assignRoles(roles, &spec, containers)
	}
	return roles
}

// assignRoles ranks a gang by request, in the order of the spec, and then by task.
func (h *Hub) assignRoles(roles map[*model.Container]*role, spec *model.AppSpec, containers []*model.Container) {
	places := make(map[string]int, len(spec.Requests))
	for i := range spec.Requests {
		places[spec.Requests[i].Name] = i
	}
	slices.SortFunc(containers, func(a, b *model.Container) int {
		return cmp.Or(cmp.Compare(places[a.Request], places[b.Request]), cmp.Compare(a.Task, b.Task))
	})
	gangs := map[string][]*model.Container{}
	for _, c := range containers {
		place, isTask := places[c.Request]
		if !isTask {
			roles[c] = &role{tasks: 1}
			continue
		}
		roles[c] = &role{tasks: int32(spec.Requests[place].Count)}
		if spec.Gang {
			gangs[""] = append(gangs[""], c)
		} else if spec.Requests[place].Gang {
			gangs[c.Request] = append(gangs[c.Request], c)
		}
	}
	for _, members := range gangs {
		if len(members) > maxPeers {
			continue
		}
		peers := make([]string, len(members))
		for rank, c := range members {
			peers[rank] = cmp.Or(h.nodes[c.Node].host, c.Node)
			roles[c].peers, roles[c].rank = peers, int32(rank)
		}
	}
}

// launchBytes is about what the first launch of an origin adds to a message.
func launchBytes(o order) int {
	bytes := len(o.container.Payload)
	if o.role != nil {
		for _, host := range o.role.peers {
			bytes += len(host)
		}
	}
	return bytes
}

// newLaunch returns a launch for the order's origin, of no containers yet.
func newLaunch(first order) *heddlev1.Launch {
	o := first.container.Origin
	origin := &heddlev1.Origin{Application: uint64(o.App), Request: o.Request, Resources: o.Resources.Values()}
	launch := &heddlev1.Launch{Containers: &heddlev1.Containers{Origin: origin}, ApplicationName: o.AppName, User: o.User}
	if o.TimeLimit > 0 {
		launch.TimeLimit = durationpb.New(o.TimeLimit)
	}
	if first.role == nil {
		launch.Payload = o.Payload
	} else {
		launch.Program, launch.Peers = wire.Program(o.Payload), first.role.peers
	}
	return launch
}

func addToLaunch(launch *heddlev1.Launch, o order) {
	c, list := o.container, launch.Containers
	launch.SavedNanos = setEntry(launch.SavedNanos, len(list.Ids), int64(c.Saved))
	if o.role != nil {
		launch.TaskCount = o.role.tasks
		launch.Attempts = setEntry(launch.Attempts, len(list.Ids), c.Attempt)
		launch.Ranks = setEntry(launch.Ranks, len(list.Ids), o.role.rank)
	}
	list.Ids = append(list.Ids, uint64(c.ID))
	list.Nodes = append(list.Nodes, o.node)
	list.Tasks = append(list.Tasks, c.Task)
	list.SetLastDevices(c.Devices)
}

// setEntry adds to a column whose zeros at the end are left out.
func setEntry[T int32 | int64](column []T, i int, value T) []T {
	if value == 0 {
		return column
	}
	return append(append(column, make([]T, i-len(column))...), value)
}
