package core

import (
	"cmp"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// archive knows the ended applications that are kept, and the request ids of all that are.
type archive struct {
	requestIDs map[requestKey]model.AppID
	all        shelf
	byUser     map[string]*shelf
}

// shelf has ended applications, oldest first. Some may have been forgotten, and count no more.
type shelf struct {
	ids          []model.AppID
	count, bytes int
}

// requestKey scopes a request id to its user, so that nobody can fetch another's application by it.
type requestKey struct{ user, id string }

func requestKeyOf(spec *model.AppSpec) requestKey { return requestKey{spec.User, spec.RequestID} }

func (a *archive) noteRequestID(row *model.App) {
	if row.Spec.RequestID != "" {
		a.requestIDs[requestKeyOf(row.Spec)] = row.ID
	}
}

func (c *Core) loadEnded() {
	c.ended = archive{requestIDs: map[requestKey]model.AppID{}, byUser: map[string]*shelf{}}
	var ended []*model.App
	for row := range c.state.Rows.Snapshot().Read().Apps(0) {
		if c.ended.noteRequestID(row); c.state.Apps[row.ID] == nil {
			ended = append(ended, row)
		}
	}
	slices.SortStableFunc(ended, func(a, b *model.App) int { return cmp.Compare(a.Ended, b.Ended) })
	for _, row := range ended {
		c.keepEnded(row)
	}
}

// keepEnded shelves an application, and forgets the oldest beyond the limits: its user's first.
func (c *Core) keepEnded(row *model.App) {
	if c.opts.KeepEnded == 0 {
		return
	}
	all, own := &c.ended.all, cmp.Or(c.ended.byUser[row.Spec.User], &shelf{})
	c.ended.byUser[row.Spec.User] = own
	for _, s := range [...]*shelf{all, own} {
		s.ids, s.count, s.bytes = append(s.ids, row.ID), s.count+1, s.bytes+row.Spec.Bytes()
	}
	for own.bytes > model.MaxEndedBytesPerUser && own.count > 1 {
		c.forgetOldest(own)
	}
	for all.count > c.opts.KeepEnded || (all.bytes > model.MaxEndedBytes && all.count > 1) {
		c.forgetOldest(all)
	}
	for _, s := range [...]*shelf{all, own} {
		if len(s.ids) > 2*s.count {
			s.ids = slices.DeleteFunc(s.ids, func(id model.AppID) bool { return c.rows().App(id) == nil })
		}
	}
}

func (c *Core) forgetOldest(from *shelf) {
	row := c.rows().App(from.ids[0])
	if from.ids = from.ids[1:]; row == nil {
		return
	}
	own := c.ended.byUser[row.Spec.User]
	for _, s := range [...]*shelf{&c.ended.all, own} {
		s.count, s.bytes = s.count-1, s.bytes-row.Spec.Bytes()
	}
	if own.count == 0 {
		delete(c.ended.byUser, row.Spec.User)
	}
	c.forget(row)
}

func (c *Core) forget(row *model.App) {
	delete(c.ended.requestIDs, requestKeyOf(row.Spec))
	c.state.ForgetApp(row)
}
