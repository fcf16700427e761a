// Package auth decides who is calling a scheduler and whether that role may
// make the call. Whether a user may touch one queue or application is left to
// the core's ACLs. A Guard is safe for concurrent use.
package auth

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/heddle-sched/heddle/internal/credentials"
)

// ErrExposed means that an address would let other machines in unchecked.
var ErrExposed = errors.New("not a loopback address")

// Options say how a scheduler is protected. The zero value admits anyone, on loopback only.
type Options struct {
	// Credentials is a directory with the files of credentials.SchedulerDir.
	Credentials string
	// Insecure allows any address without credentials.
	Insecure bool
	// Hosts are further names by which HTTP may be reached without credentials.
	Hosts []string
	Log   *slog.Logger
	// Refused, if set, hears of each gRPC call that is refused before any interceptor. It must not block.
	Refused func(fullMethod string, err error)
}

// AddFlags binds the options to command-line flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.Credentials, "credentials", "", "require TLS and credentials, from this `directory` (see heddle credentials init)")
	flags.BoolVar(&o.Insecure, "insecure", false, "listen beyond loopback without credentials: whoever connects is an operator")
	flags.StringSliceVar(&o.Hosts, "http-host", nil, "a DNS `name` by which the pages may be reached without credentials")
}

// Guard protects a scheduler's listeners.
type Guard struct {
	options Options
	// These are nil without credentials.
	tls    *tls.Config
	roster *roster
}

// New reads the credentials, if there are any.
func New(options Options) (*Guard, error) {
	if options.Log == nil {
		options.Log = slog.Default()
	}
	guard := &Guard{options: options}
	if options.Credentials == "" {
		return guard, nil
	}
	if options.Insecure {
		return nil, errors.New("--credentials and --insecure contradict each other: give one")
	}
	dir := options.Credentials
	if _, err := os.Stat(filepath.Join(dir, credentials.SchedulerDir, credentials.IdentitiesFile)); err == nil {
		dir = filepath.Join(dir, credentials.SchedulerDir) // The whole set was named.
	}
	var err error
	if guard.tls, err = serverTLS(dir); err == nil {
		guard.roster, err = newRoster(filepath.Join(dir, credentials.IdentitiesFile), options.Log)
	}
	if err != nil {
		return nil, fmt.Errorf("--credentials needs the scheduler's directory from `heddle credentials init`: %w", err)
	}
	return guard, nil
}

func serverTLS(dir string) (*tls.Config, error) {
	pair, err := tls.LoadX509KeyPair(filepath.Join(dir, credentials.CertificateFile), filepath.Join(dir, credentials.KeyFile))
	if err != nil {
		return nil, err
	}
	caPath := filepath.Join(dir, credentials.CAFile)
	ca, err := os.ReadFile(caPath)
	if err != nil {
		return nil, err
	}
	authorities := x509.NewCertPool()
	if !authorities.AppendCertsFromPEM(ca) {
		return nil, fmt.Errorf("%s is not a PEM certificate", caPath)
	}
	return &tls.Config{
		MinVersion:   tls.VersionTLS12,
		Certificates: []tls.Certificate{pair},
		ClientAuth:   tls.VerifyClientCertIfGiven,
		ClientCAs:    authorities,
	}, nil
}

// TLS returns the server's side of a connection, or nil without credentials.
func (g *Guard) TLS() *tls.Config { return g.tls.Clone() }

// Listen opens a TCP address, unless that would expose the scheduler (ErrExposed).
func (g *Guard) Listen(address string) (net.Listener, error) {
	// Resolved once, so that the address judged is the address bound.
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("listen on %q: %w", address, err)
	}
	if err := g.checkExposure(resolved.IP); err != nil {
		return nil, fmt.Errorf("%q is %w", address, err)
	}
	return net.Listen("tcp", resolved.String())
}

func (g *Guard) checkExposure(ip net.IP) error {
	switch {
	case ip.IsLoopback(), g.roster != nil:
		return nil
	case g.options.Insecure:
		g.options.Log.Warn("listening beyond loopback without credentials: whoever connects is an operator")
		return nil
	}
	return fmt.Errorf("%w: give --credentials (see `heddle credentials init`), "+
		"or --insecure to make whoever connects an operator", ErrExposed)
}
