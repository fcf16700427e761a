package placement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// usable returns the full path of the named queue, if an application can go there.
func (c *choice) usable(name string, create config.Creation) (string, error) {
	path, err := c.fullPath(name)
	if err != nil {
		return "", err
	}
	kind := c.tree.Kind(path)
	if kind == Leaf {
		return path, nil
	}
	if kind == Parent {
		return "", fmt.Errorf("%s is a parent queue; applications go in the leaves below it", path)
	}
	if err := checkPath(path); err != nil {
		return "", err
	}
	if kind == Missing || create == config.CreateNone || create == config.CreateLeaf && !c.exists(config.ParentPath(path)) {
		return "", fmt.Errorf("%w: %s", ErrNoQueue, path)
	}
	return path, nil
}

// fullPath reads a name as a full path, as a path from root, or else as
// starting with the last name of one existing queue.
func (c *choice) fullPath(name string) (string, error) {
	first, _, _ := strings.Cut(name, ".")
	if first == config.RootName {
		return name, nil
	}
	const root = config.RootName + "."
	if c.exists(root + first) {
		return root + name, nil
	}
	switch named := c.tree.Named(first); len(named) {
	case 0:
		return root + name, nil
	case 1:
		return named[0] + name[len(first):], nil
	default:
		named = slices.Sorted(slices.Values(named))
		return "", fmt.Errorf("%d queues are named %q, among them %s and %s; give the full path", len(named), first, named[0], named[1])
	}
}

func (c *choice) exists(path string) bool {
	kind := c.tree.Kind(path)
	return kind == Leaf || kind == Parent
}

func checkPath(path string) error {
	if strings.Count(path, ".") > config.MaxDepth {
		return fmt.Errorf("the queue %.80q is deeper than the limit of %d levels", path, config.MaxDepth)
	}
	for name := range strings.SplitSeq(path, ".") {
		if err := config.CheckQueueName(name); err != nil {
			return fmt.Errorf("the queue %.80q: %w", path, err)
		}
	}
	return nil
}
