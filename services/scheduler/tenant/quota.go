package tenant

import "sync"

// Quota shares a number of places by one rule: a tenant gets more only while it
// would hold no more than is free. So one alone can have half, and each further
// greedy one half of the rest, which leaves room for those who ask for little.
type Quota struct {
	mu   sync.Mutex
	free int
	held map[Tenant]int
}

// NewQuota returns a quota of so many places.
func NewQuota(size int) *Quota { return &Quota{free: size, held: map[Tenant]int{}} }

// Take gives the tenant n places if it may have them, and returns how many it had before.
func (q *Quota) Take(t Tenant, n int) (had int, ok bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if had = q.held[t]; had+n > q.free {
		return had, false
	}
	q.held[t], q.free = had+n, q.free-n
	return had, true
}

// Return gives back n places.
func (q *Quota) Return(t Tenant, n int) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.free += n
	if q.held[t] -= n; q.held[t] == 0 {
		delete(q.held, t)
	}
}
