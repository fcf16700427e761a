package yarn

import (
	"math"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// family is the children of one parent, with their capacities in one partition.
type family struct {
	parent     *capacityQueue
	pool       string // empty for the nodes with no label
	capacities []capacity
	// moving means that weights share the parent with queues yet to be created,
	// so that no weight stands for a fixed part of it.
	moving bool
}

// tally sums the declared children's claims on one resource.
type tally struct {
	percent, weight float64
	hasAbsolute     bool
}

func (f *family) tally(name string) tally {
	var t tally
	for _, capacity := range f.capacities[:len(f.parent.Queues)] {
		switch claim := capacity.claim(name); claim.form {
		case percentage:
			t.percent += claim.number
		case weighted:
			t.weight += claim.number
		case absolute:
			t.hasAbsolute = t.hasAbsolute || claim.amount > 0
		}
	}
	return t
}

// percentOfRemainder returns a claim's part of what the amounts leave.
func (t tally) percentOfRemainder(c claim) float64 {
	if c.form == weighted && t.weight > 0 {
		return tidy(max(100-t.percent, 0) * c.number / t.weight)
	}
	if c.form == percentage {
		return c.number
	}
	return 0
}

// term converts a claim. In YARN amounts come off first, percentages apply to
// what remains, and weights split what is left after that.
func (f *family) term(t tally, c claim) config.Term {
	switch {
	case c.form == absolute:
		return config.Term{Value: c.amount}
	case c.form == weighted && (f.moving || t.weight == 0):
		return config.Term{}
	case t.hasAbsolute:
		return config.Term{Kind: config.PercentOfRest, Percent: t.percentOfRemainder(c)}
	case c.form == weighted:
		return config.Term{Kind: config.PercentOfRest, Percent: tidy(100 * c.number / t.weight)}
	}
	return config.Term{Kind: config.Percent, Percent: c.number}
}

// guarantees returns each child's guarantee, given the parent's.
func (f *family) guarantees(above config.Share, resourceTypes []string) []config.Share {
	tallies := map[string]tally{memory: {}, cpu: {}}
	for _, name := range resourceTypes {
		tallies[heddleName(name)] = tally{}
	}
	for _, capacity := range f.capacities {
		for name := range capacity.vector {
			if len(tallies) <= config.MaxResourceKinds { // any more, and validation refuses the file
				tallies[name] = tally{}
			}
		}
	}
	for name := range tallies {
		tallies[name] = f.tally(name)
	}
	shares := make([]config.Share, len(f.capacities))
	for i, capacity := range f.capacities {
		first, uniform := f.term(tallies[memory], capacity.claim(memory)), capacity.vector == nil
		for name, tally := range tallies {
			term := f.term(tally, capacity.claim(name))
			uniform = uniform && term == first
			if _, promised := above.Term(name); term.Value > 0 || term.Percent > 0 && promised {
				setTerm(&shares[i], name, term)
			}
		}
		if uniform && !shares[i].IsZero() {
			shares[i] = config.Share{All: &first}
		}
	}
	return shares
}

// applyShares sets guarantees, maxima and weights, from the top down.
func (c *capacityImporter) applyShares() {
	labels := c.labels()
	root := c.queues[0]
	c.dismissRootShares(root, labels)
	root.fraction = 1
	c.applyPartition("", nil)
	for _, label := range labels {
		const maxPoolShares = 100_000 // about as many as config.MaxBytes holds
		if c.applyPartition(label, c.accessTo(label)); c.poolShares > maxPoolShares {
			c.top.fail("its queues have more than the limit of %d shares in labelled partitions", maxPoolShares)
			return
		}
	}
}

// applyPartition converts one partition. access says which queues may use a labelled one.
func (c *capacityImporter) applyPartition(pool string, access map[*capacityQueue]bool) {
	root := c.queues[0]
	guarantees := map[*capacityQueue]config.Share{root: percent(100)}
	fractions := map[*capacityQueue]float64{root: 1}
	for _, parent := range c.queues {
		if len(parent.children) == 0 || pool != "" && !access[parent] {
			continue
		}
		f := c.family(parent, pool, access)
		memoryTally := f.tally(memory)
		for i, guarantee := range f.guarantees(guarantees[parent], c.resourceTypes) {
			child := parent.children[i]
			guarantees[child] = guarantee
			if !memoryTally.hasAbsolute && !guarantee.IsZero() {
				fractions[child] = fractions[parent] * memoryTally.percentOfRemainder(f.capacities[i].claim(memory)) / 100
				child.fraction = max(child.fraction, fractions[child])
			}
			if pool == "" {
				child.Guarantee = guarantee
				child.Max = c.parseMaximum(c.from(child.path, "max", child.get("maximum-capacity")))
			} else {
				c.applyPool(child, pool, guarantee, access[child])
			}
		}
		if pool == "" {
			f.applyWeights()
		}
		c.checkFamily(f, !guarantees[parent].IsZero())
	}
}

func (c *capacityImporter) family(parent *capacityQueue, pool string, access map[*capacityQueue]bool) *family {
	f := &family{parent: parent, pool: pool}
	for _, child := range parent.children {
		var s *setting
		if pool == "" {
			s = c.from(child.path, "", child.get("capacity"))
		} else if access[child] {
			s = c.from(child.path, "pools."+pool, child.get(labelKey(pool, "capacity")))
		}
		parsed := c.parseCapacity(s)
		if child.kind == flexibleTemplate && s == nil && pool == "" {
			parsed.all = claim{form: weighted, number: 1}
		}
		switch {
		case child.kind == declared || parsed.claim(memory).form != weighted:
		case pool == "":
			f.moving = true
		default:
			s.note(NoEffectHere, "a created queue has one weight for all pools: that of its template's capacity")
			parsed = capacity{}
		}
		f.capacities = append(f.capacities, parsed)
	}
	c.movingShares = c.movingShares || f.moving
	return f
}

// applyWeights makes queues share idle room as they do in YARN: in proportion to their guarantees.
func (f *family) applyWeights() {
	const gibibyte = 1 << 30
	t := f.tally(memory)
	weights := make([]float64, len(f.capacities))
	for i, capacity := range f.capacities {
		switch claim := capacity.claim(memory); {
		case t.hasAbsolute && t.percent+t.weight > 0:
			weights[i] = min(claim.number+float64(claim.amount), 1) // the proportions depend on the cluster's size
			if claim.form == absolute {
				capacity.from.note(Approximated, "amounts stand beside percentages or weights, so these queues share idle room equally, not in proportion to their guarantees")
			}
		case claim.form == absolute:
			weights[i] = tidy(float64(claim.amount) / gibibyte)
		case claim.form == weighted && t.percent > 0 && !f.moving:
			weights[i] = t.percentOfRemainder(claim)
		default:
			weights[i] = claim.number
		}
	}
	if most := slices.Max(weights); most > 0 && most == slices.Min(weights) {
		return
	}
	for i, weight := range weights {
		f.parent.children[i].Weight = boundedWeight(weight)
	}
}

func boundedWeight(weight float64) float64 {
	if weight == 0 {
		return 0
	}
	return min(max(weight, config.MinFactor), config.MaxFactor)
}

// checkFamily notes what YARN would say of the capacities together.
func (c *capacityImporter) checkFamily(f *family, parentHasGuarantee bool) {
	const tolerance = 0.05
	var first *setting
	forms := map[form]bool{}
	for _, capacity := range f.capacities[:len(f.parent.Queues)] {
		if capacity.from == nil {
			continue
		}
		if first == nil {
			first = capacity.from
		}
		claim := capacity.claim(memory)
		if !claim.isZero() {
			forms[claim.form] = true
		}
		if f.moving && claim.form == weighted {
			capacity.from.note(Approximated, "its share moves as queues are created beside it, so it has a weight and no fixed guarantee")
		}
	}
	sum := f.tally(memory).percent
	allowZero := f.parent.get("allow-zero-capacity-sum").boolean(false)
	switch {
	case !c.legacyMode || len(f.parent.Queues) == 0:
	case len(forms) > 1:
		first.note(RefusedByYARN, "the queues under %s mix percentages, weights and amounts, which needs legacy-queue-mode.enabled to be false", f.parent.path)
	case forms[weighted] || forms[absolute] || sum == 0 && (allowZero || !parentHasGuarantee || f.pool != "" || f.moving):
	case math.Abs(sum-100) > tolerance:
		if first == nil {
			first = f.parent.get("queues")
		}
		first.note(RefusedByYARN, "the capacities under %s sum to %v, not 100; here they are taken as written, and scaled down if over", f.parent.path, tidy(sum))
	}
}

func (c *capacityImporter) dismissRootShares(root *capacityQueue, labels []string) {
	for _, key := range []string{"capacity", "maximum-capacity"} {
		settings := []*setting{root.get(key)}
		for _, label := range labels {
			settings = append(settings, root.get(labelKey(label, key)))
		}
		for _, s := range settings {
			switch number, _ := parseNumber(s.word()); {
			case number == 100 || number == -1:
			case key == "capacity":
				s.note(NoEffectInYARN, "root's capacity is always the whole cluster")
			default:
				s.note(NoEffectHere, "in this scheduler's file, root's max is the whole cluster")
			}
		}
	}
}
