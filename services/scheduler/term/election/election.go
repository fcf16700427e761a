// Package election decides when a scheduler leads, and hands it the journal
// for that term. With a data directory it leads as soon as it holds the
// directory's lock; with etcd, when it wins etcd's election. What a leader does
// is left to the service.
package election

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/pflag"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// DefaultDataDir is where the journal is kept unless a flag says otherwise.
const DefaultDataDir = "heddle-data"

// Options say where the journal is.
type Options struct {
	// DataDir is used if Etcd has no endpoints.
	DataDir string
	Etcd    EtcdOptions
	// Advertise is this scheduler's gRPC address, which the others name to callers.
	Advertise string
	Log       *slog.Logger
}

// EtcdOptions say how to reach etcd.
type EtcdOptions struct {
	Endpoints []string
	// Prefix is above all of one cluster's keys. Empty means DefaultPrefix.
	Prefix                    string
	CAFile, CertFile, KeyFile string
}

// AddFlags binds the options to command-line flags.
func (o *Options) AddFlags(flags *pflag.FlagSet) {
	o.AddJournalFlags(flags)
	flags.StringVar(&o.Advertise, "advertise", "", "with --etcd, the `address` that standbys name to callers while this scheduler leads")
}

// AddJournalFlags binds only the options that locate the journal.
func (o *Options) AddJournalFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.DataDir, "data-dir", DefaultDataDir, "the `directory` of the journal, unless --etcd is given")
	flags.StringSliceVar(&o.Etcd.Endpoints, "etcd", nil, "keep the journal in etcd at these `URLs`, and elect a leader there")
	flags.StringVar(&o.Etcd.Prefix, "etcd-prefix", DefaultPrefix, "the `prefix` of this cluster's keys in etcd")
	flags.StringVar(&o.Etcd.CAFile, "etcd-ca", "", "PEM `file` of the authority that signed etcd's certificates")
	flags.StringVar(&o.Etcd.CertFile, "etcd-cert", "", "PEM `file` of the certificate to show to etcd")
	flags.StringVar(&o.Etcd.KeyFile, "etcd-key", "", "PEM `file` of that certificate's key")
}

func (o *Options) usesEtcd() bool { return len(o.Etcd.Endpoints) > 0 }

// Candidate is a scheduler's standing in the election.
type Candidate interface {
	// Campaign waits until this scheduler leads, through any outage of etcd. An
	// error is ctx's, or one that waiting cannot cure. The term outlives ctx, and
	// is closed before Campaign is called again.
	Campaign(ctx context.Context) (*Term, error)
	// Leader returns the leader's address as last seen, or "". It never waits.
	Leader() string
	// Close follows the last term's.
	Close() error

	// restore fills an empty journal.
	restore(ctx context.Context, records journal.Records) error
}

// New enters a scheduler for election. A data directory's journal is locked and verified at once.
func New(options Options) (Candidate, error) {
	if options.Log == nil {
		options.Log = slog.Default()
	}
	if options.usesEtcd() {
		return newElected(options)
	}
	if options.DataDir == "" {
		return nil, errors.New("--data-dir is empty")
	}
	return newSole(options)
}
