package pack

import (
	"cmp"
	"slices"
)

const (
	maxFractions = 32  // how many sizes within a device are learned from
	maxPivots    = 100 // after which the prices are good enough
	epsilon      = 1e-9
)

// fraction is a size within one device.
type fraction struct {
	size  int
	count float64
}

// learnWorth says what each remainder of a device is worth, from 0 for none to 1 for all of it. It blends what the
// remainder could hold at the sizes' prices, how far chance arrivals would fill it, and a curve that makes for best fit.
func (t *Table) learnWorth(demands []demand, trust float64) {
	fractions := commonest(demands)
	priced := pricedWorth(fractions)
	var filled [unit + 1]float64
	for room := 1; room < unit; room++ {
		var sum, count float64
		for _, f := range fractions {
			if f.size <= room {
				sum += float64(f.count * (float64(f.size)/unit + filled[room-f.size]))
				count += f.count
			}
		}
		filled[room] = max(filled[room-1], sum/max(count, 1))
		part := float64(room) / unit
		learned := float64(priceWeight*min(priced[room], 1)) + float64((1-priceWeight)*filled[room])
		weight := float64(trust * (1 - snugWeight))
		t.worth[room] = float64(weight*learned) + float64((1-weight)*part*part)
	}
	t.worth[unit] = 1
}

// commonest returns the fractions that are asked for most.
func commonest(demands []demand) []fraction {
	var counts [unit]float64
	for _, d := range demands {
		if d.amount < unit {
			counts[d.amount] += float64(d.Count)
		}
	}
	var fractions []fraction
	for size, count := range counts {
		if count > 0 {
			fractions = append(fractions, fraction{size, count})
		}
	}
	slices.SortStableFunc(fractions, func(a, b fraction) int { return cmp.Compare(b.count, a.count) })
	return fractions[:min(len(fractions), maxFractions)]
}

// pricedWorth returns the most that each remainder can hold, where a fraction's price is the devices that one more of it
// would add to the best packing of them all. One that fits in gaps that are left anyway is free.
//
// The prices are the dual of the cutting-stock linear program, solved by the simplex method with column generation
// (Gilmore and Gomory, 1961). The basis is one way of filling a device for each fraction.
func pricedWorth(fractions []fraction) *[unit + 1]float64 {
	n := len(fractions)
	// Row i is a row of the basis's inverse and then, at n, how many devices are filled in way i.
	rows := make([][maxFractions + 1]float64, n)
	for i, f := range fractions {
		rows[i][i] = 1 / float64(unit/f.size)
		rows[i][n] = f.count / float64(unit/f.size)
	}
	var best [unit + 1]float64
	for range maxPivots {
		var last [unit + 1]int // the fraction that completes the best filling of each room
		clear(best[:])
		for j, f := range fractions {
			var price float64
			for i := range rows {
				price += rows[i][j]
			}
			for room := f.size; room <= unit && price > epsilon; room++ {
				if with := best[room-f.size] + price; with > best[room] {
					best[room], last[room] = with, j
				}
			}
		}
		if best[unit] <= 1+epsilon {
			break
		}
		var column [maxFractions]float64
		for room := unit; best[room] > 0; room -= fractions[last[room]].size {
			for i := range rows {
				column[i] += rows[i][last[room]]
			}
		}
		pivot(rows, column[:n])
	}
	return &best
}

// pivot brings column into the basis, in place of the way that it uses up first. The column sums to more than 1, so there is one.
func pivot(rows [][maxFractions + 1]float64, column []float64) {
	n, out := len(rows), slices.Index(column, slices.Max(column))
	for i, c := range column {
		if c > epsilon && rows[i][n]/c < rows[out][n]/column[out] {
			out = i
		}
	}
	for j := range n + 1 {
		rows[out][j] /= column[out]
		for i, c := range column {
			if i != out {
				rows[i][j] -= float64(c * rows[out][j])
			}
		}
	}
}
