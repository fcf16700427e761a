package core

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/state"

// State opens the books to the tests that run random worlds.
func (c *Core) State() *state.State { return c.state }

// Open returns the copy that a dry run works on.
func (r Rehearsal) Open() *Core { return r.open() }
