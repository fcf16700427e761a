package runtime

import "sync"

// inbox carries exits from a runtime's goroutines to its host.
type inbox struct {
	// ready holds a token when there may be something to take.
	ready chan struct{}

	mu           sync.Mutex
	exits, taken []exited
}

type exited struct {
	container *Container
	exit      Exit
}

func (b *inbox) put(c *Container, exit Exit) {
	b.mu.Lock()
	b.exits = append(b.exits, exited{c, exit})
	b.mu.Unlock()
	select {
	case b.ready <- struct{}{}:
	default:
	}
}

// take returns a slice that is valid until the next call.
func (b *inbox) take() []exited {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.taken)
	b.exits, b.taken = b.taken[:0], b.exits
	return b.taken
}
