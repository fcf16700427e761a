package core

import "slices"

// planList holds plans, oldest first. Those that are over are dropped as they
// are met, so that ending a plan need not search every list that has it.
type planList []*plan

func (l *planList) add(pl *plan) {
	if len(*l) == cap(*l) {
		*l = slices.DeleteFunc(*l, func(other *plan) bool { return other.over })
		*l = slices.Grow(*l, len(*l)+1)
	}
	if i, found := slices.BinarySearchFunc(*l, pl, byAge); !found {
		*l = slices.Insert(*l, i, pl)
	}
}

func (l *planList) oldest() *plan {
	for len(*l) > 0 && (*l)[0].over {
		(*l)[0], *l = nil, (*l)[1:]
	}
	if len(*l) == 0 {
		return nil
	}
	return (*l)[0]
}

func (l *planList) newest() *plan {
	for last := len(*l) - 1; last >= 0; last-- {
		if pl := (*l)[last]; !pl.over {
			return pl
		}
		(*l)[last], *l = nil, (*l)[:last]
	}
	return nil
}
