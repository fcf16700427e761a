package model

import "time"

// HistoryKey names a queue in a pool, or with User set, a user in a leaf.
type HistoryKey struct{ Pool, Queue, User string }

// History is what is remembered of a queue or a user. Its figures are seconds
// of the whole pool as they stood at At, and fade from then on.
type History struct {
	HistoryKey
	At Time
	// Use is what it has held.
	Use float64
	// Credit is what it was entitled to and did not hold. It is negative for
	// one that held more while others waited.
	Credit float64
	// Lost is set for root: the work that kills for fairness have cost the pool.
	Lost float64
	// Task and Master are how long those have lately been seen to run, at the longest.
	Task, Master time.Duration
}
