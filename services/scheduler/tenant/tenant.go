// Package tenant says whom a call is charged to, and shares what the service has
// among tenants so that each meets its own limit before anybody else is refused.
// Its types are safe for concurrent use.
package tenant

import (
	"context"
	"errors"
	"fmt"

	"google.golang.org/grpc/peer"
)

// ErrOverloaded means that the tenant has too much in progress. The call has changed nothing.
var ErrOverloaded = errors.New("the scheduler is overloaded; try again shortly")

// Tenant is a user, or where none is known, a connection. The zero value is the scheduler itself.
type Tenant struct{ user, connection string }

func (t Tenant) String() string {
	switch {
	case t.connection != "":
		return "the connection from " + t.connection
	case t.user != "":
		return fmt.Sprintf("user %q", t.user)
	}
	return "the scheduler"
}

// Overloaded returns an ErrOverloaded that says what the tenant has too much of.
func (t Tenant) Overloaded(format string, args ...any) error {
	return fmt.Errorf("%w: %s has %s", ErrOverloaded, t, fmt.Sprintf(format, args...))
}

type key struct{}

// WithUser charges what is done under ctx to a user.
func WithUser(ctx context.Context, user string) context.Context {
	return context.WithValue(ctx, key{}, Tenant{user: user})
}

// WithConnection charges what is done under ctx to the connection from an address.
func WithConnection(ctx context.Context, address string) context.Context {
	return context.WithValue(ctx, key{}, Tenant{connection: address})
}

// Of returns the tenant that was last named for ctx, or else its gRPC connection.
func Of(ctx context.Context) Tenant {
	t, named := ctx.Value(key{}).(Tenant)
	if named {
		return t
	}
	if caller, ok := peer.FromContext(ctx); ok {
		t.connection = caller.Addr.String()
	}
	return t
}
