package trace

import (
	"io"
	"os"

	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// LoadNodes reads a list of nodes: SLS JSON, an openb CSV, or YAML as in a scenario.
// It also returns sentences on what it passed over.
func LoadNodes(path string) (nodes []scenario.Node, notes []string, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = file.Close() }() // it was only read
	return ReadNodes(path, file)
}

// ReadNodes is LoadNodes for a file that is open.
func ReadNodes(path string, r io.Reader) (nodes []scenario.Node, notes []string, err error) {
	t := newTrace(path)
	src, err := newSource(r, MaxBytes)
	if err != nil {
		return nil, nil, t.at(0).Errorf("%w", err)
	}
	switch format, l, _ := formatOf(src.opening, Columns{}); {
	case format == OpenB:
		err = t.readOpenBNodes(src, l)
	case format == SLS && slsRack.MatchString(src.opening):
		err = t.readSLSNodes(src)
	default:
		var text []byte
		if text, err = io.ReadAll(src); err != nil {
			return nil, nil, t.at(0).Errorf("%w", err)
		}
		t.Nodes, err = scenario.ParseNodes(path, text)
	}
	if err == nil && len(t.Nodes) == 0 {
		err = t.at(0).Errorf("the file lists no node")
	}
	return t.Nodes, t.Notes, err
}
