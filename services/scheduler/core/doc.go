// Package core is Heddle's policy, as a pure state machine. Commands and the
// time go in; events, orders for agents and changes for the journal come out.
// It has no clock, goroutine, lock or I/O, and is not safe for concurrent use.
// The service and the simulator drive it in the same way:
//
//	for {
//		c.Advance(now)
//		// Apply the commands that have arrived: Submit, ReportNode, Exited, ...
//		more := c.Schedule(budget)
//		out := c.Flush()
//		// Hand out.Durable to the journal, send out.Orders, publish out.Events.
//		// Unless more is set, sleep until a command arrives or until c.NextWake().
//	}
//
// The driver's duties, in order:
//
//  1. Write each Durable to the journal, whole and in order.
//  2. Send the orders at once. What is running is not journaled: agents report it.
//  3. When a Durable and all before it are written, call Activate for the
//     applications submitted up to then, and only then acknowledge those
//     commands and exits. A crash before that point loses nothing acknowledged.
//     Call Launch then too, for the containers that came with it in Withheld.
//
// A command that returns an error has changed nothing.
//
// The rows in the store are the truth. Everything else is derived from them to
// make decisions cheap: state.Load rebuilds it, and Check compares it with them.
// Reads and dry runs change nothing that a decision sees.
//
// This package has the commands, and the life of an application. The policy is in
// the packages below it, each of which imports only those before it:
//
//	state    the books, the order of service, and the checks that a start must pass
//	entitle  what each queue and user is due
//	outlook  when and where there will be room
//	preempt  who may take from whom, and the search for victims
//	cycle    one pool's pass: deliver, place, reserve, preempt
//	explain  figures, and the reasons for a wait
//
// The rest (vec, nodetype, pack, fairshare, rank, bag and usage) know nothing of the books.
package core
