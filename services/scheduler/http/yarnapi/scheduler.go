package yarnapi

import (
	"context"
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

// describer describes the branches of one tree.
type describer struct {
	// pool is the one shown where YARN has room for only one.
	pool  string
	sizes map[string]map[string]string
}

// poolSizes returns each pool's capacity.
func (a *API) poolSizes(ctx context.Context) (map[string]map[string]string, error) {
	response, err := a.Client.GetCluster(ctx, &heddlev1.GetClusterRequest{})
	sizes := map[string]map[string]string{}
	for _, pool := range response.GetCluster().GetPools() {
		sizes[pool.Name] = pool.Capacity
	}
	return sizes, err
}

func (a *API) scheduler(r *http.Request) (any, error) {
	root, err := local.Tree(r.Context(), a.Client, config.RootName)
	if err != nil {
		return nil, err
	}
	sizes, err := a.poolSizes(r.Context())
	if err != nil {
		return nil, err
	}
	d := describer{local.MainPool(root.Queue), sizes}
	if a.Fair {
		return schedulerReply{fairScheduler{outermost("fairScheduler"), d.fair(root)}}, nil
	}
	info := d.capacity(root, nil)
	info.typed = outermost("capacityScheduler")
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
