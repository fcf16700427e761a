package api

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/hub"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
)

const (
	logsPerPage = 1000
	// agentsAtOnce is how many one listing asks at a time.
	agentsAtOnce = 32

	lastLines      = 10
	lastLinesBytes = 4096
	// lastLinesLimit is short, since an explanation is of use without them.
	lastLinesLimit = 2 * time.Second
)

// appLogs is an application with the agents that have its logs.
type appLogs struct {
	app     *model.App
	sources []hub.LogSource
}

func (l appLogs) question() *heddlev1.LogQuestion {
	return &heddlev1.LogQuestion{Application: uint64(l.app.ID), User: l.app.Spec.User}
}

// beginLogs admits a call for an application's logs, which must end with done.
func (s *Service) beginLogs(ctx context.Context, request appRequest) (logs appLogs, done func(), err error) {
	t, target, err := s.beginApp(ctx, request)
	if err != nil {
		return logs, nil, err
	}
	logs, err = read(ctx, t, costLookup, func(c *core.Core) (appLogs, error) {
		app, err := target.find(c)
		if err != nil {
			return appLogs{}, err
		}
		return appLogs{app.App, t.Hub.LogSources(app.App)}, target.actAsUser(app.App, "read its logs")
	})
	if err != nil {
		return logs, nil, err
	}
	done, err = s.logReads.Take(ctx)
	return logs, done, rpcerror.From(err)
}

// ListLogs implements the RPC.
func (s *Service) ListLogs(ctx context.Context, request *heddlev1.ListLogsRequest) (*heddlev1.ListLogsResponse, error) {
	logs, done, err := s.beginLogs(ctx, request)
	if err != nil {
		return nil, err
	}
	defer done()
	var after model.ContainerID
	if request.GetPageToken() != "" {
		if after, err = model.ParseContainerID(request.GetPageToken()); err != nil {
			return nil, rpcerror.Invalid(fmt.Errorf("page_token: %w", err))
		}
	}
	size := min(cmp.Or(int(request.GetPageSize()), logsPerPage), logsPerPage)
	found, silent := logs.list(ctx, &heddlev1.LogListing{Request: request.GetRequest(), Task: request.GetTask(), After: uint64(after), Limit: uint32(size + 1)})

	response := &heddlev1.ListLogsResponse{SilentNodes: silent}
	for _, l := range found[:min(len(found), size)] {
		response.Logs = append(response.Logs, &heddlev1.Log{
			Container: model.ContainerID(l.Container).String(), Request: l.Request, Task: l.Task, Attempt: l.Attempt, Node: l.node, Size: l.Size,
		})
	}
	if len(found) > size {
		response.NextPageToken = response.Logs[size-1].Container
	}
	return response, nil
}

type locatedLog struct {
	*heddlev1.KeptLog
	node string
}

// list merges the agents' listings, and names those that gave none.
func (l appLogs) list(ctx context.Context, listing *heddlev1.LogListing) (found []locatedLog, silent []string) {
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(agentsAtOnce)
	for _, source := range l.sources {
		group.Go(func() error {
			question := l.question()
			question.Question = &heddlev1.LogQuestion_List{List: listing}
			answer, err := source.Ask(ctx, question)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				silent = append(silent, source.Node)
			}
			for _, kept := range answer.GetLogs() {
				found = append(found, locatedLog{kept, source.Node})
			}
			slices.SortFunc(found, func(a, b locatedLog) int { return cmp.Compare(a.Container, b.Container) })
			found = found[:min(len(found), int(listing.Limit))]
			return nil
		})
	}
	_ = group.Wait() // a failure is a silent node
	slices.Sort(silent)
	return found, silent
}

// ReadLog implements the RPC.
func (s *Service) ReadLog(ctx context.Context, request *heddlev1.ReadLogRequest) (*heddlev1.ReadLogResponse, error) {
	logs, done, err := s.beginLogs(ctx, request)
	if err != nil {
		return nil, err
	}
	defer done()
	container, err := model.ParseContainerID(request.GetContainer())
	if err != nil {
		return nil, rpcerror.Invalid(fmt.Errorf("container: %w", err))
	}
	at := slices.IndexFunc(logs.sources, func(source hub.LogSource) bool { return source.Node == request.GetNode() })
	if at < 0 {
		return nil, status.Errorf(codes.NotFound, "node %q has no log of %q", request.GetNode(), logs.app.Spec.Name)
	}
	question := logs.question()
	question.Question = &heddlev1.LogQuestion_Read{Read: &heddlev1.LogReading{Container: uint64(container), Offset: request.GetOffset()}}
	answer, err := logs.sources[at].Ask(ctx, question)
	if err != nil {
		return nil, err
	}
	return &heddlev1.ReadLogResponse{Data: answer.GetData(), Offset: answer.GetOffset()}, nil
}

// lastOutput returns the last lines of the latest attempt that failed, or nothing if they cannot be had.
func (s *Service) lastOutput(ctx context.Context, app *model.App) string {
	for _, attempt := range slices.Backward(app.Attempts) {
		if !attempt.Failed() {
			continue
		}
		ctx, cancel := context.WithTimeout(ctx, lastLinesLimit)
		defer cancel()
		end, _ := s.ReadLog(ctx, &heddlev1.ReadLogRequest{
			Id: app.ID.String(), Container: attempt.Container.String(), Node: attempt.Node, Offset: -lastLinesBytes,
		})
		lines := slices.Collect(strings.Lines(strings.ToValidUTF8(string(end.GetData()), "\uFFFD")))
		return strings.Join(lines[max(0, len(lines)-lastLines):], "")
	}
	return ""
}
