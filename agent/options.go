package agent

import (
	"errors"
	"fmt"
	"log/slog"
	"strconv"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/internal/resource"
)

// MaxNodes bounds the nodes of one agent.
const MaxNodes = 100_000

// ErrOptions is matched by Run's error when the options are wrong.
var ErrOptions = errors.New("wrong options")

// optionsError matches ErrOptions, and has only the explanation as its text.
type optionsError struct{ error }

func (e optionsError) Unwrap() []error { return []error{ErrOptions, e.error} }

// Options describe an agent.
type Options struct {
	// Schedulers lists every scheduler as host:port. The default is
	// HEDDLE_SCHEDULER, or else 127.0.0.1:7070.
	Schedulers []string
	// Credentials is the path of a credentials file. The default is HEDDLE_CREDENTIALS.
	Credentials string
	Nodes       []Node
	// Runtime, if set, runs the programs of Users, which may be runtime.AnyUser. It may also
	// implement runtime.Logs. Work that has no program is fake on every agent.
	Runtime runtime.Runtime
	Users   []string
	// Log is slog.Default() if nil. Single containers appear at the debug level.
	Log *slog.Logger
	// Observe, if set, is called whenever the figures have changed, once for a
	// whole batch of containers. The agent waits for it.
	Observe func(Stats)
}

// Resources are amounts by name.
type Resources = resource.List

// ParseResources reads a list such as "cpu=16,memory=64Gi".
func ParseResources(text string) (Resources, error) { return resource.ParseList(text) }

// Node describes a node.
type Node struct {
	Name      string
	Resources Resources
	Labels    map[string]string
	// Pool is empty for the default pool.
	Pool string
	// Host is the name or address at which a gang's members reach it. Empty means its name.
	Host string
}

// Copies returns the node itself for a count of one, and otherwise that many
// named name-0, name-1 and so on. Run refuses a count below one or above MaxNodes.
func (n Node) Copies(count int) []Node {
	if count == 1 {
		return []Node{n}
	}
	nodes := make([]Node, min(max(count, 0), MaxNodes+1))
	for i := range nodes {
		nodes[i] = n
		nodes[i].Name += "-" + strconv.Itoa(i)
	}
	return nodes
}

// Stats are an agent's figures.
type Stats struct {
	// Joined is set while a leader has the nodes.
	Joined bool
	// Running counts the containers that hold room. Started and Exited count from the start of Run.
	Running, Started, Exited int
}

// check finds what would confuse the agent itself. The scheduler has the rules for names and labels.
func (o Options) check() error {
	if len(o.Nodes) == 0 || len(o.Nodes) > MaxNodes {
		return fmt.Errorf("an agent hosts from 1 to %d nodes", MaxNodes)
	}
	if (o.Runtime == nil) != (len(o.Users) == 0) {
		return errors.New("a runtime and the users whose programs it runs go together")
	}
	names := make(map[string]bool, len(o.Nodes))
	for _, n := range o.Nodes {
		switch {
		case n.Name == "":
			return errors.New("a node has no name")
		case names[n.Name]:
			return fmt.Errorf("two nodes are named %q", n.Name)
		case len(n.Resources) == 0:
			return fmt.Errorf("node %q has no resources", n.Name)
		}
		names[n.Name] = true
	}
	return nil
}
