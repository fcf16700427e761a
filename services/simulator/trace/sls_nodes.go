package trace

import (
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/workload"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

func (t *Trace) readSLSNodes(src *source) error {
	unknown, unnamed := unknownKeys{}, 0
	err := t.readJSON(src, func(o object) error {
		if o.has("num.nodes") {
			return t.addRacks(o)
		}
		rack := strings.Trim(o.text("rack", ""), "/")
		for _, node := range o.list("nodes") {
			spec := model.NodeSpec{Name: node.text("node", ""), Labels: rackLabel(rack)}
			spec.Pool = poolOf(node.text("labels", ""))
			spec.Resources = node.size("", slsNode, nil)
			unknown.take(node)
			if spec.Name == "" {
				unnamed++
			} else if err := t.addNode(o.at, spec); err != nil {
				return err
			}
		}
		unknown.take(o)
		return nil
	})
	if unnamed > 0 {
		t.notef("Skipped %s with no name.", plural.Of(unnamed, "node"))
	}
	unknown.note(t)
	return err
}

// poolOf returns a node's first exclusive label. Any job may run under the other kind, as in the default pool.
func poolOf(labels string) string {
	for label := range strings.SplitSeq(strings.ReplaceAll(labels, " ", ""), ",") {
		if name, options, _ := strings.Cut(label, "("); !strings.EqualFold(options, "exclusive=false)") {
			return name
		}
	}
	return ""
}

// addRacks makes up the nodes that a header asks for.
func (t *Trace) addRacks(o object) error {
	nodes, racks := o.count("num.nodes", workload.MaxCopies), max(o.count("num.racks", workload.MaxCopies), 1)
	for i := range nodes {
		spec := model.NodeSpec{Name: "node" + strconv.Itoa(i), Resources: slsNode, Labels: rackLabel("rack" + strconv.Itoa(i%racks))}
		if err := t.addNode(o.at, spec); err != nil {
			return err
		}
	}
	return nil
}

func rackLabel(rack string) map[string]string {
	if rack == "" {
		return nil
	}
	return map[string]string{"rack": rack}
}
