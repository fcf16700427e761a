package cli

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// maxWatches keeps a large file from using up the scheduler's watchers.
	maxWatches       = 100
	maxExplained     = 10
	progressInterval = 500 * time.Millisecond
	progressWidth    = 20
	clearLine        = "\r\x1b[K"
)

// waitForAll shows progress until the applications have ended, and then prints them.
func waitForAll(cmd *cobra.Command, c *client.Client, out output, apps []*heddlev1.Application) error {
	progress := &progress{w: cmd.ErrOrStderr(), apps: apps, heard: map[int]bool{}}
	done := make(chan error)
	go func() {
		group, ctx := errgroup.WithContext(cmd.Context())
		group.SetLimit(maxWatches)
		for i, submitted := range apps {
			group.Go(func() error {
				for app, err := range c.AppByID(submitted.Id).Progress(ctx) {
					if err != nil {
						return err
					}
					progress.set(i, app)
				}
				return nil
			})
		}
		done <- group.Wait()
	}()
	if err := progress.showUntil(done); err != nil {
		return err
	}
	err := show(cmd.OutOrStdout(), out, "apps", report.All(apps, report.AppOf), report.AppTable)
	explainEnds(cmd, c, apps)
	return errors.Join(append(report.All(apps, client.Result), err)...)
}

// explainEnds shows why the first applications that failed did so, and where a lone one has left its files.
func explainEnds(cmd *cobra.Command, c *client.Client, apps []*heddlev1.Application) {
	asked := 0
	for _, app := range apps {
		failed := app.State == heddlev1.ApplicationState_APPLICATION_STATE_FAILED
		if !failed && len(apps) > 1 || asked == maxExplained {
			continue
		}
		asked++
		reply, err := c.AppByID(app.Id).Explain(cmd.Context())
		if err != nil {
			continue // the result stands
		}
		if e := report.ExplanationOf(reply); failed {
			report.LastFailure(cmd.ErrOrStderr(), e)
		} else if last := len(e.Attempts) - 1; last >= 0 && e.Attempts[last].Outcome == "finished" && e.Attempts[last].Message != "" {
			terminal.Say(cmd.ErrOrStderr(), "%s.", e.Attempts[last].String())
		}
	}
}

// progress is one line that sums up some applications. A terminal has it
// redrawn with a bar; a log gets it again when it has changed.
type progress struct {
	w    io.Writer
	mu   sync.Mutex
	apps []*heddlev1.Application
	// heard has the indexes of those whose figures have arrived.
	heard map[int]bool
}

func (p *progress) set(i int, app *heddlev1.Application) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.apps[i], p.heard[i] = app, true
}

func (p *progress) showUntil(done <-chan error) error {
	if terminal.Is(p.w) {
		defer fmt.Fprint(p.w, clearLine)
	}
	for logged := ""; ; {
		select {
		case err := <-done:
			return err
		case <-time.After(progressInterval):
		}
		line, filled := p.sum()
		if terminal.Is(p.w) {
			fmt.Fprint(p.w, clearLine, strings.Repeat("█", filled), strings.Repeat("·", progressWidth-filled), " ", line)
		} else if line != logged {
			fmt.Fprintln(p.w, line)
			logged = line
		}
	}
}

func (p *progress) sum() (line string, filled int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var finished, running, pending int
	cause := ""
	for _, app := range p.apps {
		finished, running, pending = finished+int(app.Finished), running+int(app.Running), pending+int(app.Pending)
		if word := heddlev1.Word(app.WaitingFor); cause == "" && word != "" {
			cause = " (" + word + ")"
		}
	}
	line = fmt.Sprintf("%d finished, %d running, %d waiting%s", finished, running, pending, cause)
	if len(p.heard) < len(p.apps) {
		line += fmt.Sprintf(", in %d of %s", len(p.heard), plural.Of(len(p.apps), "application"))
	}
	return line, progressWidth * finished * len(p.heard) / max((finished+running+pending)*len(p.apps), 1)
}
