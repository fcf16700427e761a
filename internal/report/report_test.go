package report

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/timestamppb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func toJSON(t *testing.T, value any) string {
	t.Helper()
	data, err := json.Marshal(value)
	require.NoError(t, err)
	return string(data)
}

func TestZerosAndEmptyListsArePresent(t *testing.T) {
	app := AppOf(&heddlev1.Application{Name: "etl", Queue: "root.ml", User: "ann", State: heddlev1.ApplicationState_APPLICATION_STATE_WAITING})
	assert.JSONEq(t, `{"name": "etl", "queue": "root.ml", "user": "ann", "state": "waiting", "priority": 0,
		"running": 0, "pending": 0, "finished": 0, "preempted": 0, "waitingFor": ""}`, toJSON(t, app))
	assert.NotContains(t, toJSON(t, QueueOf(&heddlev1.Queue{Path: "root"})), "null")
	assert.NotContains(t, toJSON(t, NodeOf(&heddlev1.Node{Name: "n"})), "null")
	assert.Equal(t, "[]", toJSON(t, All(nil, AppOf)))
}

func TestEventCarriesThePlanThatConcernsIt(t *testing.T) {
	container := &heddlev1.Container{
		Id: "c7", Application: "old", Request: "tasks", Queue: "root.a", Node: "n", Plan: "p1",
		Outcome: heddlev1.Outcome_OUTCOME_NODE_LOST,
		Warning: &heddlev1.Warning{Plan: "p2", ForApplication: "new", Reason: heddlev1.PreemptionReason_PREEMPTION_REASON_FAIR_SHARE},
	}
	for kind, rest := range map[heddlev1.EventType]string{
		heddlev1.EventType_EVENT_TYPE_ALLOCATE: `"type": "allocate", "plan": "p1"`,
		heddlev1.EventType_EVENT_TYPE_PREEMPT:  `"type": "preempt", "plan": "p2", "forApp": "new", "reason": "fair-share"`,
		heddlev1.EventType_EVENT_TYPE_RELEASE:  `"type": "release", "reason": "node-lost"`,
	} {
		event := EventOf(&heddlev1.Event{
			Time: timestamppb.New(time.UnixMilli(75_500)), Type: kind, Subject: &heddlev1.Event_Container{Container: container},
		})
		assert.JSONEq(t, `{"t": 75.5, "container": "c7", "app": "old", "request": "tasks", "queue": "root.a", "node": "n", `+rest+`}`, toJSON(t, event))
	}
}

func TestEveryEventTypeHasASentence(t *testing.T) {
	for _, word := range heddlev1.Words[heddlev1.EventType]() {
		assert.NotEmpty(t, Event{Type: word}.sentence(), word)
	}
}

func TestTableEscapesCellsAndAlignsNumbers(t *testing.T) {
	var out strings.Builder
	Table(&out, []string{"NAME", "COUNT", "NOTE"}, [][]string{{"\x1b[2J\n", "7", "a\u202eb"}, {"数据", "120", ""}})
	assert.Equal(t, `NAME       COUNT  NOTE
\x1b[2J\n      7  a\u202eb
数据         120
`, out.String())
}

func TestOnlyLongSizesAreRounded(t *testing.T) {
	assert.Equal(t, "cpu=1234.567,disk=1536Mi,memory=~21.3Gi",
		Quantities{"cpu": "1234.567", "disk": "1536Mi", "memory": "22906492245"}.String())
}

func TestQueueTree(t *testing.T) {
	gpus := func(used, guarantee, limit string) []QueuePool {
		return []QueuePool{{
			Used: Quantities{"gpu": used}, Entitlement: Quantities{"gpu": used},
			Guarantee: Quantities{"gpu": guarantee}, Max: Quantities{"gpu": limit, "memory": "64Gi"},
		}}
	}
	busy := gpus("10", "4", "15")
	busy[0].Asked = Quantities{"memory": "1Gi"}
	var out strings.Builder
	QueueTree(&out, []Queue{
		{Path: "root", Running: 12, Pending: 3, Pools: gpus("12", "20", "20")},
		{Path: "root.ml", Running: 10, Pending: 3, Pools: busy},
		{Path: "root.ml.idle", Stopped: true},
		{Path: "root.web", Running: 2, Pools: gpus("2", "8", "20")},
	})
	assert.Equal(t, `QUEUE                         RUNNING  PENDING  RESOURCE  USED  GUARANTEE  ENTITLED   MAX
root                               12        3  gpu         12         20        12    20  ████████████░░░░░░░░
                                                memory       0          0         0  64Gi  ····················
├─ root.ml                         10        3  gpu         10          4        10    15  ████▓▓▓▓▓▓·····
│                                               memory       0          0         0  64Gi  ····················
│  └─ root.ml.idle (stopped)        0        0
└─ root.web                         2        0  gpu          2          8         2    20  ██░░░░░░············

`+barLegend+"\n", out.String())
}

func TestDevicesAreInContainersAndInTheirStarts(t *testing.T) {
	c := &heddlev1.Container{Devices: map[string]*heddlev1.Devices{"gpu": {Indexes: []int32{0, 1}}}, TimeLimit: durationpb.New(time.Hour)}
	assert.Contains(t, toJSON(t, ContainerOf(c)), `"devices":{"gpu":[0,1]},"timeLimit":3600`)
	var out strings.Builder
	ContainerTable(&out, []Container{ContainerOf(c)})
	assert.Contains(t, out.String(), "gpu:0,1")

	event := EventOf(&heddlev1.Event{Type: heddlev1.EventType_EVENT_TYPE_ALLOCATE, Subject: &heddlev1.Event_Container{Container: c}})
	assert.Contains(t, toJSON(t, event), `"devices":{"gpu":[0,1]}`)
	assert.Contains(t, event.String(), "with gpu:0,1")
}

func TestHistory(t *testing.T) {
	q := QueueOf(&heddlev1.Queue{
		Path:  "root.ml",
		Pools: []*heddlev1.QueuePool{{Pool: "default", RememberedUse: durationpb.New(90 * time.Minute), Credit: durationpb.New(-1500 * time.Millisecond)}},
		Users: []*heddlev1.QueueUser{{Name: "ann", Pools: []*heddlev1.UserPool{{Pool: "default", Credit: durationpb.New(time.Minute)}}}},
	})
	assert.Contains(t, toJSON(t, q.Pools), `"rememberedUse":5400,"credit":-1.5`)
	assert.Contains(t, toJSON(t, q.Users), `"rememberedUse":0,"credit":60`)
	var out strings.Builder
	HistoryTable(&out, []Queue{q})
	assert.Equal(t, `QUEUE    USER   POOL     REMEMBERED USE  CREDIT
root.ml  (all)  default  1h30m0s         -2s
root.ml  ann    default  0s              1m0s
`, out.String())
}

func TestAWaitHasAnExpectedStartOnlyWhereItIsKnown(t *testing.T) {
	e := ExplanationOf(&heddlev1.Explanation{
		Application: &heddlev1.Application{}, Waits: []*heddlev1.Wait{{ExpectedStartTime: timestamppb.New(time.Unix(60, 0))}, {}},
	})
	assert.Contains(t, toJSON(t, e.Waits[0]), `"expectedStart":"1970-01-01T00:01:00Z"`)
	assert.NotContains(t, toJSON(t, e.Waits[1]), "expectedStart")
}
