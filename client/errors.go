package client

import (
	"context"
	"errors"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The kinds of error, for errors.Is. A call that runs out of time or is canceled
// matches the context's error too. status.Code reads the gRPC code of any of them.
var (
	// ErrInvalid means that the request can never succeed as it is written.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound means that the application, queue, node or container is unknown.
	ErrNotFound = errors.New("not found")
	// ErrExists means that a live application has the name.
	ErrExists = errors.New("already exists")
	// ErrUnauthenticated means that the credentials are missing or not accepted.
	ErrUnauthenticated = errors.New("unauthenticated")
	// ErrDenied means that the caller's role, an ACL or a placement rule forbids the call.
	ErrDenied = errors.New("denied")
	// ErrConflict means that the present state forbids the call, as when a queue is stopped.
	ErrConflict = errors.New("conflict")
	// ErrFull means that a limit has been reached, or that the scheduler stayed overloaded.
	ErrFull = errors.New("limit reached")
	// ErrUnavailable means that no leader answered in time. A change may still have been made.
	ErrUnavailable = errors.New("unavailable")

	// ErrFailed is Wait's error for an application that failed.
	ErrFailed = errors.New("application failed")
	// ErrKilled is Wait's error for an application that was killed.
	ErrKilled = errors.New("application killed")
)

var kinds = map[codes.Code][]error{
	codes.InvalidArgument:    {ErrInvalid},
	codes.NotFound:           {ErrNotFound},
	codes.AlreadyExists:      {ErrExists},
	codes.Unauthenticated:    {ErrUnauthenticated},
	codes.PermissionDenied:   {ErrDenied},
	codes.FailedPrecondition: {ErrConflict},
	codes.ResourceExhausted:  {ErrFull},
	codes.Unavailable:        {ErrUnavailable},
	codes.DeadlineExceeded:   {ErrUnavailable, context.DeadlineExceeded},
	codes.Canceled:           {context.Canceled},
}

// failure is an error of known kinds whose text is only the explanation.
type failure struct {
	message string
	status  *status.Status
	kinds   []error
}

func (f *failure) Error() string              { return f.message }
func (f *failure) Unwrap() []error            { return f.kinds }
func (f *failure) GRPCStatus() *status.Status { return f.status }

func fromStatus(err error) *failure {
	s := status.Convert(err)
	return &failure{s.Message(), s, kinds[s.Code()]}
}
