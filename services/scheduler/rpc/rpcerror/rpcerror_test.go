package rpcerror_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

func TestClientsCanTellWhatToDoNext(t *testing.T) {
	for err, want := range map[error]string{
		nil:                          "OK",
		rpcerror.NotLeader("b:7070"): "Unavailable heddle NOT_LEADER map[leader:b:7070]",
		rpcerror.NotLeader(""):       "Unavailable heddle NOT_LEADER map[]",
		writer.ErrStopped:            "Unavailable",
		tenant.ErrOverloaded:         "ResourceExhausted heddle OVERLOADED map[] after 100ms",
		writer.ErrJournal:            "Unavailable heddle JOURNAL_FAILED map[]",
		errors.Join(writer.ErrJournal, journal.ErrFull): "ResourceExhausted heddle JOURNAL_FAILED map[]",
		// etcd's client passes on some statuses as they are.
		errors.Join(writer.ErrJournal, status.Error(codes.Internal, "from etcd")): "Unavailable heddle JOURNAL_FAILED map[]",
		model.ErrFull:            "ResourceExhausted",
		model.ErrDenied:          "PermissionDenied",
		context.DeadlineExceeded: "DeadlineExceeded",
		errors.New("unforeseen"): "Internal",
	} {
		s := status.Convert(rpcerror.From(err))
		got := s.Code().String()
		for _, detail := range s.Details() {
			switch d := detail.(type) {
			case *errdetails.ErrorInfo:
				got += fmt.Sprint(" ", d.GetDomain(), " ", d.GetReason(), " ", d.GetMetadata())
			case *errdetails.RetryInfo:
				got += fmt.Sprint(" after ", d.GetRetryDelay().AsDuration())
			}
		}
		require.Equal(t, want, got)
	}
}
