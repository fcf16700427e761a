package rank

// Mask is a set of small numbers that grows as needed.
type Mask []uint64

// Set adds bit.
func (m *Mask) Set(bit int) {
	m.grow(bit/64 + 1)
	(*m)[bit/64] |= 1 << (bit % 64)
}

// Clear removes bit.
func (m Mask) Clear(bit int) {
	if bit/64 < len(m) {
		m[bit/64] &^= 1 << (bit % 64)
	}
}

// Has reports whether bit is in the set.
func (m Mask) Has(bit int) bool { return bit/64 < len(m) && m[bit/64]&(1<<(bit%64)) != 0 }

// Meets reports whether the sets have a member in common.
func (m Mask) Meets(other Mask) bool {
	for i := range min(len(m), len(other)) {
		if m[i]&other[i] != 0 {
			return true
		}
	}
	return false
}

// Subtract removes the members of other.
func (m Mask) Subtract(other Mask) {
	for i := range min(len(m), len(other)) {
		m[i] &^= other[i]
	}
}

// Assign makes m a copy of other, and reports whether that changed it.
func (m *Mask) Assign(other Mask) bool {
	m.grow(len(other))
	var changed uint64
	for i, word := range *m {
		changed |= word ^ other.word(i)
		(*m)[i] = other.word(i)
	}
	return changed != 0
}

func (m Mask) word(i int) uint64 {
	if i < len(m) {
		return m[i]
	}
	return 0
}

func (m *Mask) grow(words int) {
	if words > len(*m) {
		*m = append(*m, make(Mask, words-len(*m))...)
	}
}
