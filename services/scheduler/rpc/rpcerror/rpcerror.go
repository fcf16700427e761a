// Package rpcerror is the one place where the scheduler's errors become gRPC statuses.
package rpcerror

import (
	"context"
	"errors"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/protoadapt"
	"google.golang.org/protobuf/types/known/durationpb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

const overloadRetryDelay = 100 * time.Millisecond

var plain = []struct {
	kind error
	code codes.Code
}{
	{model.ErrInvalid, codes.InvalidArgument},
	{model.ErrNotFound, codes.NotFound},
	{model.ErrExists, codes.AlreadyExists},
	{model.ErrDenied, codes.PermissionDenied},
	{model.ErrConflict, codes.FailedPrecondition},
	{model.ErrFull, codes.ResourceExhausted},
	// NOT_LEADER would promise that the call has changed nothing.
	{writer.ErrStopped, codes.Unavailable},
	{context.Canceled, codes.Canceled},
	{context.DeadlineExceeded, codes.DeadlineExceeded},
}

// From converts an error of the core, the writer or a context. A status, and nil, stay as they are.
func From(err error) error {
	switch {
	case errors.Is(err, tenant.ErrOverloaded):
		retry := &errdetails.RetryInfo{RetryDelay: durationpb.New(overloadRetryDelay)}
		return detailed(codes.ResourceExhausted, err.Error(), info(heddlev1.ReasonOverloaded), retry)
	case errors.Is(err, journal.ErrFull):
		return detailed(codes.ResourceExhausted, err.Error(), info(heddlev1.ReasonJournalFailed))
	case errors.Is(err, writer.ErrJournal):
		return detailed(codes.Unavailable, err.Error(), info(heddlev1.ReasonJournalFailed))
	}
	// FromError finds a status at any depth, and one inside a journal's error is etcd's.
	if _, isStatus := status.FromError(err); isStatus {
		return err
	}
	for _, p := range plain {
		if errors.Is(err, p.kind) {
			return status.Error(p.code, err.Error())
		}
	}
	return status.Error(codes.Internal, err.Error())
}

// Invalid refuses a request for the given cause.
func Invalid(cause error) error { return status.Error(codes.InvalidArgument, cause.Error()) }

// NotLeader sends the caller to the leader, whose address is empty if it is not known.
func NotLeader(leader string) error {
	message, details := "this scheduler is not the leader", info(heddlev1.ReasonNotLeader)
	if leader != "" {
		message += "; the leader is " + leader
		details.Metadata = map[string]string{heddlev1.LeaderKey: leader}
	}
	return detailed(codes.Unavailable, message, details)
}

func info(reason string) *errdetails.ErrorInfo {
	return &errdetails.ErrorInfo{Domain: heddlev1.ErrorDomain, Reason: reason}
}

func detailed(code codes.Code, message string, details ...protoadapt.MessageV1) error {
	s, err := status.New(code, message).WithDetails(details...)
	if err != nil {
		return status.Error(code, message)
	}
	return s.Err()
}
