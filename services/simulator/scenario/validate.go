package scenario

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/heddle-sched/heddle/internal/suggest"
)

// Validate checks that names are unique, and that dependencies, events and expectations name
// nodes and applications that are there in time.
func (s *Scenario) Validate() error {
	nodes, apps := make(map[string]time.Duration, len(s.Nodes)), make(map[string]time.Duration, len(s.Apps))
	for _, node := range s.Nodes {
		if _, twice := nodes[node.Name]; twice {
			return fmt.Errorf("two nodes are named %q", node.Name)
		}
		nodes[node.Name] = node.At
	}
	if !s.NamesApps() {
		return nil
	}
	series := map[string]bool{}
	for app := range s.All() {
		if _, twice := apps[app.Name]; twice {
			return app.Position.Errorf("another application is named %q", app.Name)
		}
		apps[app.Name], series[app.Series] = app.At, true
	}
	for i := range s.Apps {
		app := &s.Apps[i]
		for _, name := range app.DependsOn {
			if at, err := arrival(apps, "application", name); err != nil {
				return app.Position.Errorf("dependsOn: %w", err)
			} else if at > app.At {
				return app.Position.Errorf("dependsOn: %q is submitted only at %v", name, at)
			}
		}
	}
	for _, e := range s.Events {
		if err := e.checkNames(nodes, apps); err != nil {
			return e.Position.Errorf("%w", err)
		}
	}
	for name := range series {
		apps[name] = 0
	}
	for _, e := range s.Expect {
		if _, err := arrival(apps, "application", e.App); err != nil {
			return e.Position.Errorf("%w", err)
		}
	}
	return nil
}

func (e Event) checkNames(nodes, apps map[string]time.Duration) error {
	node, named := e.Node(), []string{e.KillApp, e.FinishApp}
	switch {
	case e.Ask != nil:
		named = []string{e.Ask.App}
	case e.Preempt != nil:
		named = []string{e.Preempt.App, e.Preempt.For}
	}
	if at, err := arrival(nodes, "node", node); err != nil {
		return err
	} else if at > e.At {
		return fmt.Errorf("the node %q joins only at %v", node, at)
	}
	for _, app := range named {
		if at, err := arrival(apps, "application", app); err != nil {
			return err
		} else if app != "" && at >= e.At {
			return fmt.Errorf("%q is submitted at %v, and an event that names it must come later", app, at)
		}
	}
	return nil
}

// arrival looks up a name, unless it is empty.
func arrival(known map[string]time.Duration, kind, name string) (time.Duration, error) {
	at, ok := known[name]
	if ok || name == "" {
		return at, nil
	}
	if _, series := known[name+"-0"]; series {
		return 0, fmt.Errorf("%q has copies; name one, such as %s-0", name, name)
	}
	return 0, fmt.Errorf("no %s is named %q%s", kind, name, suggest.Hint(name, slices.Sorted(maps.Keys(known))))
}
