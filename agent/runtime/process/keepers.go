package process

import (
	"os"
	"slices"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/agent/runtime/process/internal/keeper"
)

// keepers has those that wait for a next program.
type keepers struct {
	lock *os.File

	mu sync.Mutex
	// idle is in the order in which they became so.
	idle []idleKeeper
}

type idleKeeper struct {
	*keeper.Keeper
	since time.Time
}

func (p *keepers) get() (k *keeper.Keeper, fresh bool, err error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		k, p.idle = p.idle[last].Keeper, p.idle[:last]
	}
	p.mu.Unlock()
	if k != nil {
		return k, false, nil
	}
	k, err = keeper.Start(p.lock)
	return k, true, err
}

func (p *keepers) put(k *keeper.Keeper) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, idleKeeper{k, time.Now()})
}

// retire ends those that were already idle at the given time.
func (p *keepers) retire(at time.Time) {
	p.mu.Lock()
	stale := slices.IndexFunc(p.idle, func(k idleKeeper) bool { return k.since.After(at) })
	if stale < 0 {
		stale = len(p.idle)
	}
	retired := p.idle[:stale]
	p.idle = slices.Clone(p.idle[stale:])
	p.mu.Unlock()
	for _, k := range retired {
		k.Close()
	}
}
