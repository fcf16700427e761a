// Package leader connects to a cluster's schedulers and keeps track of which one
// leads. The SDK and the agent share it; each decides for itself what to repeat.
// A Group is safe for concurrent use.
package leader

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/keepalive"

	"github.com/heddle-sched/heddle/internal/credentials"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// Env names the variable that lists the schedulers, separated by commas.
	Env = "HEDDLE_SCHEDULER"
	// DefaultAddress is where a scheduler listens unless it is told otherwise.
	DefaultAddress = "127.0.0.1:7070"
)

// Options are documented in the SDK's Options.
type Options struct {
	Addresses   []string
	Credentials string
	TLS         *tls.Config
	Token       string
	Insecure    bool
}

// Dial checks the options. It connects only when the first call is made.
func Dial(o Options) (*Group, error) {
	addresses, err := parseAddresses(o.Addresses)
	if err != nil {
		return nil, err
	}
	options, err := o.security(addresses)
	if err != nil {
		return nil, err
	}
	options = append(options,
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: heddlev1.KeepaliveTime, Timeout: heddlev1.KeepaliveTimeout}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(heddlev1.MaxResponseBytes)),
		grpc.WithStaticStreamWindowSize(heddlev1.WindowBytes),
		grpc.WithStaticConnWindowSize(heddlev1.WindowBytes),
		// gRPC's own back-off grows to two minutes, long after a scheduler is back.
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: shortestPause, Multiplier: 1.5, Jitter: 0.2, MaxDelay: longestPause},
			MinConnectTimeout: 5 * time.Second,
		}),
	)
	ctx, stop := context.WithCancel(context.Background())
	g := &Group{stop: stop}
	for _, address := range addresses {
		// The dns scheme would keep a moved scheduler's old address for 30 s; passthrough looks it up for each connection.
		conn, err := grpc.NewClient("passthrough:///"+address, options...)
		if err != nil {
			return nil, errors.Join(fmt.Errorf("scheduler %s: %w", address, err), g.Close())
		}
		g.members = append(g.members, &member{address: address, conn: conn, calls: map[*call]struct{}{}})
	}
	g.current.Store(g.members[0])
	if len(g.members) > 1 {
		go g.patrol(ctx)
	}
	return g, nil
}

func parseAddresses(given []string) ([]string, error) {
	var addresses []string
	for address := range strings.SplitSeq(cmp.Or(strings.Join(given, ","), os.Getenv(Env), DefaultAddress), ",") {
		address = strings.TrimSpace(address)
		_, port, err := net.SplitHostPort(address)
		if number, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil || number == 0 {
			return nil, fmt.Errorf("scheduler address %q is not host:port, such as %s", address, DefaultAddress)
		}
		if !slices.Contains(addresses, address) {
			addresses = append(addresses, address)
		}
	}
	return addresses, nil
}

func (o Options) security(addresses []string) ([]grpc.DialOption, error) {
	if o.TLS == nil && o.Token == "" {
		return credentials.DialOptions(cmp.Or(o.Credentials, os.Getenv(credentials.Env)))
	}
	if o.Credentials != "" {
		return nil, errors.New("give a credentials file, or TLS and a token, but not both")
	}
	transport := insecure.NewCredentials()
	if o.TLS != nil {
		transport = grpccredentials.NewTLS(o.TLS)
	} else if remote := slices.IndexFunc(addresses, isRemote); remote >= 0 && !o.Insecure {
		return nil, fmt.Errorf("the token would travel to %s in clear text: set TLS, or Insecure if the network is trusted", addresses[remote])
	}
	options := []grpc.DialOption{grpc.WithTransportCredentials(transport)}
	if o.Token != "" {
		options = append(options, grpc.WithPerRPCCredentials(bearer(o.Token)))
	}
	return options, nil
}

func isRemote(address string) bool {
	host, _, _ := net.SplitHostPort(address)
	return host != "localhost" && !net.ParseIP(host).IsLoopback()
}

// bearer sends a token with each call. Options.security decides where it may go.
type bearer string

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

func (bearer) RequireTransportSecurity() bool { return false }
