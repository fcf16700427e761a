package hub

import (
	"errors"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

// inventory gathers an agent's chunks, by node, as the core takes them.
type inventory struct {
	owner      string
	nodes      []*nodeStock
	named      map[string]bool
	containers int
	exited     []uint64
	logged     []uint64
}

type nodeStock struct {
	spec    model.NodeSpec
	host    string
	running []core.Reported
	exits   []core.Exit
}

// exit is an exit with the index of its node.
type exit struct {
	core.Exit
	node uint32
}

func (v *inventory) add(chunk *heddlev1.Inventory, now model.Time) error {
	for _, node := range chunk.GetNodes() {
		if err := v.addNode(node); err != nil {
			return fmt.Errorf("node %q: %w", node.GetName(), err)
		}
	}
	for i, running := range chunk.GetRunning() {
		if err := v.addRunning(running, now); err != nil {
			return fmt.Errorf("running[%d]: %w", i, err)
		}
	}
	exits, err := parseExits(chunk.GetExits(), len(v.nodes), now)
	if err != nil {
		return err
	}
	for _, e := range exits {
		v.nodes[e.node].exits = append(v.nodes[e.node].exits, e.Exit)
		v.exited = append(v.exited, uint64(e.ID))
	}
	v.logged = append(v.logged, chunk.GetLoggedApplications()...)
	if v.containers += len(exits) + len(chunk.GetLoggedApplications()); v.containers > MaxContainers {
		return fmt.Errorf("an inventory may list at most %d containers", MaxContainers)
	}
	return nil
}

func (v *inventory) addNode(node *heddlev1.NodeSpec) error {
	if v.named[node.GetName()] {
		return errors.New("is listed twice")
	}
	if len(v.nodes) == MaxNodes {
		return fmt.Errorf("an agent may have at most %d nodes", MaxNodes)
	}
	resources, err := parseResources(node.GetResources())
	if err != nil {
		return err
	}
	labels, err := labelsOf(node)
	if err != nil {
		return err
	}
	v.named[node.GetName()] = true
	v.nodes = append(v.nodes, &nodeStock{host: node.GetHost(), spec: model.NodeSpec{
		Name: node.GetName(), Resources: resources, Labels: labels, Pool: node.GetPool(), Owner: v.owner,
	}})
	return nil
}

// labelsOf adds the label by which programs find the node.
func labelsOf(node *heddlev1.NodeSpec) (map[string]string, error) {
	if _, claimed := node.GetLabels()[model.ProgramsLabel]; claimed {
		return nil, fmt.Errorf("only the scheduler sets the label %s", model.ProgramsLabel)
	}
	users := node.GetRunsProgramsFor()
	if len(users) == 0 {
		return node.GetLabels(), nil
	}
	if slices.ContainsFunc(users, func(user string) bool { return strings.Contains(user, ",") }) {
		return nil, errors.New("a user in runs_programs_for has a comma")
	}
	labels := map[string]string{model.ProgramsLabel: strings.Join(slices.Compact(slices.Sorted(slices.Values(users))), ",")}
	maps.Copy(labels, node.GetLabels())
	return labels, nil
}

func (v *inventory) addRunning(running *heddlev1.Running, now model.Time) error {
	list := running.GetContainers()
	if err := checkColumns(list, len(v.nodes)); err != nil {
		return err
	}
	if len(running.GetAgeMillis()) != len(list.GetIds()) {
		return errors.New("age_millis and ids differ in length")
	}
	resources, err := parseResources(list.GetOrigin().GetResources())
	if err != nil {
		return err
	}
	devices, err := list.DevicesByIndex()
	if err != nil {
		return err
	}
	warnings := map[uint64]*model.Warning{}
	for _, w := range running.GetWarnings() {
		warning := &model.Warning{
			Plan:     model.PlanID(w.GetPlan()),
			Reason:   model.Reason(heddlev1.Word(w.GetReason())),
			For:      model.AppID(w.GetForApplication()),
			ForApp:   w.GetForApplicationName(),
			ForQueue: w.GetForQueue(),
			Deadline: now.Add(w.GetTimeLeft().AsDuration()),
		}
		for _, id := range w.GetIds() {
			warnings[id] = warning
		}
	}
	for i, id := range list.GetIds() {
		node := v.nodes[list.GetNodes()[i]]
		node.running = append(node.running, core.Reported{
			ID:        model.ContainerID(id),
			App:       model.AppID(list.GetOrigin().GetApplication()),
			Request:   list.GetOrigin().GetRequest(),
			Task:      list.GetTasks()[i],
			Resources: resources,
			Started:   before(now, running.GetAgeMillis()[i]),
			Devices:   devices[i],
			Warning:   warnings[id],
		})
	}
	v.containers += len(list.GetIds())
	return nil
}

func before(now model.Time, millis uint64) model.Time {
	return now.Add(-time.Duration(min(millis, uint64(now.Sub(0).Milliseconds()))) * time.Millisecond)
}

func (v *inventory) names() []string {
	names := make([]string, len(v.nodes))
	for i, node := range v.nodes {
		names[i] = node.spec.Name
	}
	return names
}

// parts splits the nodes into runs of about the given work, each with the index of its first.
func (v *inventory) parts(work int) iter.Seq2[int, []*nodeStock] {
	return func(yield func(int, []*nodeStock) bool) {
		for from, to := 0, 0; from < len(v.nodes); from = to {
			for left := work; left > 0 && to < len(v.nodes); to++ {
				left -= workOf(v.nodes[to : to+1])
			}
			if !yield(from, v.nodes[from:to]) {
				return
			}
		}
	}
}

func workOf(nodes []*nodeStock) int {
	work := 0
	for _, node := range nodes {
		work += 1 + len(node.running) + len(node.exits)
	}
	return work
}

func parseExits(groups []*heddlev1.Exits, nodes int, now model.Time) ([]exit, error) {
	var exits []exit
	for g, group := range groups {
		list := group.GetContainers()
		if err := checkColumns(list, nodes); err != nil {
			return nil, fmt.Errorf("exits[%d]: %w", g, err)
		}
		outcome := wire.ParseOutcome(group.GetOutcome())
		if outcome == model.OutcomeNodeLost {
			return nil, fmt.Errorf("exits[%d]: only the scheduler decides that a node is lost", g)
		}
		status, ages, runs := parseStatus(group), group.GetAgeMillis(), group.GetRanMillis()
		if len(ages) != len(runs) || (len(ages) > 0 && len(ages) != len(list.GetIds())) {
			return nil, fmt.Errorf("exits[%d]: age_millis, ran_millis and ids differ in length", g)
		}
		var held resource.List
		if len(ages) > 0 {
			var err error
			if held, err = parseResources(list.GetOrigin().GetResources()); err != nil {
				return nil, fmt.Errorf("exits[%d]: %w", g, err)
			}
		}
		for i, id := range list.GetIds() {
			var ran model.Period
			if len(ages) > 0 {
				ran = model.Period{From: before(now, ages[i]), To: before(now, ages[i]-min(runs[i], ages[i]))}
			}
			exits = append(exits, exit{node: list.GetNodes()[i], Exit: core.Exit{
				ID:      model.ContainerID(id),
				App:     model.AppID(list.GetOrigin().GetApplication()),
				Request: list.GetOrigin().GetRequest(),
				Task:    list.GetTasks()[i],
				Outcome: outcome,
				Status:  status,
				Ran:     ran,
				Held:    held,
			}})
		}
	}
	return exits, nil
}

func parseStatus(group *heddlev1.Exits) *model.ExitStatus {
	message := group.GetMessage()
	if group.GetCode() == nil && message == "" {
		return nil
	}
	// The copy frees the rest of a long message.
	status := &model.ExitStatus{Message: strings.Clone(strings.ToValidUTF8(message[:min(len(message), model.MaxExitMessage)], ""))}
	if group.GetCode() != nil {
		status.Code = new(group.GetCode().GetValue())
	}
	return status
}

func checkColumns(list *heddlev1.Containers, nodes int) error {
	if n := len(list.GetIds()); len(list.GetNodes()) != n || len(list.GetTasks()) != n {
		return errors.New("ids, nodes and tasks differ in length")
	}
	for i, node := range list.GetNodes() {
		if int(node) >= nodes {
			return fmt.Errorf("node %d is not in the inventory", node)
		}
		if list.GetIds()[i] == 0 {
			return errors.New("0 is not a container id")
		}
	}
	return nil
}

func parseResources(values map[string]int64) (resource.List, error) {
	for name, value := range values {
		if _, err := resource.Parse(name, resource.Format(name, value)); err != nil {
			return nil, err
		}
	}
	return resource.Of(values), nil
}
