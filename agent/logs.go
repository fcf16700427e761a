package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/agent/runtime"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// answer reads the logs on a goroutine of its own, so that a slow disk holds up no order.
func (s *session) answer(ctx context.Context, question *heddlev1.LogQuestion) {
	if s.logs == nil {
		return
	}
	app := runtime.Application{Cluster: s.cluster, ID: question.GetApplication(), User: question.GetUser()}
	go func() {
		answer := &heddlev1.LogAnswer{Id: question.GetId()}
		if read := question.GetRead(); read != nil {
			var err error
			if answer.Data, answer.Offset, err = s.logs.ReadLog(app, read.GetContainer(), read.GetOffset()); err != nil {
				answer.Error = sendable(err.Error())
			}
		} else {
			answer.Logs = choose(s.logs.ListLogs(app), question.GetList())
		}
		select {
		case s.answers <- answer:
		case <-ctx.Done():
		}
	}()
}

func choose(logs []*heddlev1.KeptLog, want *heddlev1.LogListing) []*heddlev1.KeptLog {
	logs = slices.DeleteFunc(logs, func(l *heddlev1.KeptLog) bool {
		return l.GetContainer() <= want.GetAfter() ||
			want.GetRequest() != "" && l.GetRequest() != want.GetRequest() ||
			want.GetTask() != nil && l.GetTask() != want.GetTask().GetValue()
	})
	slices.SortFunc(logs, func(a, b *heddlev1.KeptLog) int { return cmp.Compare(a.GetContainer(), b.GetContainer()) })
	return logs[:min(len(logs), int(want.GetLimit()))]
}

// sendable makes a runtime's message one that protobuf and the scheduler accept.
func sendable(message string) string {
	const most = 1024
	return strings.ToValidUTF8(message[:min(len(message), most)], "")
}
