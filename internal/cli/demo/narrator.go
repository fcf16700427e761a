package demo

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/heddle-sched/heddle/client"
	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// narrator puts the cluster's events into words, and keeps count of what they say.
type narrator struct {
	out   io.Writer
	began time.Time
	next  func() (*heddlev1.WatchEventsResponse, error, bool)
	stop  func()

	nodes map[string]bool
	// running counts containers by application.
	running map[string]int
}

func newNarrator(ctx context.Context, c *client.Client, out io.Writer) *narrator {
	n := &narrator{out: out, began: time.Now(), nodes: map[string]bool{}, running: map[string]int{}}
	n.next, n.stop = iter.Pull2(c.WatchEvents(ctx, &heddlev1.WatchEventsRequest{Snapshot: true}))
	return n
}

func (n *narrator) heading(title string) {
	fmt.Fprintf(n.out, "\n%s\n", terminal.Paint(n.out, title, text.Bold))
}

func (n *narrator) say(format string, args ...any) {
	terminal.Say(n.out, "%5.1fs  %s", time.Since(n.began).Seconds(), fmt.Sprintf(format, args...))
}

func (n *narrator) narrateUntil(done func() bool) error {
	for !done() {
		batch, err, ok := n.next()
		if err != nil || !ok {
			return cmp.Or(err, io.ErrUnexpectedEOF)
		}
		n.narrate(batch.Events)
	}
	return nil
}

// narrate gives one line to all the containers of a batch that the same thing happened to.
func (n *narrator) narrate(events []*heddlev1.Event) {
	var fates []fate
	containers := map[fate][]*heddlev1.Container{}
	for _, e := range events {
		if node := e.GetNode(); node != nil && !n.nodes[node.Name] {
			n.nodes[node.Name] = true
			n.say("%s joins with %s", node.Name, report.Quantities(node.Capacity))
		}
		if f, told := n.record(e); told {
			if containers[f] == nil {
				fates = append(fates, f)
			}
			containers[f] = append(containers[f], e.GetContainer())
		}
	}
	for _, f := range fates {
		n.say("%s: %s %s, on %s", f.app, plural.Of(len(containers[f]), "container"), f.what, places(containers[f]))
	}
}

// places names the nodes of some containers, each with the devices that they hold there.
func places(containers []*heddlev1.Container) string {
	devices := map[string]report.Devices{}
	for _, c := range containers {
		if devices[c.Node] == nil {
			devices[c.Node] = report.Devices{}
		}
		for resource, indexes := range report.DevicesOf(c) {
			devices[c.Node][resource] = slices.Compact(slices.Sorted(slices.Values(append(devices[c.Node][resource], indexes...))))
		}
	}
	var all []string
	for _, node := range slices.Sorted(maps.Keys(devices)) {
		all = append(all, fmt.Sprintf("%s (%s)", node, devices[node]))
	}
	return strings.Join(all, ", ")
}

type fate struct{ app, what string }

func (n *narrator) record(e *heddlev1.Event) (f fate, told bool) {
	event := report.EventOf(e)
	f.app = event.App
	switch e.Type {
	case heddlev1.EventType_EVENT_TYPE_ALLOCATE:
		n.running[f.app]++
		f.what = "started"
		if event.Plan != "" {
			f.what = "started in the room that was freed"
		}
	case heddlev1.EventType_EVENT_TYPE_PREEMPT:
		grace := e.GetContainer().Warning.Deadline.AsTime().Sub(e.Time.AsTime()).Round(time.Second)
		f.what = fmt.Sprintf("warned to yield to %s within %s (rule: %s)", event.ForApp, grace, event.Reason)
	case heddlev1.EventType_EVENT_TYPE_REPRIEVE:
		f.what = "reprieved"
	case heddlev1.EventType_EVENT_TYPE_RELEASE:
		n.running[f.app]--
		// The story has already said who stopped an application.
		if e.GetContainer().Outcome != heddlev1.Outcome_OUTCOME_KILLED {
			f.what = event.Reason
		}
	}
	return f, f.what != ""
}
