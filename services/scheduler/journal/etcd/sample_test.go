package etcd

import (
	"encoding/json"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// The sample has the keys that the first release left in etcd when it restored format-1.backup, less their prefix.
func TestFormat1StaysReadable(t *testing.T) {
	text, err := os.ReadFile("testdata/format-1.json")
	require.NoError(t, err)
	var keys []struct {
		Key   string
		Value []byte
	}
	require.NoError(t, json.Unmarshal(text, &keys))
	found := &replayed{records: journal.Records{}}
	for _, kv := range keys {
		require.NoError(t, found.add(kv.Key, kv.Value))
	}
	got, err := journal.Decode(found.records)
	require.NoError(t, err)

	file, err := os.ReadFile("../testdata/format-1.backup")
	require.NoError(t, err)
	_, want, err := journal.ReadBackup(file, time.Time{})
	require.NoError(t, err)
	want.Epoch = got.Epoch // which depends on the day of the restore
	require.Equal(t, want, got)
}
