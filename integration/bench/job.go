package main

import (
	"context"
	"encoding/json"
	"io"
	"os"
	"os/exec"

	"github.com/heddle-sched/heddle/integration/bench/internal/direct"
	"github.com/heddle-sched/heddle/integration/bench/internal/live"
	"github.com/heddle-sched/heddle/integration/bench/internal/peer"
	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/child"
)

// jobCommand is the argument for which the program calls doJob.
const jobCommand = "job"

// The systems under test.
const (
	systemPeer = "peer"
	systemCore = "core"
	systemLive = "live"
)

// job is one run of one workload on one system.
type job struct {
	System  string
	Size    trial.Size
	Options trial.Options
	Setup   live.Setup
}

// inNewProcess does the job where no earlier run has left a heap or goroutines behind.
func (j job) inNewProcess(ctx context.Context) (result trial.Result, err error) {
	self, err := os.Executable()
	if err != nil {
		return result, err
	}
	cmd := exec.CommandContext(ctx, self, jobCommand)
	cmd.Stderr = os.Stderr
	// The pipe stays open, so that the child stops if this process dies.
	in, err := cmd.StdinPipe()
	if err != nil {
		return result, err
	}
	if err := json.NewEncoder(in).Encode(j); err != nil {
		return result, err
	}
	out, err := cmd.Output()
	if err != nil {
		return result, err
	}
	err = json.Unmarshal(out, &result)
	return result, err
}

func doJob(ctx context.Context, in io.Reader, out io.Writer) error {
	var j job
	if err := json.NewDecoder(in).Decode(&j); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(child.WithParent(ctx, in), timeout+j.Options.Cap)
	defer cancel()
	w, err := j.Size.Load(trial.Root)
	if err != nil {
		return err
	}
	var result trial.Result
	err = trial.Profiled(j.Size.File+"-"+j.System, func() (err error) {
		switch j.System {
		case systemPeer:
			result, err = peer.Run(ctx, w, j.Options)
		case systemCore:
			result, err = direct.Run(w, j.Options)
		case systemLive:
			result, err = j.Setup.Run(ctx, w, j.Options)
		}
		return err
	})
	if err != nil {
		return err
	}
	return json.NewEncoder(out).Encode(result)
}
