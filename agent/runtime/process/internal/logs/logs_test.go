package logs

import (
	"log/slog"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/agent/runtime/process/internal/shelf"
)

var app = runtime.Application{Cluster: "c", ID: 7, User: "ann"}

func open(t *testing.T, dir string, bytes int64) *Store {
	s, err := Open(dir, shelf.Limits{Bytes: bytes, Items: 1000, Age: time.Hour}, slog.Default())
	require.NoError(t, err)
	return s
}

func write(t *testing.T, s *Store, container uint64, output []byte) {
	w := s.Create(Label{App: app, Container: container})
	defer w.Close()
	_, err := w.Write(output)
	require.NoError(t, err)
}

func TestALogKeepsItsEndAcrossARestart(t *testing.T) {
	for size, first := range map[int64]int64{1: 0, 2 * segmentBytes: 0, 2*segmentBytes + 1: segmentBytes, 3*segmentBytes + 5: 2 * segmentBytes} {
		dir, output := t.TempDir(), make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(output)
		write(t, open(t, dir, 1<<30), 1, output)
		files, err := os.ReadDir(dir)
		require.NoError(t, err)
		require.LessOrEqual(t, len(files), 3)

		s := open(t, dir, 1<<30)
		require.Equal(t, size, s.ListLogs(app)[0].GetSize())
		for offset, want := range map[int64]int64{0: first, -100: max(0, size-100), size + 9: size} {
			data, start, err := s.ReadLog(app, 1, offset)
			require.NoError(t, err)
			require.Equal(t, want, start)
			require.Equal(t, output[want:min(size, want+runtime.MaxLogRead)], data)
		}
	}
}

func TestOldLogsMakeRoomAndOnlyTheirApplicationFindsThem(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir, 2500)
	for container := range uint64(5) {
		write(t, s, container, make([]byte, 1000))
	}
	write(t, s, 9, nil)
	require.Len(t, s.ListLogs(app), 2)
	files, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Len(t, files, 4)
	_, _, err = s.ReadLog(app, 2, 0)
	require.ErrorIs(t, err, errNoLog)

	require.Equal(t, []uint64{7}, s.LoggedApplications("c"))
	require.Empty(t, s.LoggedApplications("another"))
	_, _, err = s.ReadLog(runtime.Application{Cluster: "c", ID: 7, User: "bob"}, 4, 0)
	require.ErrorIs(t, err, errNoLog)
}
