package election

import (
	"context"
	"errors"
	"fmt"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
	"github.com/heddle-sched/heddle/services/scheduler/journal/bolt"
)

// sole is the only scheduler of a data directory.
type sole struct {
	options Options
	backend *bolt.Backend
}

func newSole(options Options) (Candidate, error) {
	backend, err := bolt.Open(options.DataDir)
	if err != nil {
		return nil, located(options.DataDir, err)
	}
	records, err := backend.Load(context.Background())
	if err == nil {
		_, err = journal.Decode(records)
	}
	if err != nil {
		return nil, errors.Join(located(options.DataDir, err), backend.Close())
	}
	return &sole{options, backend}, nil
}

func (s *sole) Campaign(ctx context.Context) (*Term, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	term := newTerm(s.options.Log)
	if err := term.open(ctx, s.backend); err != nil {
		return nil, located(s.options.DataDir, err)
	}
	return term, nil
}

func (s *sole) Leader() string { return s.options.Advertise }
func (s *sole) Close() error   { return s.backend.Close() }

func (s *sole) restore(ctx context.Context, records journal.Records) error {
	return located(s.options.DataDir, journal.Restore(ctx, s.backend, records))
}

// located says which journal an error is about, and what can be done.
func located(place string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, journal.ErrDamaged):
		return fmt.Errorf("%s: %w; it was left as it is: restore a backup elsewhere with `heddle restore`", place, err)
	case errors.Is(err, journal.ErrNewer):
		return fmt.Errorf("%s: %w; it was left as it is: run the newer release", place, err)
	}
	return fmt.Errorf("%s: %w", place, err)
}
