package core_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/entitle"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/preempt"
	"github.com/heddle-sched/heddle/services/scheduler/core/internal/state"
	"github.com/heddle-sched/heddle/services/scheduler/coretest"
)

// TestPruningOnlySavesTime searches for every unit that waits in random worlds, with and without the pruning.
func TestPruningOnlySavesTime(t *testing.T) {
	var sum pruning
	if coretest.EachSeed(t, 30, sum.compare) {
		assert.Greater(t, sum.plans, 100)
		assert.Positive(t, sum.saved)
	}
	t.Run("what is pruned has its leaf's lowest priority", func(t *testing.T) { sum.compare(t, 525) })
	t.Run("a task would pass a cap under which a master is planned", func(t *testing.T) { sum.compare(t, 40075) })
	t.Run("lasting work ends between two searches of one instant", func(t *testing.T) { sum.compare(t, 110140) })
}

type pruning struct{ plans, saved int }

func (p *pruning) compare(t *testing.T, seed uint64) {
	w, steps := coretest.NewWorld(t, seed), 0
	var pruned preempt.Search // which learns from its failures
	w.Play(80, func() {
		if steps++; seed%3 == 1 && steps%25 == 0 { // for debts, and work that lasts
			w.Wait(9 * time.Hour)
		}
		s := w.State()
		s.Settle()
		for _, app := range s.AppsByAge() {
			for _, u := range app.Units {
				if u.Lined == 0 {
					continue
				}
				entitle.Update(u.Account.Pool, state.Showing)
				for _, rule := range []preempt.Rule{preempt.Fairness{}, preempt.NewerMasters} {
					whole := preempt.Search{Exhaustive: true}
					got, found := pruned.Find(u, rule, state.Showing)
					want, exists := whole.Find(u, rule, state.Showing)
					require.Equal(t, exists, found, "%s, under %T", app.Spec.Name, rule)
					// Losses within a quarter of each other are alike.
					require.LessOrEqual(t, cost(got), cost(want)*1.25, "%s, under %T", app.Spec.Name, rule)
					p.plans, p.saved = p.plans+min(len(got.Victims), 1), p.saved+whole.Work-pruned.Work
				}
			}
		}
	})
}

func cost(proposal state.Proposal) (sum float64) {
	for _, v := range proposal.Victims {
		sum += v.Cost()
	}
	return sum
}
