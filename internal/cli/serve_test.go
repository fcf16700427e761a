package cli

import (
	"bufio"
	"context"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTemporaryDataGoesWithTheScheduler(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "data")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	status := make(chan int, 1)
	go func() {
		status <- Run(ctx, []string{"serve", "--listen", "127.0.0.1:0", "--http", "", "--temporary-data", "--data-dir", dir}, out, io.Discard)
		_ = out.Close()
	}()
	require.True(t, bufio.NewScanner(printed).Scan(), "the scheduler did not start")
	assert.DirExists(t, dir)

	stop()
	assert.Equal(t, exitDone, <-status)
	assert.NoDirExists(t, dir)
}

func TestAnExistingDirectoryIsNeverTemporary(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.Mkdir("data", 0o700))
	status, _, stderr := runLine(t, "serve --listen 127.0.0.1:0 --http '' --temporary-data --data-dir data")
	assert.Equal(t, exitBadInput, status)
	assert.Contains(t, stderr, "exists")
	assert.DirExists(t, "data")
}
