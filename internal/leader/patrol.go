package leader

import (
	"context"
	"errors"
	"time"
)

// patience is how often a scheduler with calls in flight is checked, and how long it has to answer.
const patience = time.Second

var errReplaced = errors.New("leader replaced")

// patrol rescues calls from a leader that is paused or cut off, and so neither
// answers nor refuses; keepalives would take 20 s to notice. Silence alone moves
// nothing, since a leader may be merely slow: another must claim to lead.
func (g *Group) patrol(ctx context.Context) {
	ticker := time.NewTicker(patience)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		for _, m := range g.members {
			if m.busy() && !m.leads(ctx) {
				g.replace(ctx, m)
			}
		}
	}
}

func (g *Group) replace(ctx context.Context, silent *member) {
	for _, other := range g.members {
		if other != silent && other.leads(ctx) {
			g.current.Store(other)
			silent.abandon()
			return
		}
	}
}

func (m *member) leads(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return m.health(ctx).Leads
}

func (m *member) busy() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.calls) > 0
}

func (m *member) abandon() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for c := range m.calls {
		c.cancel(errReplaced)
	}
}
