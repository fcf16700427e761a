package core

// observe reports the plans that an ask would get, once each time that it waits.
func (c *Core) observe(k *ask) {
	r := &k.account.pool.review
	for left := k.lined; left > 0 && !k.observed; left -= k.shape.members {
		s := c.newSearch(k, fairness{})
		found, ok := s.run()
		if !ok {
			c.noteFailure(s)
			k.observed = left < k.lined
			return
		}
		c.pretend(found, 1)
		r.pretended = append(r.pretended, found)
		c.lastPlan++
		for _, row := range c.warnedRows(found.victims(), c.lastPlan, k.app) {
			c.emit(Event{Type: EventObserve, Container: row})
		}
	}
	k.observed = true
}

func (c *Core) stopPretending(r *review) {
	for _, found := range r.pretended {
		c.pretend(found, -1)
	}
	r.pretended = nil
}
