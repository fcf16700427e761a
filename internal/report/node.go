package report

import (
	"io"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Node is a member of the cluster.
type Node struct {
	Name     string            `json:"name"`
	Pool     string            `json:"pool"`
	State    string            `json:"state"`
	Draining bool              `json:"draining"`
	Running  int32             `json:"running"`
	Capacity Quantities        `json:"capacity"`
	Used     Quantities        `json:"used"`
	Reserved Quantities        `json:"reserved,omitempty"`
	Labels   map[string]string `json:"labels"`
}

// NodeOf converts a node.
func NodeOf(n *heddlev1.Node) Node {
	return Node{
		Name: n.Name, Pool: n.Pool, State: heddlev1.Word(n.State), Draining: n.Draining, Running: n.Running,
		Capacity: present(n.Capacity), Used: present(n.Used), Reserved: n.Reserved, Labels: present(n.Labels),
	}
}

// NodeTable prints one row for each node.
func NodeTable(w io.Writer, nodes []Node) {
	header := []string{"NAME", "POOL", "STATE", "RUNNING", "USED/CAPACITY", "RESERVED", "LABELS"}
	Table(w, header, All(nodes, func(n Node) []string {
		labels := joinPairs(n.Labels, func(name string) string { return n.Labels[name] })
		return []string{n.Name, n.Pool, n.condition(), itoa(n.Running), n.Used.outOf(n.Capacity), n.Reserved.String(), labels}
	}))
}

// condition is the state in one word. A node that is out of touch matters more than its drain.
func (n Node) condition() string {
	if n.Draining && n.State == "ready" {
		return "draining"
	}
	return n.State
}
