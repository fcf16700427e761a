package local

import (
	"context"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// Branch is a queue with those below it.
type Branch struct {
	*heddlev1.Queue
	Children []*Branch
}

// Tree returns the branch that starts at a queue.
func Tree(ctx context.Context, api heddlev1.SchedulerServiceClient, top string) (*Branch, error) {
	queues, err := Queues(ctx, api, top)
	if err != nil {
		return nil, err
	}
	if len(queues) == 0 { // it was made after the list was
		return nil, status.Errorf(codes.NotFound, "no such queue: %s", top)
	}
	branches := make(map[string]*Branch, len(queues))
	for _, q := range queues {
		branch := &Branch{Queue: q}
		branches[q.Path] = branch
		if parent := branches[config.ParentPath(q.Path)]; parent != nil {
			parent.Children = append(parent.Children, branch)
		}
	}
	return branches[queues[0].Path], nil
}
