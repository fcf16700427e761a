package web

import (
	"cmp"
	"net/http"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

// However many queues there are, a tree shows a page of the top queue's children,
// and below those only so many; the rest are a link away.
const (
	maxSiblings   = 12
	maxDeeperRows = 150
)

// tree is a branch of queues, in one pool.
type tree struct {
	Top   *local.Branch
	Pool  string
	Kinds []string
	Rows  []treeRow
	Pages window

	full   map[string]string
	deeper int
}

type treeRow struct {
	*heddlev1.Queue
	Name string
	// Indent has an entry for each level below the top.
	Indent []struct{}
	Shares []share
	// More, if set, makes this the row that stands for so many children of the queue.
	More int
}

// share is a queue's standing in one resource.
type share struct {
	Kind string
	Bar  bar
	*heddlev1.QueuePool
}

func (s *site) tree(r *http.Request, top string) (*tree, error) {
	branch, err := local.Tree(r.Context(), s.api, top)
	if err != nil {
		return nil, err
	}
	t := &tree{Top: branch, Pool: cmp.Or(r.FormValue("pool"), local.MainPool(branch.Queue))}
	own := local.InPool(branch.Pools, t.Pool)
	if own == nil {
		return nil, status.Errorf(codes.NotFound, "no pool named %q has nodes or requests", t.Pool)
	}
	t.Kinds, t.full = kinds(own.Max, own.Used, own.Asked), own.Max
	t.add(branch, 0)
	var children []*local.Branch
	children, t.Pages = pageOf(r, branch.Children)
	for _, child := range children {
		t.descend(child, 1)
	}
	return t, nil
}

func (t *tree) descend(q *local.Branch, depth int) {
	t.add(q, depth)
	for i, child := range q.Children {
		if i == maxSiblings || t.deeper == maxDeeperRows {
			t.Rows = append(t.Rows, treeRow{Queue: q.Queue, Indent: make([]struct{}, depth+1), More: len(q.Children) - i})
			return
		}
		t.deeper++
		t.descend(child, depth+1)
	}
}

func (t *tree) add(q *local.Branch, depth int) {
	row := treeRow{Queue: q.Queue, Name: config.LastName(q.Path), Indent: make([]struct{}, depth)}
	p := cmp.Or(local.InPool(q.Pools, t.Pool), &heddlev1.QueuePool{})
	for _, kind := range t.Kinds {
		row.Shares = append(row.Shares, share{kind, barOf(kind, p.Used, p.Guarantee, p.Entitlement, p.Max, t.full), p})
	}
	t.Rows = append(t.Rows, row)
}
