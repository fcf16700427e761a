// Package runtime is the seam between an agent and whatever runs its containers.
// A Runtime starts, warns and kills one container at a time. A Host does all that
// runtimes have in common: it keeps each node's room, the timers of graces and
// time limits, and the exits that have yet to be acknowledged.
//
// A Host has no clock, goroutine or I/O, and is not safe for concurrent use.
// With fake containers, the same calls give the same events. The agent drives it
// in real time and the simulator in virtual time:
//
//	for {
//		for _, e := range host.Advance(now) {
//			// Report e. Once an exit is safely recorded, call Acknowledge.
//		}
//		// Apply orders: Launch, Warn, Reprieve, Stop.
//		// Sleep until the next order, host.NextWake() or host.News().
//	}
//
// Times are durations since an origin of the caller's choice. Orders take
// effect at the time of the latest Advance, and each is safe to repeat until the
// container's exit has been acknowledged.
package runtime
