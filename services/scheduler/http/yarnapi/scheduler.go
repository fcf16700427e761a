package yarnapi

import (
	"math"
	"net/http"

	"google.golang.org/protobuf/types/known/wrapperspb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

type schedulerReply struct {
	Info any `json:"schedulerInfo" xml:"schedulerInfo"`
}

// typed names an element's Java class, which in XML is an xsi:type.
type typed struct {
	Namespace string `json:"-" xml:"xmlns:xsi,attr,omitempty"`
	Type      string `json:"type,omitempty" xml:"xsi:type,attr,omitempty"`
}

func outermost(class string) typed { return typed{"http://www.w3.org/2001/XMLSchema-instance", class} }

type queueList[Queue any] struct {
	Queues []Queue `json:"queue" xml:"queue"`
}

// describer describes the branches of one tree, in one pool.
type describer struct {
	pool string
	// cluster is the pool's capacity.
	cluster map[string]string
}

func (a *API) scheduler(r *http.Request) (any, error) {
	root, err := local.Tree(r.Context(), a.Client, config.RootName)
	if err != nil {
		return nil, err
	}
	pool := local.MainPool(root.Queue)
	share := local.InPool(root.Pools, pool)
	d := describer{pool, share.GetMax()}
	if a.Fair {
		return schedulerReply{fairScheduler{outermost("fairScheduler"), d.fair(root)}}, nil
	}
	info := d.capacity(root, share)
	info.typed, info.Capacity, info.MaxCapacity = outermost("capacityScheduler"), 100, 100
	return schedulerReply{info}, nil
}

// capacityOf is what YARN measures a queue's usage against: its guarantee, or without one, its max.
func capacityOf(share *heddlev1.QueuePool) map[string]string {
	if len(share.GetGuarantee()) == 0 {
		return share.GetMax()
	}
	return share.GetGuarantee()
}

// limitOf writes no limit as YARN does.
func limitOf(limit *wrapperspb.Int32Value) int32 {
	if limit == nil {
		return math.MaxInt32
	}
	return limit.Value
}
