package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"time"

	"google.golang.org/grpc"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/auth"
	"github.com/heddle-sched/heddle/services/scheduler/term/election"
	"github.com/heddle-sched/heddle/services/scheduler/term/writer"
)

// The defaults.
const (
	DefaultListen      = "127.0.0.1:7070"
	DefaultHTTP        = "127.0.0.1:7071"
	DefaultNodeTimeout = 30 * time.Second
	DefaultKeepEnded   = 10_000
)

// minNodeTimeout keeps heartbeats from coming faster than fifty a second.
const minNodeTimeout = 100 * time.Millisecond

// ErrOptions is matched by New's error when an option is out of range.
var ErrOptions = errors.New("wrong option")

// Observer hears what the leader does, for metrics.
type Observer = writer.Observer

// Options configures a scheduler. A zero field has its default.
type Options struct {
	// Listen is the gRPC address.
	Listen string
	// HTTP is the address of the pages. Empty means none.
	HTTP string
	// AdvertiseHTTP is the URL to which standbys redirect while this scheduler leads. It defaults to HTTP's port on the advertised host.
	AdvertiseHTTP string
	// Config is the configuration file, if one was given. It replaces the journal's
	// configuration only if it has changed since the journal last saw it.
	Config *config.Config
	// Election says where the journal is. Its Advertise defaults to the bound gRPC address.
	Election election.Options
	Auth     auth.Options
	// NodeTimeout is how long a node may be out of touch before its tasks run elsewhere.
	NodeTimeout time.Duration
	// KeepEnded is how many ended applications are remembered.
	KeepEnded int
	// Version is the release that GetCluster reports.
	Version  string
	Log      *slog.Logger
	Observer Observer
	// GRPC adds to the server's options.
	GRPC []grpc.ServerOption
}

func (o *Options) complete() error {
	o.Listen = cmp.Or(o.Listen, DefaultListen)
	o.NodeTimeout = cmp.Or(o.NodeTimeout, DefaultNodeTimeout)
	o.KeepEnded = cmp.Or(o.KeepEnded, DefaultKeepEnded)
	o.Log = cmp.Or(o.Log, slog.Default())
	o.Election.Log, o.Auth.Log = o.Log, o.Log
	if o.NodeTimeout < minNodeTimeout {
		return fmt.Errorf("%w: the node timeout is %s; it must be at least %s", ErrOptions, o.NodeTimeout, minNodeTimeout)
	}
	if to, err := url.Parse(o.AdvertiseHTTP); o.AdvertiseHTTP != "" && (err != nil || to.Host == "" || to.Scheme != "http" && to.Scheme != "https") {
		return fmt.Errorf("%w: --advertise-http is %q; it must be a URL such as https://host:7071", ErrOptions, o.AdvertiseHTTP)
	}
	if o.KeepEnded < 0 {
		return fmt.Errorf("%w: cannot keep %d ended applications", ErrOptions, o.KeepEnded)
	}
	return nil
}
