package hub

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func TestAnAgentPastTheLimitIsRefusedAndNotCounted(t *testing.T) {
	h := New(Options{})
	h.streams.Store(MaxStreams)
	err := h.Connect(nil)
	require.Equal(t, codes.ResourceExhausted, status.Code(err))
	require.ErrorContains(t, err, "100000 agents")
	require.EqualValues(t, MaxStreams, h.streams.Load())
}

func TestAnInventoryHasAtMostMaxNodes(t *testing.T) {
	stock, chunk := &inventory{named: map[string]bool{}}, &heddlev1.Inventory{}
	for i := range MaxNodes {
		chunk.Nodes = append(chunk.Nodes, &heddlev1.NodeSpec{Name: strconv.Itoa(i)})
	}
	require.NoError(t, stock.add(chunk, 0))
	require.ErrorContains(t, stock.add(&heddlev1.Inventory{Nodes: []*heddlev1.NodeSpec{{Name: "more"}}}, 0), "at most 100000 nodes")
}

func TestRunningContainersAndExitsBothCountTowardMaxContainers(t *testing.T) {
	one := &heddlev1.Containers{Ids: []uint64{1}, Nodes: []uint32{0}, Tasks: []int32{0}}
	for _, chunk := range []*heddlev1.Inventory{
		{Running: []*heddlev1.Running{{Containers: one, AgeMillis: []uint64{0}}}},
		{Exits: []*heddlev1.Exits{{Containers: one, Outcome: heddlev1.Outcome_OUTCOME_FINISHED}}},
	} {
		stock := &inventory{nodes: []*nodeStock{{}}, containers: MaxContainers - 1}
		require.NoError(t, stock.add(chunk, 0))
		require.ErrorContains(t, stock.add(chunk, 0), "at most 5000000 containers")
	}
}
