package auth

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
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
	if id.Verified {
		ctx = tenant.WithUser(ctx, id.User)
	}
	return context.WithValue(ctx, callerKey{}, id)
}

// IsOperator reports whether the caller may act on anybody's application.
func (id Identity) IsOperator() bool { return id.Role == credentials.RoleOperator }

// Submitter returns the user and groups that an application runs as, given those
// that its request claims. Only an operator may claim others than the credential's.
func (id Identity) Submitter(user string, groups []string) (string, []string, error) {
	user = cmp.Or(user, id.User)
	ownGroups := len(groups) == 0 || slices.Equal(slices.Sorted(slices.Values(groups)), slices.Sorted(slices.Values(id.Groups)))
	switch {
	case user == id.User && ownGroups:
		return id.User, id.Groups, nil
	case id.IsOperator():
		return user, groups, nil
	case user != id.User:
		return "", nil, status.Errorf(codes.PermissionDenied, "only an operator may submit for another user: you are %q, and the application names %q", id.User, user)
	}
	return "", nil, status.Errorf(codes.PermissionDenied, "only an operator may choose an application's groups: yours are %q, and it names %q", id.Groups, groups)
}

// Owner returns the name under which an agent holds its nodes. It is empty
// where there are no credentials.
func (id Identity) Owner() string { return id.User }
