// Package harness builds the heddle binary and runs it as real processes on
// loopback, for tests. Everything that it starts ends with the test.
package harness

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

var binaryDir string

// Main is the body of TestMain in a package that uses the harness.
func Main(m *testing.M) {
	// These tests mostly wait, so more of them than there are cores may run at once.
	err := flag.Set("test.parallel", "6")
	if err != nil {
		panic(err)
	}
	if binaryDir, err = os.MkdirTemp("", "heddle-test-"); err != nil {
		panic(err)
	}
	defer func() { _ = os.RemoveAll(binaryDir) }()
	m.Run()
}

// Root returns the directory of the repository.
func Root(t testing.TB) string {
	t.Helper()
	dir, err := root()
	require.NoError(t, err)
	return dir
}

// Binary returns the path of the binary, which has the race detector if the test has.
func Binary(t testing.TB) string {
	t.Helper()
	require.NotEmpty(t, binaryDir, "TestMain must call harness.Main")
	path, err := build()
	require.NoError(t, err)
	return path
}

var root = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/heddle-sched/heddle").Output()
	return strings.TrimSpace(string(out)), err
})

var build = sync.OnceValues(func() (string, error) {
	dir, err := root()
	if err != nil {
		return "", err
	}
	// The go command reruns a cached test only if files that it looked at have changed.
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
			return filepath.SkipDir
		}
		return err
	})
	if err != nil {
		return "", err
	}
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	path := filepath.Join(binaryDir, "heddle")
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-w", fmt.Sprint("-race=", race), "-o", path, ".")
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building heddle: %w\n%s", err, out)
	}
	return path, nil
})
