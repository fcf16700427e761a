package model

import (
	"errors"
	"fmt"
)

// Every error that a command returns matches one of these.
var (
	// ErrInvalid means that the command can never succeed as it is written.
	ErrInvalid = errors.New("invalid")
	// ErrNotFound means that the application, node, queue or container is unknown.
	ErrNotFound = errors.New("not found")
	// ErrExists means that a live application, or another agent's node, has the name.
	ErrExists = errors.New("already exists")
	// ErrDenied means that a queue's ACL or a placement rule refuses the user.
	ErrDenied = errors.New("denied")
	// ErrConflict means that the present state forbids the command: the queue is
	// stopped, the application has ended, a removed queue still has applications.
	ErrConflict = errors.New("conflict")
	// ErrFull means that a limit on applications, queues or sums has been reached.
	ErrFull = errors.New("limit reached")
)

// refusal is an error of a known kind whose text is only the explanation.
type refusal struct {
	kind    error
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

// Refuse returns an error that matches kind, and whose text is only the explanation.
func Refuse(kind error, format string, args ...any) error {
	return refusal{kind, fmt.Sprintf(format, args...)}
}
