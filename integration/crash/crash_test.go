// Package crash simulates a cluster whose scheduler crashes and whose network
// and disk fail. The core, the journal and the agents' containers are the real
// ones. The loop that drives them is cut into its smallest steps, which a seed
// interleaves, so a crash can fall between any two.
package crash

import (
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var (
	runs      = flag.Uint64("runs", 200, "how many seeds to run")
	firstSeed = flag.Uint64("seed", 0, "the first seed")
)

func TestCrashes(t *testing.T) {
	seen, failures := map[string]int{}, 0
	for seed := *firstSeed; seed < *firstSeed+*runs && failures < 5; seed++ {
		w := newWorld(seed, seen)
		if err := w.run(); err != nil {
			failures++
			t.Errorf("seed %d: %v\nSee every step with: go test ./integration/crash -run TestCrashes -v -runs 1 -seed %d", seed, err, seed)
		}
		if *runs == 1 {
			t.Log(strings.Join(w.trace, "\n"))
		}
	}
	t.Log(seen)
	if *runs < 100 || t.Failed() {
		return
	}
	for _, situation := range []string{
		"crash before persist", "crash before send", "crash before commit", "crash before acknowledge", "crash in a grace period",
		"crash in recovery", "write lost", "write failed and landed", "message dropped", "message repeated", "node given up",
		"adopted", "warning adopted", "second copy stopped", "submission repeated", "dynamic queue restored",
		"finished member runs again", "gang within a rack", "device shared", "timed out", "resumed from a checkpoint",
		"moved", "launched at most once",
	} {
		assert.Positive(t, seen[situation], "no run reached: %s", situation)
	}
}

func TestASeedRepeatsItself(t *testing.T) {
	first, second := newWorld(1, map[string]int{}), newWorld(1, map[string]int{})
	require.NoError(t, first.run())
	require.NoError(t, second.run())
	require.Equal(t, first.trace, second.trace)
}

func TestTheChecksCatchACarelessDriver(t *testing.T) {
	for flaw, want := range map[flaw]string{
		acknowledgesEarly: "was acknowledged",
		forgetsRoster:     "still runs",
		hidesInventory:    "overfilled",
	} {
		caught := false
		for seed := uint64(0); seed < 200 && !caught; seed++ {
			w := newWorld(seed, map[string]int{})
			w.flaw = flaw
			err := w.run()
			caught = err != nil && strings.Contains(err.Error(), want)
		}
		assert.True(t, caught, want)
	}
}
