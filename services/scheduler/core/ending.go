package core

import (
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// How an application ends: it takes its final state, is retired when its last
// container has exited, and is forgotten when enough others have ended.

func (c *Core) endIfDone(a *app) {
	if !a.Spec.Open && a.finished == a.total {
		c.end(a, model.AppFinished, "")
	}
}

// end gives the application its final state and stops its containers. The caller retires it.
func (c *Core) end(a *app, state model.AppState, message string) {
	if a.State.Ended() {
		return
	}
	a.Message = message
	c.setState(a, state)
	c.timers.cancel(&a.expiry)
	c.setAdmitted(a, false)
	c.callNext(a)
	for _, k := range a.asks() {
		for task := range k.backoffs {
			c.endBackoff(k, task)
		}
	}
	for _, v := range sortedByID(a.containers()) {
		c.stop(v)
	}
	for _, pl := range slices.Clone(a.inheritedPlans) {
		if !pl.over {
			c.withdraw(pl)
		}
	}
	c.syncApp(a)
	c.inputs++
}

// retireIfEmpty lets go of an ended application once its last container has exited.
func (c *Core) retireIfEmpty(a *app) {
	if !a.State.Ended() || a.running > 0 || a.retired {
		return
	}
	c.writeApp(a)
	c.closeApp(a)
	c.ended = append(c.ended, a.ID)
	c.trimEnded()
}

// closeApp undoes openApp.
func (c *Core) closeApp(a *app) {
	a.retired = true
	c.promise(a, -1)
	c.countApp(a, -1)
	for _, k := range a.asks() {
		c.closeAsk(k)
	}
	m := a.member
	for _, own := range a.accounts {
		own.close()
		if user := own.parent; len(user.children) == 0 {
			user.close()
			m.accounts = slices.DeleteFunc(m.accounts, func(other *account) bool { return other == user })
		}
	}
	if m.apps == 0 {
		c.dropMember(a.queue, m)
	}
	delete(c.apps, a.ID)
	c.watchIdle(a.queue)
}

// dropMember removes a user from a leaf, which raises the others' master limits.
func (c *Core) dropMember(leaf *queue, m *member) {
	delete(leaf.members, m.name)
	if m.user.apps == 0 {
		delete(c.users, m.name)
	}
	for _, p := range c.pools {
		leafAccount := p.accounts[leaf]
		waiting := leafAccount.atMasterLimit
		leafAccount.atMasterLimit = nil
		for _, user := range waiting {
			user.listedAtMasterLimit = false
			c.reopen(user, placing, holding)
			c.refresh(user)
			user.noteChange()
			p.stirred, p.review.wanted = true, true
		}
	}
}

// trimEnded forgets the oldest ended applications beyond KeepEnded.
func (c *Core) trimEnded() {
	for c.opts.KeepEnded > 0 && len(c.ended) > c.opts.KeepEnded {
		c.forget(c.store.Read().App(c.ended[0]))
		c.ended = c.ended[1:]
	}
}

func (c *Core) forget(row *model.App) {
	delete(c.requestIDs, requestKeyOf(row.Spec))
	c.store.RemoveApp(row)
	c.unsaved.apps.note(row.ID, nil)
}

// Finish ends an open application: as finished, or as failed if failure is not
// empty. It changes nothing if the application has ended.
func (c *Core) Finish(id model.AppID, failure string) error {
	a, err := c.appByID(id)
	if a == nil {
		return err
	}
	if !a.Spec.Open {
		return refuse(ErrConflict, "%s is a batch application, which ends when its tasks do; kill it to end it sooner", a.Spec.Name)
	}
	state := model.AppFinished
	if failure != "" {
		state = model.AppFailed
	}
	c.end(a, state, failure)
	c.retireIfEmpty(a)
	return nil
}

// Kill ends any application. It changes nothing if the application has ended.
func (c *Core) Kill(id model.AppID, message string) error {
	a, err := c.appByID(id)
	if a != nil {
		c.end(a, model.AppKilled, message)
		c.retireIfEmpty(a)
	}
	return err
}
