package journal

import (
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// goldenRows is what testdata/format-1.backup holds. That file is never written again.
func goldenRows(t testing.TB) model.Durable {
	cfg, err := config.Parse("golden", []byte(`
preemption: {grace: 5s}
queues:
  - {name: ml, guarantee: 40%, max: {gpu: 16}}
  - {name: home, template: {guarantee: {cpu: 2}}}
`))
	require.NoError(t, err)
	size := resource.List{{Name: "cpu", Value: 1500}, {Name: "memory", Value: 4 << 30}}
	return model.Durable{
		Config: cfg,
		Apps: []*model.App{{
			ID: 1<<40 | 7, Queue: "root.ml", State: model.AppKilled, Message: "by zoë", Submitted: 1, Started: 2, Ended: 3,
			Spec: &model.AppSpec{
				Name: "etl", RequestID: "r-1", Queue: "ml", User: "alice", Groups: []string{"ml", "staff"}, Priority: new(int32(-3)),
				Master: &model.Request{Name: "master", Count: 1, Resources: size},
				Requests: []model.Request{{
					Name: "tasks", Count: 100, Resources: size, After: time.Second, Gang: true, Pool: "gpu",
					Selector: map[string][]string{"zone": {"a", "b"}}, PreferNodes: []string{"n-1"}, PreferRacks: []string{"r-2"},
					Payload: []byte{0, 0xff},
				}},
				Open: true, Lifetime: time.Hour, MaxRetries: new(0), MaxMasterRestarts: new(5),
			},
			Progress:       []model.Progress{{Finished: model.IndexSet{{From: 0, To: 40}, {From: 42, To: 43}}, Failures: model.ByTaskOf(map[int]int{41: 2})}},
			MasterRestarts: 1, Preempted: 9,
			Losses: []model.Loss{{
				Container: 1<<40 | 12, Request: "tasks", Node: "n-1", At: 4, Ran: time.Minute,
				Warning: model.Warning{Plan: 1<<40 | 2, Reason: model.ReasonGuarantee, For: 1<<40 | 8, ForApp: "train", ForQueue: "root.home.bob", Deadline: 5},
			}},
		}},
		Queues: []*model.Queue{{Path: "root.home.bob", Serial: 6, Parent: true}},
		Nodes: []*model.Node{{
			NodeSpec: model.NodeSpec{Name: "n-1", Resources: size, Labels: map[string]string{"zone": "a"}, Pool: "gpu", Owner: "rack-2"},
			State:    model.NodeAwaited, Draining: true,
		}},
	}
}

func goldenFile(t testing.TB) []byte {
	file, err := os.ReadFile("testdata/format-1.backup")
	require.NoError(t, err)
	return file
}

func TestFormat1StaysReadable(t *testing.T) {
	_, state, err := ReadBackup(goldenFile(t), time.Time{})
	require.NoError(t, err)
	want := goldenRows(t)
	require.Equal(t, State{Durable: want, FileConfig: want.Config, Cluster: "GOLDEN", Epoch: 3 + restoreEpochs}, state)
}

func TestFormat1CanBeWrittenOn(t *testing.T) {
	backend, _, err := ReadBackup(goldenFile(t), time.Time{})
	require.NoError(t, err)
	j, state := open(t, backend)
	require.EqualValues(t, Format, backend[keyHeader][0], "which makes an older release refuse it")

	app := *state.Apps[0]
	app.Preempted++
	j.Append(put(&app))
	require.NoError(t, j.Commit(t.Context()))
	app.Spec = new(*app.Spec)
	app.Spec.Requests, app.Progress = append(app.Spec.Requests, model.Request{Name: "more", Count: 2}), append(app.Progress, model.Progress{})
	j.Append(put(&app))
	require.NoError(t, j.Commit(t.Context()))

	want := goldenRows(t)
	want.Apps[0] = &app
	_, state = open(t, backend)
	require.Equal(t, want, state.Durable)
}

func TestDamageToAnyByteIsRefusedAndNothingIsWritten(t *testing.T) {
	records := stored(t, everyField(""))
	for key, value := range records {
		for i := range value {
			value[i] ^= 0x10
			_, _, err := Open(t.Context(), readOnly{records, t})
			require.ErrorIs(t, err, ErrDamaged, "byte %d of %q", i, key)
			value[i] ^= 0x10
		}
	}
}

func TestAMissingRecordIsRefused(t *testing.T) {
	for _, key := range []string{keyHeader, keyConfig, appKey(prefixSpec, 1<<40|7), appKey(prefixApp, 1<<40|7)} {
		records, _, err := ReadBackup(goldenFile(t), time.Time{})
		require.NoError(t, err)
		delete(records, key)
		_, _, err = Open(t.Context(), readOnly{records, t})
		require.ErrorIs(t, err, ErrDamaged, "%q", key)
	}
}

func TestANewerFormatIsRefusedAndNothingIsWritten(t *testing.T) {
	records := Records{keyHeader: frame(keyHeader, Format+1, []byte("anything")), "a later kind": {1}}
	_, _, err := Open(t.Context(), readOnly{records, t})
	require.ErrorIs(t, err, ErrNewer)
	require.ErrorContains(t, err, fmt.Sprint("format ", Format+1))
}

func TestALaterRestoreHasAHigherEpoch(t *testing.T) {
	backend := Records{}
	_, original := open(t, backend)
	taken := time.Now()
	file, _, err := Backup(backend, taken)
	require.NoError(t, err)

	_, first, err := ReadBackup(file, taken)
	require.NoError(t, err)
	records, second, err := ReadBackup(file, taken.Add(time.Hour))
	require.NoError(t, err)
	require.Equal(t, []uint64{1001, 1061}, []uint64{first.Epoch, second.Epoch})

	require.ErrorIs(t, Restore(t.Context(), backend, records), ErrNotEmpty)
	restored := Records{}
	require.NoError(t, Restore(t.Context(), restored, records))
	_, state := open(t, restored)
	require.Equal(t, State{Cluster: original.Cluster, Epoch: 1062}, state)
}
