// Package wire converts between the API's messages and the core's rows and
// figures. It holds no state. The messages that it returns may share maps and
// slices with rows and with each other, so they must not be modified.
package wire

import (
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The core's constants are the words of the API's enums, so the tables follow from the protos.
var (
	appStates  = byWord[model.AppState, heddlev1.ApplicationState]()
	nodeStates = byWord[model.NodeState, heddlev1.NodeState]()
	outcomes   = byWord[model.Outcome, heddlev1.Outcome]()
	reasons    = byWord[model.Reason, heddlev1.PreemptionReason]()
	causes     = byWord[model.Cause, heddlev1.WaitCause]()
	eventTypes = byWord[model.EventType, heddlev1.EventType]()
)

func byWord[Word ~string, E heddlev1.Enum]() map[Word]E {
	table := map[Word]E{}
	values := E(0).Descriptor().Values()
	for i := range values.Len() {
		value := E(values.Get(i).Number())
		table[Word(heddlev1.Word(value))] = value
	}
	return table
}

// AppState converts an application's state.
func AppState(state model.AppState) heddlev1.ApplicationState { return appStates[state] }

// NodeState converts a node's state.
func NodeState(state model.NodeState) heddlev1.NodeState { return nodeStates[state] }

// Reason converts the reason for a preemption.
func Reason(reason model.Reason) heddlev1.PreemptionReason { return reasons[reason] }

// EventType converts the type of an event.
func EventType(kind model.EventType) heddlev1.EventType { return eventTypes[kind] }

// ParseOutcome reads how a container ended.
func ParseOutcome(outcome heddlev1.Outcome) model.Outcome {
	for word, value := range outcomes {
		if value == outcome {
			return word
		}
	}
	return ""
}

// ParseContainerIDs reads a list of container ids.
func ParseContainerIDs(texts []string) ([]model.ContainerID, error) {
	var ids []model.ContainerID
	for _, text := range texts {
		id, err := model.ParseContainerID(text)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func each[From, To any](items []From, convert func(From) To) []To {
	if len(items) == 0 {
		return nil
	}
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func quantities(list resource.List) map[string]string {
	if len(list) == 0 {
		return nil
	}
	return list.Strings()
}

func timestamp(t model.Time) *timestamppb.Timestamp { return timestamppb.New(t.Wall()) }

func optionalDuration(d time.Duration) *durationpb.Duration {
	if d == 0 {
		return nil
	}
	return durationpb.New(d)
}

func wrap[N int | int32](n *N) *wrapperspb.Int32Value {
	if n == nil {
		return nil
	}
	return wrapperspb.Int32(int32(*n))
}

func unwrap[N int | int32](n *wrapperspb.Int32Value) *N {
	if n == nil {
		return nil
	}
	return new(N(n.GetValue()))
}
