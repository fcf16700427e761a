package crash

import (
	"fmt"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/fake"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// stream carries messages in order, each after any delay. As in TCP, one is
// lost only with all that follow it. Each end learns of that in its own time.
type stream struct {
	to       *leader
	attempt  int
	up, down []func()
	broken   bool
}

func (s *stream) sendUp(message func()) {
	if !s.broken {
		s.up = append(s.up, message)
	}
}

func (s *stream) sendDown(message func()) {
	if !s.broken {
		s.down = append(s.down, message)
	}
}

type agent struct {
	*world
	nodes    []model.NodeSpec
	host     *runtime.Host
	stream   *stream
	attempts int
	// abandoned streams may still deliver to the leader.
	abandoned []*stream
	// reported is every exit that was ever sent, to repeat at any time.
	reported    []runtime.Container
	cutOffUntil model.Time
}

type inventory struct {
	spec    model.NodeSpec
	running []core.Reported
	exits   []core.Exit
}

func size(cpu, milliGPU int) resource.List {
	return resource.Of(map[string]int64{"cpu": int64(cpu) * 1000, "gpu": int64(milliGPU)})
}

func newAgent(w *world, index int) *agent {
	a := &agent{world: w, host: runtime.NewHost(fake.Runtime{})}
	for i := range 1 + w.random.IntN(2) {
		a.nodes = append(a.nodes, model.NodeSpec{
			Name: fmt.Sprintf("n%d-%d", index, i), Resources: size(4+2*w.random.IntN(2), 2000), Labels: map[string]string{"rack": w.any("r1", "r2")},
		})
	}
	a.boot()
	return a
}

func (w *world) agentOf(node string) *agent { return w.agents[node[1]-'0'] }

func (w *world) nodeOf(name string) model.NodeSpec { return w.agentOf(name).nodes[name[3]-'0'] }

func (a *agent) boot() {
	for _, node := range a.nodes {
		a.host.AddNode(node.Name, node.Resources)
	}
}

// connect leaves a stream that is broken or whose leader is dead, and opens another.
func (a *agent) connect() {
	if s := a.stream; s != nil && (s.broken || s.to != a.leader) {
		a.abandon()
	}
	if a.stream != nil || a.leader == nil || a.now < a.cutOffUntil {
		return
	}
	a.advance()
	var stock []inventory
	for _, node := range a.nodes {
		running, exited := a.host.Inventory(node.Name)
		report := inventory{spec: node}
		for _, c := range running {
			report.running = append(report.running, reported(c))
		}
		for _, c := range exited {
			report.exits = append(report.exits, exitOf(c))
		}
		stock = append(stock, report)
	}
	a.attempts++
	s := &stream{to: a.leader, attempt: a.attempts}
	s.sendUp(func() { s.to.join(a, s, stock) })
	a.stream = s
}

func (a *agent) abandon() {
	if s := a.stream; s != nil {
		a.hangUpOn(s)
		a.stream, a.abandoned = nil, append(a.abandoned, s)
	}
}

func (a *agent) hangUpOn(s *stream) {
	s.sendUp(func() { s.to.hangUp(a, s) })
	s.broken = true
}

func (a *agent) deliverUp() {
	a.abandoned = slices.DeleteFunc(a.abandoned, func(s *stream) bool { return len(s.up) == 0 || s.to != a.leader })
	s := a.stream
	if len(a.abandoned) > 0 && (s == nil || a.oneIn(2)) {
		s = a.abandoned[0]
	}
	if s != nil && s.to == a.leader {
		a.deliver(&s.up)
	}
}

// deliverDown may bring orders from a leader that has died since.
func (a *agent) deliverDown() {
	if a.stream != nil {
		a.deliver(&a.stream.down)
	}
}

func (a *agent) deliver(queue *[]func()) {
	for count := 1 + a.random.IntN(8); count > 0 && len(*queue) > 0; count-- {
		message := (*queue)[0]
		*queue = (*queue)[1:]
		message()
	}
}

func (a *agent) exchangeAll() {
	a.connect()
	for len(a.abandoned) > 0 || (a.stream != nil && len(a.stream.up)+len(a.stream.down) > 0) {
		a.deliverUp()
		a.deliverDown()
	}
}

func (a *agent) drop() {
	s := a.stream
	if s == nil || s.broken {
		return
	}
	a.note("%s: the stream breaks", a.nodes[0].Name)
	up, down := a.random.IntN(len(s.up)+1), a.random.IntN(len(s.down)+1)
	a.reached("message dropped", up < len(s.up) || down < len(s.down))
	s.up, s.down = s.up[:up], s.down[:down]
	a.hangUpOn(s)
}

// repeat doubles a message that is on its way down, or sends an old exit again.
func (a *agent) repeat() {
	switch s := a.stream; {
	case s == nil:
		return
	case len(s.down) > 0 && a.oneIn(2):
		i := a.random.IntN(len(s.down))
		s.down = slices.Insert(s.down, i, s.down[i])
	case len(a.reported) > 0:
		a.report(pick(a.world, a.reported))
	default:
		return
	}
	a.reached("message repeated", true)
}

func (a *agent) cutOff() {
	a.drop()
	if a.oneIn(2) {
		a.cutOffUntil = a.now.Add(nodeTimeout + 10*time.Second)
	}
}

func (a *agent) losePower() {
	a.note("%s: power cut", a.nodes[0].Name)
	a.drop()
	a.abandon()
	a.boot()
	a.reported = nil
}

func (a *agent) obey(order model.Order, sent model.Time) {
	c, id := order.Container, uint64(order.Container.ID)
	a.note("%s obeys %d for %s", c.Node, order.Type, c.ID)
	switch order.Type {
	case model.OrderLaunch:
		spec := &runtime.Spec{App: uint64(c.App), Request: c.Request, Resources: c.Resources, TimeLimit: c.TimeLimit, Fake: a.behaviors[c.Payload[0]]}
		a.host.Launch(c.Node, runtime.Launch{ID: id, Spec: spec, Task: c.Task, Saved: c.Saved, Devices: c.Devices})
		a.checkDevices(c)
	case model.OrderPreempt:
		warning := runtime.Warning{Plan: uint64(c.Warning.Plan), Reason: string(c.Warning.Reason), For: uint64(c.Warning.For)}
		a.host.Warn(id, warning, max(0, c.Warning.Deadline.Sub(sent)))
	case model.OrderReprieve:
		a.host.Reprieve(id)
	case model.OrderStop:
		a.host.Stop(id)
	}
	a.advance()
}

func (a *agent) advance() {
	for _, event := range a.host.Advance(time.Duration(a.now)) {
		if event.Exit {
			a.checkExit(event.Container)
			a.reported = append(a.reported, *event.Container)
			a.report(*event.Container)
		}
	}
}

func (a *agent) report(c runtime.Container) {
	if s := a.stream; s != nil {
		s.sendUp(func() { s.to.exited(a, s, c.Node(), exitOf(&c)) })
	}
}

func exitOf(c *runtime.Container) core.Exit {
	return core.Exit{ID: model.ContainerID(c.ID), App: model.AppID(c.App), Request: c.Request, Task: c.Task, Outcome: model.Outcome(c.Result.Outcome.String())}
}

func reported(c *runtime.Container) core.Reported {
	r := core.Reported{
		ID: model.ContainerID(c.ID), App: model.AppID(c.App), Request: c.Request, Task: c.Task,
		Resources: c.Resources, Started: model.Time(c.Launched), Devices: c.Devices,
	}
	if w := c.Warning; w != nil {
		r.Warning = &model.Warning{Plan: model.PlanID(w.Plan), Reason: model.Reason(w.Reason), For: model.AppID(w.For), Deadline: model.Time(w.Deadline)}
	}
	return r
}
