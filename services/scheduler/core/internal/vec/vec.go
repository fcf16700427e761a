// Package vec is arithmetic on dense resource vectors. An index is a resource kind,
// which a Catalog names. An argument may be shorter than the vector that it is applied to.
package vec

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
)

// Unlimited stands for no limit, with room to add to it without overflow.
const Unlimited = math.MaxInt64 / 2

// Vec holds an amount of each kind.
type Vec []int64

// Add adds n times other; n may be negative.
func (v Vec) Add(other Vec, n int) {
	for r, amount := range other {
		v[r] += amount * int64(n)
	}
}

// Covers reports whether v has at least as much of every kind that size uses.
func (v Vec) Covers(size Vec) bool {
	for r, amount := range size {
		if amount > v[r] && amount > 0 {
			return false
		}
	}
	return true
}

// Holds returns how many of size fit in v.
func (v Vec) Holds(size Vec) int {
	n := int64(math.MaxInt32)
	for r, amount := range size {
		if amount > 0 {
			n = min(n, v[r]/amount)
		}
	}
	return int(max(n, 0))
}

// Kinds returns the kinds of which v has more than nothing.
func (v Vec) Kinds() Kinds {
	var kinds Kinds
	for r, amount := range v {
		if amount > 0 {
			kinds |= 1 << r
		}
	}
	return kinds
}

// AppendTo appends an encoding of v to the key of a map.
func (v Vec) AppendTo(key []byte) []byte {
	for _, amount := range v {
		key = binary.AppendVarint(key, amount)
	}
	return key
}

// Kinds is a set of up to 64 resource kinds.
type Kinds uint64

// Has reports whether kind r is in the set.
func (k Kinds) Has(r int) bool { return k&(1<<r) != 0 }

// Len returns the size of the set.
func (k Kinds) Len() int { return bits.OnesCount64(uint64(k)) }

// First returns the lowest kind in a set that is not empty.
func (k Kinds) First() int { return bits.TrailingZeros64(uint64(k)) }

// All lists the kinds in order.
func (k Kinds) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := k; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}

// Carve points each of parts at its own zero vector of the given width, all in one allocation.
func Carve[V ~[]Amount, Amount any](width int, parts ...*V) {
	backing := make(V, width*len(parts))
	for i, part := range parts {
		*part = backing[i*width : (i+1)*width : (i+1)*width]
	}
}

// tolerance is the relative error allowed to floating-point arithmetic.
const tolerance = 1e-12

// Whole rounds down, except that what misses a whole number only by rounding error is that number.
func Whole(x float64) int64 {
	if nearest := math.RoundToEven(x); math.Abs(x-nearest) <= x*tolerance {
		x = nearest
	}
	return int64(min(x, Unlimited/2))
}
