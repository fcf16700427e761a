package auth

import (
	"context"

	"github.com/heddle-sched/heddle/internal/credentials"
)

// Role decides which calls an identity may make.
type Role = credentials.Role

// Identity is who is calling. The zero value has no rights.
type Identity struct {
	User   string
	Groups []string
	Role   Role
	// Verified is set if the caller proved it with a credential.
	Verified bool
}

// unchecked is every caller of a scheduler that has no credentials.
var unchecked = Identity{Role: credentials.RoleOperator}

type callerKey struct{}

// Caller returns the identity behind a call. One that has not come through a
// Guard has no rights.
func Caller(ctx context.Context) Identity {
	id, _ := ctx.Value(callerKey{}).(Identity)
	return id
}

func withCaller(ctx context.Context, id Identity) context.Context {
	return context.WithValue(ctx, callerKey{}, id)
}

// IsOperator reports whether the caller may act on anybody's application.
func (id Identity) IsOperator() bool { return id.Role == credentials.RoleOperator }

// Submitter returns the user and groups that an application runs as: the
// credential's, or where there are no credentials, those that the request claims.
func (id Identity) Submitter(user string, groups []string) (string, []string) {
	if id.Verified {
		return id.User, id.Groups
	}
	return user, groups
}

// Owner returns the name under which an agent holds its nodes. It is empty
// where there are no credentials.
func (id Identity) Owner() string { return id.User }
