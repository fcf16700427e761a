package model

import (
	"time"
)

// Output is what has happened since the last Flush. The driver owns it.
type Output struct {
	Events  []Event
	Orders  []Order
	Durable Durable
	// Withheld has the containers whose launch waits until Durable is written.
	Withheld []ContainerID
	// WaitsChanged is set if a request began or ceased to wait, or to be in line. That has no event.
	WaitsChanged bool
}

// EventType says what happened.
type EventType string

// The types of event.
const (
	// EventAllocate starts Container.
	EventAllocate EventType = "allocate"
	// EventAdopt charges a Container that an agent reported and the core did not know.
	EventAdopt EventType = "adopt"
	// EventPreempt warns Container; its Warning says for whom and why.
	EventPreempt EventType = "preempt"
	// EventObserve is the warning that Container would get but for observeOnly.
	EventObserve EventType = "observe"
	// EventReprieve withdraws Container's warning.
	EventReprieve EventType = "reprieve"
	// EventRelease frees Container's room, with an Outcome.
	EventRelease EventType = "release"
	// EventApp says that App was activated or updated, or has changed state.
	EventApp EventType = "app"
	// EventNode says that Node has joined or changed.
	EventNode EventType = "node"
	// EventNodeRemoved says that Node has left.
	EventNodeRemoved EventType = "node-removed"
	// EventConfig says that a configuration was applied.
	EventConfig EventType = "config"
)

// Event is one change, with the row that it concerns as the change left it.
type Event struct {
	At        Time
	Type      EventType
	Container *Container
	Outcome   Outcome
	// Status is what the agent said of a released container, if anything.
	Status *ExitStatus
	// Waited is how long an allocated container's request had been waiting.
	Waited time.Duration
	App    *App
	Node   *Node
}

// OrderType says what an agent must do with a container.
type OrderType uint8

// The types of order. Each is safe to repeat.
const (
	// OrderLaunch starts the container.
	OrderLaunch OrderType = iota + 1
	// OrderPreempt warns it. The agent kills it at its Warning's deadline, which
	// travels as the time left, since clocks differ.
	OrderPreempt
	// OrderReprieve cancels the warning.
	OrderReprieve
	// OrderStop kills it now. The agent reports OutcomeKilled.
	OrderStop
)

// Order is a message for the agent of Container.Node. One that cannot be
// delivered is dropped: the node's next report brings both sides level.
type Order struct {
	Type      OrderType
	Container *Container
}
