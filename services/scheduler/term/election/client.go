package election

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"

	"github.com/heddle-sched/heddle/services/scheduler/journal/etcd"
)

// DefaultPrefix is above a cluster's keys in etcd unless a flag says otherwise.
const DefaultPrefix = "/heddle"

func (o EtcdOptions) journalPrefix() string  { return o.prefix() + etcd.JournalSuffix }
func (o EtcdOptions) electionPrefix() string { return o.prefix() + etcd.ElectionSuffix }
func (o EtcdOptions) prefix() string         { return strings.TrimRight(cmp.Or(o.Prefix, DefaultPrefix), "/") }

func (o EtcdOptions) String() string { return "etcd prefix " + o.prefix() }

// connect returns at once; the client dials when it is used.
func (o EtcdOptions) connect() (*clientv3.Client, error) {
	config := clientv3.Config{
		// etcd drops a client that pings more often than every 5 s, and gRPC pings no more often than this.
		DialKeepAliveTime: 10 * time.Second, DialKeepAliveTimeout: 2 * time.Second,
		// gRPC's own backoff grows to two minutes, which would outlast the outage.
		DialOptions: []grpc.DialOption{grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 1.6, Jitter: 0.2, MaxDelay: time.Second},
			MinConnectTimeout: 3 * time.Second,
		})},
		Logger: zap.NewNop(),
	}
	secure := o.namesPEMFiles()
	for _, endpoint := range o.Endpoints {
		switch endpoint = strings.TrimSpace(endpoint); {
		case endpoint == "":
			return nil, errors.New("--etcd has an empty URL")
		case strings.Contains(endpoint, "@"):
			return nil, errors.New("--etcd takes no user or password: use --etcd-cert and --etcd-key")
		case secure && hasScheme(endpoint, "http"):
			return nil, fmt.Errorf("--etcd %s would ignore the certificates: use https://", endpoint)
		case !secure && hasScheme(endpoint, "https") != hasScheme(o.Endpoints[0], "https"):
			// etcd's client takes the first URL's scheme for all of them.
			return nil, errors.New("--etcd has URLs with and without https://: give them all one scheme")
		}
		config.Endpoints = append(config.Endpoints, endpoint)
	}
	var err error
	if config.TLS, err = o.security(); err != nil {
		return nil, err
	}
	return clientv3.New(config)
}

func (o EtcdOptions) namesPEMFiles() bool {
	return o.CAFile != "" || o.CertFile != "" || o.KeyFile != ""
}

// security is nil if no PEM file is named.
func (o EtcdOptions) security() (*tls.Config, error) {
	if !o.namesPEMFiles() {
		return nil, nil
	}
	config, err := transport.TLSInfo{TrustedCAFile: o.CAFile, CertFile: o.CertFile, KeyFile: o.KeyFile}.ClientConfig()
	if err != nil {
		return nil, fmt.Errorf("--etcd-ca, --etcd-cert and --etcd-key: %w", err)
	}
	return config, nil
}

func hasScheme(endpoint, scheme string) bool {
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(endpoint)), scheme+"://")
}

func closeClient(client *clientv3.Client) error {
	if err := client.Close(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
