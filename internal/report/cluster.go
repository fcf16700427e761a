package report

import (
	"io"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/terminal"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Cluster sums up a cluster.
type Cluster struct {
	ID           string     `json:"id"`
	Epoch        uint64     `json:"epoch"`
	Version      string     `json:"version"`
	Started      time.Time  `json:"started"`
	Recovering   bool       `json:"recovering"`
	Nodes        int32      `json:"nodes"`
	Draining     int32      `json:"drainingNodes"`
	Disconnected int32      `json:"disconnectedNodes"`
	Awaited      int32      `json:"awaitedNodes"`
	RunningApps  int32      `json:"runningApps"`
	WaitingApps  int32      `json:"waitingApps"`
	Running      int32      `json:"running"`
	Pending      int64      `json:"pending"`
	Plans        int32      `json:"plans"`
	Capacity     Quantities `json:"capacity"`
	Used         Quantities `json:"used"`
}

// ClusterOf converts a cluster.
func ClusterOf(c *heddlev1.Cluster) Cluster {
	return Cluster{
		ID: c.Id, Epoch: c.Epoch, Version: c.Version, Started: timeOf(c.StartTime), Recovering: c.Recovering,
		Nodes: c.Nodes, Draining: c.DrainingNodes, Disconnected: c.DisconnectedNodes, Awaited: c.AwaitedNodes,
		RunningApps: c.RunningApplications, WaitingApps: c.WaitingApplications,
		Running: c.Running, Pending: c.Pending, Plans: c.Plans, Capacity: present(c.Capacity), Used: present(c.Used),
	}
}

// ClusterSummary prints a line for each part of the cluster.
func ClusterSummary(w io.Writer, c Cluster) {
	nodes := []string{itoa(c.Nodes)}
	for _, part := range []struct {
		count int32
		word  string
	}{{c.Draining, "draining"}, {c.Disconnected, "disconnected"}, {c.Awaited, "awaited"}} {
		if part.count > 0 {
			nodes = append(nodes, itoa(part.count)+" "+part.word)
		}
	}
	terminal.Say(w, "Scheduler     %s, epoch %d, leading since %s", c.Version, c.Epoch, c.Started.Local().Format(time.DateTime))
	terminal.Say(w, "Nodes         %s", strings.Join(nodes, ", "))
	terminal.Say(w, "Used          %s", c.Used.outOf(c.Capacity))
	terminal.Say(w, "Applications  %d running, %d waiting", c.RunningApps, c.WaitingApps)
	terminal.Say(w, "Containers    %d running, %d pending", c.Running, c.Pending)
	terminal.Say(w, "Preemptions   %d in progress", c.Plans)
	if c.Recovering {
		terminal.Say(w, "\nRecovering: nothing is placed until the awaited nodes report or time out.")
	} else if c.Nodes == 0 {
		terminal.Say(w, "\nNothing can run without nodes. Add some with 'heddle agent'.")
	}
}
