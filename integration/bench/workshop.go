package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"

	"github.com/heddle-sched/heddle/integration/bench/internal/live"
	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
)

const (
	// smokeOver divides the workloads for a smoke run. Each application keeps a container.
	smokeOver = 50
	// timeout turns a run that hangs into a failure.
	timeout = 5 * time.Minute
)

// workshop holds what every mode needs: a fresh heddle binary and a scratch directory.
type workshop struct {
	live.Setup
	smoke            bool
	parent, profiles string
}

func newWorkshop(flags *flag.FlagSet) *workshop {
	w := &workshop{}
	// /tmp is often in memory, where the journal's fsync would cost nothing.
	flags.StringVar(&w.parent, "dir", "/var/tmp", "`directory` for the journals, on a real disk")
	flags.IntVar(&w.Agents, "agents", 10, "agents that share a live cluster's nodes, each with a stream of its own")
	flags.BoolVar(&w.smoke, "smoke", false, "run once at a tiny size, to show that everything works; the figures mean nothing")
	flags.StringVar(&w.profiles, "profile", "", "write a CPU profile of each scheduler into this `directory`")
	return w
}

func (w *workshop) open(ctx context.Context) (err error) {
	if w.Agents < 1 {
		return errors.New("-agents must be at least 1")
	}
	parent, err := filepath.Abs(w.parent)
	if err != nil {
		return err
	}
	// Built from the root, heddle has the versions in its own go.mod, not the workspace's.
	source := trial.Root
	if w.profiles != "" {
		source = "profiled"
		if err := errors.Join(os.MkdirAll(w.profiles, 0o755), os.Setenv(trial.ProfileEnv, w.profiles)); err != nil {
			return err
		}
	}
	if w.Dir, err = os.MkdirTemp(parent, "heddle-bench-"); err != nil {
		return err
	}
	w.Binary = filepath.Join(w.Dir, "heddle")
	if out, err := exec.CommandContext(ctx, "go", "-C", source, "build", "-buildvcs=false", "-o", w.Binary, ".").CombinedOutput(); err != nil {
		w.close()
		return fmt.Errorf("building heddle: %w\n%s", err, out)
	}
	return nil
}

func (w *workshop) close() {
	if err := os.RemoveAll(w.Dir); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}

// machine describes where the figures were taken.
func machine() string {
	model := runtime.GOARCH
	if info, err := cpu.Info(); err == nil && len(info) > 0 {
		model = info[0].ModelName
	}
	return fmt.Sprintf("%d cores of %s, %s, %s", runtime.NumCPU(), model, runtime.GOOS, runtime.Version())
}

// addListFlag adds a flag that chooses among the known words. By default it has them all.
func addListFlag(flags *flag.FlagSet, name string, known ...string) *[]string {
	chosen, choices := known, strings.Join(known, ",")
	flags.Func(name, "run only these, a `list` from "+choices, func(text string) error {
		chosen = strings.Split(text, ",")
		for _, word := range chosen {
			if !slices.Contains(known, word) {
				return fmt.Errorf("%q is not one of %s", word, choices)
			}
		}
		return nil
	})
	return &chosen
}
