package cli

import "runtime"

// heapFloor is added to the live heap when the collector sets its next goal.
const heapFloor = 64 << 20

// collectLess makes garbage collection rarer while the heap is small, where it
// would otherwise run many times a second, until the returned function is called.
// Unlike a higher GOGC it adds a fixed amount of memory, and the ballast itself
// is never touched, so it is never resident.
func collectLess() (stop func()) {
	ballast := make([]byte, heapFloor)
	return func() { runtime.KeepAlive(ballast) }
}
