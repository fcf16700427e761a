// Package fake hosts containers that run nothing: each takes room on its node
// for as long as its Behavior says, and then exits.
//
// A Host has no clock, goroutine or I/O, and is not safe for concurrent use.
// The same calls give the same events. The agent drives it in real time and the
// simulator in virtual time:
//
//	for {
//		for _, e := range host.Advance(now) {
//			// Report e. Once an exit is safely recorded, call Acknowledge.
//		}
//		// Apply orders: Launch, Warn, Reprieve, Stop.
//		// Sleep until the next order or until host.NextWake().
//	}
//
// Times are durations since an origin of the caller's choice. Orders take
// effect at the time of the latest Advance, and each is safe to repeat until the
// container's exit has been acknowledged.
package fake
