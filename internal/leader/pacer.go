package leader

import (
	"context"
	"time"

	"github.com/cenkalti/backoff/v5"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// The pause between rounds of attempts grows between these, give or take half.
const (
	shortestPause = 100 * time.Millisecond
	longestPause  = time.Second
)

// Pacer spaces out one caller's attempts, with jitter so that callers who failed
// together do not return together.
type Pacer struct {
	pauses   backoff.ExponentialBackOff
	round    int
	failures int
}

// Pacer returns a pacer that has seen no failure.
func (g *Group) Pacer() Pacer {
	return Pacer{round: len(g.members), pauses: backoff.ExponentialBackOff{
		InitialInterval: shortestPause, RandomizationFactor: 0.5, Multiplier: 1.5, MaxInterval: longestPause,
	}}
}

// Wait pauses after a failed attempt, for at least as long as the error asks.
// While schedulers are unavailable it pauses once a round, so each is tried
// promptly. It reports false if the context has ended.
func (p *Pacer) Wait(ctx context.Context, failure error) bool {
	if p.failures%p.round == 0 || status.Code(failure) != codes.Unavailable {
		asked := Detail[*errdetails.RetryInfo](failure).GetRetryDelay().AsDuration()
		select {
		case <-ctx.Done():
		case <-time.After(asked + p.pauses.NextBackOff()):
		}
	}
	p.failures++
	return ctx.Err() == nil
}

// TriedAll reports whether there have been as many failures as there are schedulers.
func (p *Pacer) TriedAll() bool { return p.failures >= p.round }
