package pack

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/heddle-sched/heddle/services/scheduler/core/internal/vec"
)

// Vectors here are cpu, memory and thousandths of a GPU.
const gpu = 2

var (
	large = Group{Capacity: vec.Vec{64, 256, 8000}, Nodes: 10}
	plain = Group{Capacity: vec.Vec{64, 256, 0}, Nodes: 10}
)

type node struct {
	group   int
	free    vec.Vec
	devices []int64
}

func room(group int, cpu, memory int64, devices ...int64) node {
	n := node{group, vec.Vec{cpu, memory, 0}, devices}
	for _, d := range devices {
		n.free[gpu] += d
	}
	return n
}

// whole returns eight devices, of which n are free.
func whole(n int) []int64 {
	return append(slices.Repeat([]int64{unit}, n), make([]int64, 8-n)...)
}

func (n node) loss(t *Table, size vec.Vec) (float64, int) {
	return t.Loss(n.group, n.free, n.devices, size)
}

func TestLosesLessOnTheBetterNode(t *testing.T) {
	one, job := vec.Vec{4, 16, 1000}, vec.Vec{16, 16, 0}
	for _, c := range []struct {
		name          string
		groups        []Group
		mix           []Request
		size          vec.Vec
		better, worse node
	}{
		{"a used node before an empty one", []Group{large}, nil,
			one, room(0, 60, 240, whole(7)...), room(0, 64, 256, whole(8)...)},
		{"the fuller node, whatever the first requests need", []Group{large}, []Request{{Size: one, Count: 2}, {Size: vec.Vec{12, 16, 1000}, Count: 1}},
			one, room(0, 48, 224, whole(6)...), room(0, 64, 256, whole(8)...)},
		{"a used device before a whole one", []Group{large}, nil,
			vec.Vec{1, 1, 300}, room(0, 32, 128, 900, 0), room(0, 32, 128, 1000, 0)},
		{"no devices asked for, so a node without", []Group{large, plain}, nil,
			job, room(1, 64, 256), room(0, 64, 256, whole(0)...)},
		{"free devices keep some cpu before any is asked for", []Group{large}, nil,
			job, room(0, 64, 256, whole(8)...), room(0, 24, 200, whole(8)...)},
		{"even where another kind has run out", []Group{large}, nil,
			vec.Vec{16, 0, 0}, room(0, 64, 256, whole(8)...), room(0, 24, 0, whole(8)...)},
		{"free devices keep the memory that they are seen to need", []Group{large}, []Request{{Size: vec.Vec{1, 30, 1000}, Count: 100}},
			job, room(0, 60, 100, whole(2)...), room(0, 60, 100, whole(4)...)},
		{"a frugal request goes where cpu is short", []Group{large}, []Request{{Size: vec.Vec{8, 16, 1000}, Count: 100}},
			vec.Vec{1, 16, 1000}, room(0, 20, 200, whole(4)...), room(0, 40, 200, whole(4)...)},
		{"away from the group that others insist on", []Group{large, large}, []Request{{Size: one, Count: 50}, {Size: one, Count: 50, Groups: []bool{true, false}}},
			one, room(1, 64, 256, whole(8)...), room(0, 60, 240, whole(7)...)},
		{"room for four is kept where fours are asked for", []Group{large}, []Request{{Size: vec.Vec{4, 16, 4000}, Count: 100}},
			one, room(0, 60, 240, whole(5)...), room(0, 60, 240, whole(4)...)},
	} {
		t.Run(c.name, func(t *testing.T) {
			table := Learn(gpu, c.groups, c.mix)
			better, _ := c.better.loss(table, c.size)
			if worse, _ := c.worse.loss(table, c.size); !(better < worse) {
				t.Errorf("loses %v on the better node and %v on the worse", better, worse)
			}
		})
	}
}

func TestChoosesTheDevice(t *testing.T) {
	pairs := []Request{{Size: vec.Vec{1, 1, 400}, Count: 100}, {Size: vec.Vec{1, 1, 600}, Count: 100}}
	n := room(0, 64, 256, 100, 1000, 600, 400, 700)
	for _, c := range []struct {
		name   string
		mix    []Request
		amount int64
		want   int
	}{
		{"the tightest while nothing is known", nil, 100, 0},
		{"the tightest that fits", nil, 450, 2},
		{"one whose remainder stays useful", pairs, 200, 2},
		{"none for whole devices", pairs, 1000, -1},
		{"none for no devices", pairs, 0, -1},
	} {
		if _, got := n.loss(Learn(gpu, []Group{large}, c.mix), vec.Vec{1, 1, c.amount}); got != c.want {
			t.Errorf("%s: got device %d, want %d", c.name, got, c.want)
		}
	}
}

func TestPrices(t *testing.T) {
	for _, c := range []struct {
		name      string
		fractions []fraction
		want      map[int]float64
	}{
		{"three to a device", []fraction{{300, 9}}, map[int]float64{299: 0, 300: 1.0 / 3, 899: 2.0 / 3, 900: 1}},
		{"gaps to spare are free", []fraction{{700, 10}, {300, 5}}, map[int]float64{699: 0, 700: 1}},
		{"gaps that run out are not", []fraction{{700, 5}, {300, 10}}, map[int]float64{300: 1.0 / 3, 700: 2.0 / 3, 1000: 1}},
	} {
		worth := pricedWorth(c.fractions)
		for room, want := range c.want {
			if math.Abs(worth[room]-want) > epsilon {
				t.Errorf("%s: %d is worth %v, want %v", c.name, room, worth[room], want)
			}
		}
	}
}

func TestRequestsThatCanNeverStartTeachNothing(t *testing.T) {
	groups, size := []Group{large, plain}, vec.Vec{4, 16, 300}
	mix := []Request{{Size: size, Count: 5}}
	more := append(slices.Clone(mix), Request{Size: vec.Vec{65, 1, 700}, Count: 99}, Request{Size: size, Count: 99, Groups: []bool{false, true}})
	n := room(0, 20, 100, 700, 1000)
	want, _ := n.loss(Learn(gpu, groups, mix), size)
	if got, _ := n.loss(Learn(gpu, groups, more), size); got != want {
		t.Errorf("loses %v, and %v without them", got, want)
	}
}

func TestAnyPoolGivesFiniteLossesAndDevicesThatFit(t *testing.T) {
	for seed := range uint64(40) {
		rng := rand.New(rand.NewPCG(seed, 0))
		amount := func() int64 { return rng.Int64N(1 << rng.IntN(62)) }
		groups := make([]Group, 1+rng.IntN(5))
		for i := range groups {
			groups[i] = Group{vec.Vec{amount(), amount(), unit << rng.IntN(13)}, rng.IntN(100)}
		}
		mix := make([]Request, rng.IntN(513))
		for i := range mix {
			devices := []int64{0, rng.Int64N(unit), 1 + rng.Int64N(50), unit << rng.IntN(13)}[rng.IntN(4)]
			mix[i] = Request{Size: vec.Vec{amount(), amount(), devices}, Count: rng.IntN(1 << rng.IntN(30))}
		}
		table := Learn(gpu, groups, mix)
		if !slices.IsSorted(table.worth[:]) {
			t.Fatalf("seed %d: more of a device is worth less", seed)
		}
		for i, g := range groups {
			devices := slices.Repeat([]int64{unit}, int(g.Capacity[gpu]/unit))
			devices[0] = rng.Int64N(unit + 1)
			n := room(i, g.Capacity[0], g.Capacity[1], devices...)
			for _, r := range mix {
				if !n.free.Covers(r.Size) {
					continue
				}
				loss, d := n.loss(table, r.Size)
				asked := r.Size[gpu]
				if math.IsNaN(loss) || math.IsInf(loss, 0) || asked == 0 && loss <= 0 ||
					(d >= 0) != (asked%unit != 0) || d >= 0 && devices[d] < asked {
					t.Fatalf("seed %d: %v in group %d loses %v on device %d", seed, r.Size, i, loss, d)
				}
			}
		}
	}
}

func busy() (*Table, node, []Request) {
	var mix []Request
	for i := range int64(150) {
		mix = append(mix, Request{Size: vec.Vec{1 + i%13, 4 + i%50, min(50+i%40*40, unit)}, Count: int(1 + i%7)})
	}
	mix = append(mix, Request{Size: vec.Vec{8, 32, 2000}, Count: 5}, Request{Size: vec.Vec{60, 200, 8000}, Count: 5})
	return Learn(gpu, []Group{large}, mix), room(0, 30, 120, 0, 0, 190, 530, 680, 1000, 1000, 1000), mix
}

func TestLossAllocatesNothing(t *testing.T) {
	table, n, mix := busy()
	if allocs := testing.AllocsPerRun(10, func() { n.loss(table, mix[5].Size) }); allocs != 0 {
		t.Errorf("allocates %v times", allocs)
	}
}

func BenchmarkLoss(b *testing.B) {
	table, n, mix := busy()
	for b.Loop() {
		n.loss(table, mix[5].Size)
	}
}

func BenchmarkLearn(b *testing.B) {
	_, _, mix := busy()
	for _, c := range []struct {
		name   string
		groups int
	}{{"few groups", 15}, {"many groups", 300}} {
		b.Run(c.name, func(b *testing.B) {
			groups := slices.Repeat([]Group{large}, c.groups)
			for b.Loop() {
				Learn(gpu, groups, mix)
			}
		})
	}
}
