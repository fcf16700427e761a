package wire

import (
	"errors"
	"fmt"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// ParseSpec reads a submission. An error starts with the path of the field at fault.
func ParseSpec(m *heddlev1.ApplicationSpec) (model.AppSpec, error) {
	spec := model.AppSpec{
		Name:              m.GetName(),
		Queue:             m.GetQueue(),
		User:              m.GetUser(),
		Groups:            m.GetGroups(),
		Priority:          unwrap[int32](m.GetPriority()),
		Requests:          make([]model.Request, len(m.GetRequests())),
		Open:              m.GetOpen(),
		Gang:              m.GetGang(),
		Lifetime:          m.GetLifetime().AsDuration(),
		MaxRetries:        unwrap[int](m.GetMaxRetries()),
		MaxMasterRestarts: unwrap[int](m.GetMaxMasterRestarts()),
		Labels:            m.GetLabels(),
		DependsOn:         m.GetDependsOn(),
		Lease:             m.GetLease().AsDuration(),
		AtMostOnce:        m.GetAtMostOnce(),
	}
	if err := checkLabels(spec.Labels); err != nil {
		return model.AppSpec{}, fmt.Errorf("labels: %w", err)
	}
	if i := slices.Index(spec.DependsOn, ""); i >= 0 {
		return model.AppSpec{}, fmt.Errorf("depends_on[%d]: is empty", i)
	}
	if m.GetMaster() != nil {
		master, err := parseRequest(m.GetMaster())
		if err != nil {
			return model.AppSpec{}, fmt.Errorf("master.%w", err)
		}
		spec.Master = &master
	}
	for i, request := range m.GetRequests() {
		var err error
		if spec.Requests[i], err = parseRequest(request); err != nil {
			return model.AppSpec{}, fmt.Errorf("requests[%d].%w", i, err)
		}
	}
	if err := spec.CheckSize(); err != nil {
		return model.AppSpec{}, fmt.Errorf("requests: %w", err)
	}
	return spec, nil
}

// maxLabelBytes is small, since an application's labels are in each of its events, which every watcher gets.
const maxLabelBytes = 4096

func checkLabels(labels map[string]string) error {
	bytes := 0
	for key, value := range labels {
		if key == "" {
			return errors.New("a key is empty")
		}
		bytes += len(key) + len(value)
	}
	if bytes > maxLabelBytes {
		return fmt.Errorf("have %d bytes together; the limit is %d", bytes, maxLabelBytes)
	}
	return nil
}

// ParseAsks reads the asks of an Allocate call.
func ParseAsks(messages []*heddlev1.Ask) ([]core.Ask, error) {
	asks := make([]core.Ask, len(messages))
	asked := model.AppSpec{Requests: make([]model.Request, len(messages))}
	for i, m := range messages {
		request, err := parseRequest(m.GetRequest())
		if err != nil {
			return nil, fmt.Errorf("asks[%d].request.%w", i, err)
		}
		asks[i] = core.Ask{Request: request, SeenFinished: unwrap[int](m.GetSeenFinished())}
		asked.Requests[i] = request
	}
	if err := asked.CheckSize(); err != nil {
		return nil, fmt.Errorf("asks: %w", err)
	}
	return asks, nil
}

// ParseVerdicts reads the containers that an Allocate call releases as succeeded or failed.
func ParseVerdicts(m *heddlev1.AllocateRequest) ([]core.Judgement, error) {
	succeeded, err := ParseContainerIDs(m.GetSucceeded())
	if err != nil {
		return nil, fmt.Errorf("succeeded: %w", err)
	}
	failed, err := ParseContainerIDs(m.GetFailed())
	if err != nil {
		return nil, fmt.Errorf("failed: %w", err)
	}
	slices.Sort(succeeded)
	var verdicts []core.Judgement
	for _, id := range succeeded {
		verdicts = append(verdicts, core.Judgement{Container: id, Verdict: model.VerdictSucceeded})
	}
	for _, id := range failed {
		if _, both := slices.BinarySearch(succeeded, id); both {
			return nil, fmt.Errorf("failed: %s is in succeeded too", id)
		}
		verdicts = append(verdicts, core.Judgement{Container: id, Verdict: model.VerdictFailed})
	}
	return verdicts, nil
}

// ParseUpdate reads a change to an application.
func ParseUpdate(m *heddlev1.UpdateApplicationRequest) core.Update {
	update := core.Update{Priority: unwrap[int32](m.GetPriority()), Queue: m.GetQueue()}
	if m.GetHeld() != nil {
		update.Held = &m.GetHeld().Value
	}
	return update
}

// ParsePreemption reads an operator's choice of victims.
func ParsePreemption(m *heddlev1.PreemptRequest) (core.Preemption, error) {
	ids, err := ParseContainerIDs(m.GetContainers())
	if err != nil {
		return core.Preemption{}, fmt.Errorf("containers: %w", err)
	}
	return core.Preemption{
		Containers: ids,
		App:        m.GetApplication(),
		Queue:      m.GetQueue(),
		Node:       m.GetNode(),
		Count:      int(m.GetCount()),
		For:        m.GetForApplication(),
		DryRun:     m.GetDryRun(),
	}, nil
}

func parseRequest(m *heddlev1.Request) (model.Request, error) {
	request := model.Request{
		Name:        m.GetName(),
		Count:       int(m.GetCount()),
		After:       m.GetAfter().AsDuration(),
		Gang:        m.GetGang(),
		Within:      m.GetWithin(),
		TimeLimit:   m.GetTimeLimit().AsDuration(),
		Checkpoint:  m.GetCheckpoint().AsDuration(),
		Pool:        m.GetPool(),
		PreferNodes: m.GetPreferNodes(),
		PreferRacks: m.GetPreferRacks(),
	}
	var err error
	if len(m.GetResources()) > 0 {
		if request.Resources, err = resource.ParseMap(m.GetResources()); err != nil {
			return model.Request{}, fmt.Errorf("resources: %w", err)
		}
	}
	if len(m.GetNodeSelector()) > 0 {
		request.Selector = make(map[string][]string, len(m.GetNodeSelector()))
		for label, allowed := range m.GetNodeSelector() {
			request.Selector[label] = allowed.GetValues()
		}
	}
	if _, claimed := request.Selector[model.ProgramsLabel]; claimed {
		return model.Request{}, fmt.Errorf("node_selector: only the scheduler selects by %s", model.ProgramsLabel)
	}
	if request.Payload, err = parsePayload(m); err != nil {
		return model.Request{}, err
	}
	return request, nil
}

// Spec converts what a user asked for.
func Spec(spec *model.AppSpec) *heddlev1.ApplicationSpec {
	m := &heddlev1.ApplicationSpec{
		Name:              spec.Name,
		Queue:             spec.Queue,
		User:              spec.User,
		Groups:            spec.Groups,
		Priority:          wrap(spec.Priority),
		Requests:          each(spec.Requests, request),
		Open:              spec.Open,
		Gang:              spec.Gang,
		Lifetime:          optionalDuration(spec.Lifetime),
		MaxRetries:        wrap(spec.MaxRetries),
		MaxMasterRestarts: wrap(spec.MaxMasterRestarts),
		Labels:            spec.Labels,
		DependsOn:         spec.DependsOn,
		Lease:             optionalDuration(spec.Lease),
		AtMostOnce:        spec.AtMostOnce,
	}
	if spec.Master != nil {
		m.Master = request(*spec.Master)
	}
	return m
}

func request(r model.Request) *heddlev1.Request {
	m := &heddlev1.Request{
		Name:        r.Name,
		Count:       int32(r.Count),
		Resources:   quantities(r.Resources),
		After:       optionalDuration(r.After),
		Gang:        r.Gang,
		Within:      r.Within,
		TimeLimit:   optionalDuration(r.TimeLimit),
		Checkpoint:  optionalDuration(r.Checkpoint),
		Pool:        r.Pool,
		PreferNodes: r.PreferNodes,
		PreferRacks: r.PreferRacks,
	}
	if len(r.Selector) > 0 {
		m.NodeSelector = make(map[string]*heddlev1.LabelValues, len(r.Selector))
		for label, values := range r.Selector {
			m.NodeSelector[label] = &heddlev1.LabelValues{Values: values}
		}
		delete(m.NodeSelector, model.ProgramsLabel)
	}
	// A driver may keep a payload of its own kind, which the API does not show.
	if work, err := work(r.Payload); err == nil {
		copyWork(m, work)
	}
	return m
}
