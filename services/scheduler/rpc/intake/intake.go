// Package intake stands between the network and the handlers. It weighs each request
// before it is decoded, since two bytes on the wire can become hundreds in memory, and
// bounds the weight of each tenant's requests in progress. It is safe for concurrent use.
package intake

import (
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// A request's weight is about the memory that it takes once decoded: its bytes, and these for its parts.
const (
	messageWeight = 256
	valueWeight   = 32
)

const (
	// maxWeight is above that of any request that keeps to the limits on its fields.
	maxWeight = 16 << 20
	// maxInProgress is for all tenants, so one may have half.
	maxInProgress = 4 * maxWeight
	// Requests up to lightWeight are not counted, and so are never refused for another tenant's.
	lightWeight = 8 << 10
)

var errTooHeavy = status.Errorf(codes.InvalidArgument,
	"the request has too many entries: once decoded, it would pass the limit of %d MiB", maxWeight>>20)

// Intake is shared by a scheduler's gRPC and HTTP servers.
type Intake struct {
	inProgress *tenant.Quota
	// gRPC reads a message whole before it tells its size, so a tenant's calls are read a few at a time.
	reading tenant.Turns
}

// New returns an Intake with nothing in progress.
func New() *Intake {
	return &Intake{inProgress: tenant.NewQuota(maxInProgress), reading: tenant.Turns{What: "unread calls", Each: 8, Waiting: 1 << 15}}
}

// charge is what one request holds of its tenant's quota.
type charge struct {
	quota  *tenant.Quota
	tenant tenant.Tenant
	held   int
}

// raise makes it cover a weight, or returns a status.
func (c *charge) raise(weight int) error {
	switch {
	case weight > maxWeight:
		return errTooHeavy
	case weight <= lightWeight:
		return nil
	}
	if had, ok := c.quota.Take(c.tenant, weight-c.held); !ok {
		return rpcerror.From(c.tenant.Overloaded("%d MiB of large requests in progress, of %d MiB for all", had>>20, maxInProgress>>20))
	}
	c.held = weight
	return nil
}

func (c *charge) release() {
	if c.held > 0 {
		c.quota.Return(c.tenant, c.held)
		c.held = 0
	}
}
