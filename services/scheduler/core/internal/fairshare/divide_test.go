package fairshare

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

type amounts = []float64

func claim(weight float64, demand, guarantee, floor amounts) *Claim {
	c := NewClaim(len(demand))
	c.Weight, c.Bundles = weight, []vec.Kinds{0}
	copy(c.Demand, demand)
	copy(c.Ceiling, demand)
	copy(c.Guarantee, guarantee)
	copy(c.Floor, floor)
	for r, amount := range demand {
		if amount > 0 {
			c.Bundles[0] |= 1 << r
		}
	}
	return &c
}

func TestDivide(t *testing.T) {
	for name, c := range map[string]struct {
		total  vec.Vec
		claims []*Claim
		want   []amounts
	}{
		"dominant shares end equal": {
			vec.Vec{9, 18}, []*Claim{claim(1, amounts{4.5, 18}, nil, nil), claim(1, amounts{9, 3}, nil, nil)},
			[]amounts{{3, 12}, {6, 2}},
		},
		"a small demand leaves the rest to the others, by weight": {
			vec.Vec{100}, []*Claim{claim(1, amounts{10}, nil, nil), claim(1, amounts{100}, nil, nil), claim(2, amounts{100}, nil, nil)},
			[]amounts{{10}, {30}, {60}},
		},
		"a guarantee outweighs a weight": {
			vec.Vec{100}, []*Claim{claim(1, amounts{100}, amounts{80}, nil), claim(9, amounts{100}, nil, nil)},
			[]amounts{{80}, {20}},
		},
		"a floor outweighs a guarantee": {
			vec.Vec{100}, []*Claim{claim(1, amounts{70}, amounts{50}, amounts{70}), claim(1, amounts{100}, amounts{50}, nil)},
			[]amounts{{70}, {30}},
		},
		"weight 0 gets what nobody else wants": {
			vec.Vec{100}, []*Claim{claim(1, amounts{60}, nil, nil), claim(0, amounts{100}, nil, nil), claim(0, amounts{100}, amounts{30}, nil)},
			[]amounts{{60}, {10}, {30}},
		},
		"claims that need a spent kind stop growing": {
			vec.Vec{100, 8}, []*Claim{claim(1, amounts{8, 8}, nil, nil), claim(1, amounts{8, 8}, nil, nil), claim(1, amounts{100, 0}, nil, nil)},
			[]amounts{{4, 4}, {4, 4}, {92, 0}},
		},
	} {
		total := make(amounts, len(c.total))
		for r := range total {
			total[r] = float64(c.total[r])
		}
		new(Divider).Divide(total, c.total, 1<<len(total)-1, c.claims)
		for i, got := range c.claims {
			assert.InDeltaSlice(t, c.want[i], got.Share, 1e-9, name)
		}
	}
}

func TestOneKindIsUsedUpAtOneLevel(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		claims, wanted := make([]*Claim, 1+random.IntN(8)), 0.0
		for i := range claims {
			claims[i] = claim(float64(1+random.IntN(4)), amounts{float64(random.IntN(60))}, amounts{float64(random.IntN(12))}, nil)
			wanted += claims[i].Demand[0]
		}
		new(Divider).Divide(amounts{100}, vec.Vec{100}, 1, claims)

		given := 0.0
		for _, c := range claims {
			given += c.Share[0]
			for _, other := range claims {
				if c.Share[0] < c.Ceiling[0]-1e-9 && other.Share[0] > other.Guarantee[0]+1e-9 {
					require.LessOrEqual(t, other.Share[0]/other.Weight, c.Share[0]/c.Weight+1e-9, "one who wants more has less")
				}
			}
		}
		require.InDelta(t, min(wanted, 100), given, 1e-9)
	}
}
