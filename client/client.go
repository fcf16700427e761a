// Package client is Heddle's Go SDK. It submits applications, follows them and
// administers a cluster, in the messages of package heddlev1.
//
// Every call has a deadline, finds the leader among the given schedulers, and is
// repeated after a passing fault where that is safe. Errors match this package's
// Err values under errors.Is. An iterator yields at most one error, as its last
// item. All types are safe for concurrent use.
package client

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/heddle-sched/heddle/internal/leader"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// DefaultTimeout is long enough for a call to outlast a change of leader.
const DefaultTimeout = 30 * time.Second

// Options say how to reach a cluster. The zero value reads the environment, and
// otherwise calls a scheduler on this machine.
type Options struct {
	// Addresses lists every scheduler as host:port. The default is
	// HEDDLE_SCHEDULER, or else 127.0.0.1:7070.
	Addresses []string
	// Credentials is the path of a file made by "heddle credentials". The default
	// is HEDDLE_CREDENTIALS, unless TLS or Token is set.
	Credentials string
	// TLS and Token take the place of a file. TLS may hold a client certificate.
	TLS   *tls.Config
	Token string
	// Insecure lets Token travel without TLS to addresses other than loopback.
	Insecure bool
	// Timeout bounds a call with all its retries, unless its context has a
	// deadline. Zero is DefaultTimeout.
	Timeout time.Duration
	// Log hears when a watch loses the scheduler. Nil logs nothing.
	Log *slog.Logger
}

// Client calls one cluster.
type Client struct {
	conn *conn
	api  heddlev1.SchedulerServiceClient
}

// New checks the options, and connects when the first call is made. Its errors match ErrInvalid.
func New(o Options) (*Client, error) {
	if o.Timeout < 0 {
		return nil, &failure{fmt.Sprintf("the timeout, %v, is negative", o.Timeout), nil, []error{ErrInvalid}}
	}
	group, err := leader.Dial(leader.Options{
		Addresses: o.Addresses, Credentials: o.Credentials, TLS: o.TLS, Token: o.Token, Insecure: o.Insecure,
	})
	if err != nil {
		return nil, &failure{err.Error(), nil, []error{ErrInvalid, err}}
	}
	c := &conn{group: group, timeout: cmp.Or(o.Timeout, DefaultTimeout), log: cmp.Or(o.Log, slog.New(slog.DiscardHandler))}
	return &Client{conn: c, api: heddlev1.NewSchedulerServiceClient(c)}, nil
}

// Close ends the client's calls and connections.
func (c *Client) Close() error { return c.conn.group.Close() }

// API returns the generated client, for a request that this package has no
// shorter form of. Its calls get the same deadlines, retries, request ids and
// errors. Its two streams are refused: App.Watch and WatchEvents resume them.
func (c *Client) API() heddlev1.SchedulerServiceClient { return c.api }

var errRawStream = errors.New("use App.Watch or Client.WatchEvents for a stream")
