package crash

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// users are the callers. They repeat a submission until it is acknowledged.
type users struct {
	submissions []*submission
	// behaviors is indexed by a request's payload.
	behaviors []*heddlev1.FakeContainer
	// configs numbers the configurations, each in its maxRunningApps.
	configs, acknowledgedConfig int
}

type submission struct {
	spec model.AppSpec
	// These are set by acknowledgements.
	id    model.AppID
	ended model.AppState
	// asked is the number of requests that a framework is known to have.
	asked int
}

const firstConfig = 1000

func (w *world) randomConfig() *config.Config {
	w.configs++
	cfg, err := config.Parse("random", fmt.Appendf(nil, `
maxRunningAppsPerUser: %d
preemption: {delay: %s, grace: %s}
queues:
  - {name: a, guarantee: %s, order: %s}
  - {name: b, guarantee: 30%%, max: {cpu: %s}, maxRunningApps: %s}
  - {name: home, guarantee: {cpu: 3}, idleTimeout: 5s, template: {guarantee: {cpu: 2}}}
`, firstConfig+w.configs, w.any("0s", "1s"), w.any("0s", "2s", "8s"), w.any("10%", "50%"), w.any("fifo", "fair"), w.any("7", "100"), w.any("2", "100")))
	w.must(err)
	return cfg
}

func (w *world) any(words ...string) string { return pick(w, words) }

func (w *world) randomRequest(name string) model.Request {
	w.behaviors = append(w.behaviors, &heddlev1.FakeContainer{
		Duration: durationpb.New(time.Duration(w.random.IntN(25_000)) * time.Millisecond), Yields: w.oneIn(4),
		FailureRate: pick(w, []float64{0, 0, 0.3}), Seed: w.random.Uint64(),
	})
	request := model.Request{
		Name: name, Count: 1 + w.random.IntN(8), Resources: size(1+w.random.IntN(2), pick(w, []int{0, 0, 0, 0, 0, 300, 600, 1000, 2000})),
		Payload: []byte{byte(len(w.behaviors) - 1)},
	}
	if request.Gang = w.oneIn(4); request.Gang { // that one node can hold
		request.Count, request.Within = 2, w.any("", "rack")
		request.Resources = size(1+w.random.IntN(2), pick(w, []int{0, 0, 600, 1000}))
	}
	if w.oneIn(4) {
		request.TimeLimit = pick(w, []time.Duration{20 * time.Second, 30 * time.Second, time.Hour})
	}
	if w.oneIn(4) {
		request.Checkpoint = 2 * time.Second
	}
	if w.oneIn(8) {
		request.After = 3 * time.Second
	}
	return request
}

func (w *world) randomSpec() model.AppSpec {
	name := fmt.Sprint("app-", len(w.submissions))
	spec := model.AppSpec{
		Name: name, RequestID: name, Queue: w.any("root.a", "root.b", "root.home.x", "root.home.y"), User: w.any("ann", "bob"),
		Priority: new(w.random.Int32N(2)), Open: w.oneIn(6), Requests: []model.Request{w.randomRequest("first")},
	}
	if w.oneIn(3) {
		spec.Requests = append(spec.Requests, w.randomRequest("second"))
	}
	if spec.Gang = !spec.Open && len(spec.Requests) > 1 && w.oneIn(3); spec.Gang { // that one node can hold
		for i := range spec.Requests {
			r := &spec.Requests[i]
			r.Count, r.Resources = 1+i, size(1, 300*i)
		}
	}
	if w.oneIn(3) {
		w.behaviors = append(w.behaviors, &heddlev1.FakeContainer{})
		spec.Master = &model.Request{Resources: size(1, 0), Payload: []byte{byte(len(w.behaviors) - 1)}}
	}
	spec.AtMostOnce = !spec.Open && w.oneIn(6)
	if len(w.submissions) > 0 && w.oneIn(8) {
		if earlier := pick(w, w.submissions); earlier.id != 0 {
			spec.DependsOn = []string{earlier.spec.Name}
		}
	}
	return spec
}

func (w *world) newCall() {
	l := w.leader
	if _, failure := l.journal.Progress(); failure != nil || len(w.behaviors) > 250 {
		return
	}
	switch roll := w.random.IntN(22); {
	case roll < 10 || len(w.submissions) == 0:
		w.submissions = append(w.submissions, &submission{spec: w.randomSpec()})
		w.submit(w.submissions[len(w.submissions)-1])
	case roll < 12:
		w.end(pick(w, w.submissions), l.core.Kill)
	case roll < 14:
		cfg, number := w.randomConfig(), w.configs
		w.call(fmt.Sprint("configure ", number), l.core.Configure(cfg), func() { w.acknowledgedConfig = number })
	case roll < 15:
		node := pick(w, pick(w, w.agents).nodes).Name
		_, err := l.core.Drain(node, w.oneIn(2))
		w.call("drain "+node, err, func() {})
	case roll < 17:
		w.undrainAll()
	case roll < 19:
		if s := pick(w, w.submissions); s.id != 0 {
			update := core.Update{Queue: w.any("root.a", "root.b", "root.home.x"), Priority: new(w.random.Int32N(2))}
			w.call(fmt.Sprint("move ", s.spec.Name, " to ", update.Queue), l.core.Update(s.id, update), func() { w.reached("moved", true) })
		}
	default:
		w.allocate(pick(w, w.submissions))
	}
}

func (w *world) repeatCall() {
	if _, failure := w.leader.journal.Progress(); failure == nil && len(w.submissions) > 0 {
		w.submit(pick(w, w.submissions))
	}
}

// call queues the acknowledgement of a command, unless the present state refused it.
func (w *world) call(what string, err error, acknowledged func()) {
	w.note("%s: %v", what, err)
	if !errors.Is(err, model.ErrConflict) && !errors.Is(err, model.ErrNotFound) {
		w.must(err)
		w.leader.applied = append(w.leader.applied, reply{send: acknowledged})
	}
}

func (w *world) submit(s *submission) {
	app, err := w.leader.core.Submit(s.spec)
	w.must(err)
	w.note("submit %s as %s to %s: master %t, open %t, %v", s.spec.Name, app.ID, app.Queue, s.spec.Master != nil, s.spec.Open, s.spec.Requests)
	w.specs[app.ID] = app.Spec
	w.reached("submission repeated", s.id != 0)
	w.leader.applied = append(w.leader.applied, reply{dormant: app.ID, send: func() {
		w.require(s.id == 0 || s.id == app.ID, "%s was acknowledged as both %s and %s", s.spec.Name, s.id, app.ID)
		s.id = app.ID
	}})
}

func (w *world) end(s *submission, command func(model.AppID, string) error) {
	if s.id == 0 {
		return
	}
	err := command(s.id, "")
	status, _ := w.leader.core.AppStatus(s.id)
	w.call("end "+s.spec.Name, err, func() { s.ended = status.State })
}

// allocate has a framework add a request, change a total and release a container.
func (w *world) allocate(s *submission) {
	if s.id == 0 || !s.spec.Open {
		return
	}
	c := w.leader.core
	asks := []core.Ask{{Request: w.randomRequest(fmt.Sprint("more-", len(w.behaviors)))}}
	if first := s.spec.Requests[0]; !first.Gang {
		asks = append(asks, core.Ask{Request: model.Request{Name: first.Name, Count: w.random.IntN(5)}})
	}
	var release []model.ContainerID
	if held := c.Containers(s.id); len(held) > 0 && w.oneIn(2) {
		if one := pick(w, held); one.Request != model.MasterRequest {
			release = append(release, one.ID)
		}
	}
	err := c.Allocate(s.id, asks, release)
	status, _ := c.AppStatus(s.id)
	w.call(fmt.Sprint("allocate ", s.spec.Name, asks, release), err, func() { s.asked = len(status.Spec.Requests) })
}

func (w *world) undrainAll() {
	for _, node := range slices.Collect(w.leader.core.Snapshot().Read().Nodes("")) {
		if node.Draining {
			w.must(w.leader.core.Undrain(node.Name))
		}
	}
}

// windUp does what lets all work end, and reports whether every call has been answered.
func (w *world) windUp() (done bool) {
	w.undrainAll()
	done = true
	for _, s := range w.submissions {
		switch {
		case s.id == 0:
			w.submit(s)
		case s.spec.Open && s.ended == "":
			w.end(s, w.leader.core.Finish)
		default:
			continue
		}
		done = false
	}
	return done
}
