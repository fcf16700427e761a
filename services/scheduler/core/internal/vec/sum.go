package vec

import (
	"math"
	"math/bits"
)

// Sum is a Vec that no number of tenants can overflow.
type Sum []struct{ high, low uint64 }

// Add adds n times other; n may be negative, and each product must fit 64 bits.
func (s Sum) Add(other Vec, n int) {
	for r, amount := range other {
		term := amount * int64(n)
		low, carry := bits.Add64(s[r].low, uint64(term), 0)
		s[r].high, s[r].low = s[r].high+uint64(term>>63)+carry, low
	}
}

// Vec returns the amounts, with Unlimited for any that is more.
func (s Sum) Vec() Vec {
	v := make(Vec, len(s))
	for r, amount := range s {
		if v[r] = Unlimited; amount.high == 0 {
			v[r] = int64(min(amount.low, math.MaxInt64/2))
		}
	}
	return v
}
