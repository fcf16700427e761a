package core

import (
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// Preemption is an operator's choice of victims: the containers that match every field that is set.
type Preemption struct {
	Containers []model.ContainerID
	App        string
	Queue      string
	Node       string
	// Count bounds the victims, lowest priority and newest first; with For, the
	// containers to make room for. Zero is no bound. A gang, or a master with
	// its tasks, still goes whole.
	Count int
	// For names a waiting application. Only victims that make room for it are
	// taken, and the room is reserved.
	For    string
	DryRun bool
}

// Preempt warns the containers that an operator names, whatever the preemption
// settings say, and returns them with their warnings.
func (c *Core) Preempt(p Preemption) ([]*model.Container, error) {
	named, err := c.resolvePreemption(p)
	switch {
	case err != nil:
		return nil, err
	case c.state.Recovering:
		return nil, errRecovering
	case p.For == "":
		return c.carryOut(p.DryRun, named.Evict(c.state, p.Count)), nil
	}
	beneficiary, err := c.liveApp(p.For)
	if err != nil {
		return nil, err
	}
	if !p.DryRun { // which is a read, and so follows a Schedule
		c.state.Settle()
	}
	proposals := named.MakeRoom(beneficiary, p.Count)
	if len(proposals) == 0 {
		return nil, model.Refuse(model.ErrConflict, "no choice among those containers makes room for %s; explain says what it waits for", p.For)
	}
	return c.carryOut(p.DryRun, proposals...), nil
}

// carryOut commits the proposals, unless it is a dry run, and returns their victims with their warnings.
func (c *Core) carryOut(dryRun bool, proposals ...state.Proposal) (warned []*model.Container) {
	for _, proposal := range proposals {
		if dryRun {
			warned = append(warned, c.state.WarnedRows(proposal, 0)...)
		} else if proposal.Unit != nil || len(proposal.Victims) > 0 {
			warned = append(warned, state.RowsOf(c.state.Commit(proposal).Victims)...)
		}
	}
	return warned
}

func (c *Core) resolvePreemption(p Preemption) (named preempt.Operator, err error) {
	if len(p.Containers) == 0 && p.App == "" && p.Queue == "" && p.Node == "" && p.For == "" {
		return named, invalid("name containers, an application, a queue or a node to preempt, or an application to make room for")
	}
	for _, id := range p.Containers {
		if c.state.Containers.Get(id) == nil {
			return named, model.Refuse(model.ErrNotFound, "container %s is not running", id)
		}
		if named.Containers == nil {
			named.Containers = map[model.ContainerID]bool{}
		}
		named.Containers[id] = true
	}
	if p.App != "" {
		named.App, err = c.liveApp(p.App)
	}
	if p.Queue != "" && err == nil {
		named.Queue, err = c.queue(p.Queue)
	}
	if p.Node != "" && err == nil {
		named.Node, err = c.node(p.Node)
	}
	return named, err
}
