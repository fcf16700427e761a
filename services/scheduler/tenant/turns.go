package tenant

import (
	"context"
	"sync"
)

// Turns lets only a few do some work at once. A tenant's calls first wait for each
// other, so however many it makes, only its own few stand ahead of another's.
type Turns struct {
	// What names the calls, in the plural.
	What string
	// Each is how many one tenant may run, and All how many may run together. An All of zero is no bound.
	Each, All int
	// Waiting bounds one tenant's calls, those that run included.
	Waiting int

	mu    sync.Mutex
	all   chan struct{}
	lines map[Tenant]*line
}

type line struct {
	running chan struct{}
	calls   int
}

// Take waits for a turn for the tenant of ctx, which calls done when it has finished.
func (s *Turns) Take(ctx context.Context) (done func(), err error) {
	t := Of(ctx)
	l, err := s.join(t)
	if err != nil {
		return nil, err
	}
	if err := enter(ctx, l.running); err != nil {
		s.leave(t, l)
		return nil, err
	}
	if err := enter(ctx, s.all); err != nil {
		exit(l.running)
		s.leave(t, l)
		return nil, err
	}
	return func() {
		exit(s.all)
		exit(l.running)
		s.leave(t, l)
	}, nil
}

func (s *Turns) join(t Tenant) (*line, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lines == nil {
		s.lines = map[Tenant]*line{}
		if s.All > 0 {
			s.all = make(chan struct{}, s.All)
		}
	}
	l := s.lines[t]
	if l == nil {
		l = &line{running: make(chan struct{}, s.Each)}
		s.lines[t] = l
	}
	if l.calls == s.Waiting {
		return nil, t.Overloaded("%d %s in progress", l.calls, s.What)
	}
	l.calls++
	return l, nil
}

func (s *Turns) leave(t Tenant, l *line) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l.calls--; l.calls == 0 {
		delete(s.lines, t)
	}
}

// enter takes a place in a channel, whose senders wait in order. A nil one has room for all.
func enter(ctx context.Context, places chan struct{}) error {
	if places == nil {
		return nil
	}
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func exit(places chan struct{}) {
	if places != nil {
		<-places
	}
}
