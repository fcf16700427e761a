package core

import "github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"

// The master limits of a leaf and of its users. They are not ledgers, because
// the first master passes whatever its size, and a user's limit moves with the number of users.

// masterObstacle returns the master limit that k would exceed. The first master
// of a leaf always passes, and so does the first of a user while the leaf's limit allows.
func (c *Core) masterObstacle(k *ask, when horizon) obstacle {
	if !k.isMaster {
		return obstacle{}
	}
	for _, a := range k.masterAccounts() {
		var over vec.Kinds
		for r := range (k.shape.kinds & c.kinds.counted).All() {
			held, count := a.mastersAt(r, when)
			if h := a.masterHold; h != nil && h.ask != k {
				held, count = held+h.ask.size[r], count+1
			}
			if count > 0 && held+k.size[r] > a.mostForMasters(r) {
				over |= 1 << r
			}
		}
		if over != 0 {
			return obstacle{CauseMasterLimit, a, over}
		}
	}
	return obstacle{}
}

// masterAccounts returns the accounts that have a master limit above k.
func (k *ask) masterAccounts() [2]*account { return [...]*account{k.account.leaf(), k.account.parent} }

// mastersAt returns how much of kind r masters hold or have reserved, and how many they are.
func (a *account) mastersAt(r int, when horizon) (held int64, count int) {
	if when.afterVictims() {
		return a.masters[r] - a.mastersGoing[r], a.masterCount - a.masterCountGoing
	}
	return a.masters[r], a.masterCount
}

// mostForMasters returns how much of kind r the masters of a leaf or of a user may hold.
func (a *account) mostForMasters(r int) int64 {
	if a.level == queueLevel {
		return a.masterLimit[r]
	}
	settings := a.queue.settings
	part := max(settings.MinUserPercent/100, 1/float64(len(a.queue.members)))
	return min(a.parent.masterLimit[r], whole(float64(a.max[r])*settings.MaxMasterPercent/100*part))
}

func (k *ask) countGoingMaster(delta int) {
	for _, a := range k.masterAccounts() {
		a.mastersGoing.Add(k.size, delta)
		a.masterCountGoing += delta
	}
}

// mastersOverpromised reports whether plans for masters count on more of a limit above k than will be free.
func (c *Core) mastersOverpromised(k *ask) bool {
	for _, a := range k.masterAccounts() {
		for r := range (k.shape.kinds & c.kinds.counted).All() {
			if held, count := a.mastersAt(r, promised); a.masters[r] > a.mastersUsed[r] && count > 1 && held > a.mostForMasters(r) {
				return true
			}
		}
	}
	return false
}
