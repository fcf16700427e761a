package lint

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
)

// pools returns the pools other than the default in which some queue has a share.
func pools(cfg *config.Config) []string {
	named := map[string]config.PoolShare{}
	for _, q := range cfg.Walk() {
		maps.Copy(named, q.Pools)
	}
	return slices.Sorted(maps.Keys(named))
}

func shareIn(q *config.Queue, pool string) config.PoolShare {
	share := q.Pools[pool]
	if pool == config.DefaultPool {
		share.Guarantee = q.Guarantee
	}
	if share.Max.IsZero() {
		share.Max = q.Max
	}
	return share
}

// narrow copies the part of a tree that has a share in a pool, or returns nil if none has.
// It notes each copy's original.
func narrow(q *config.Queue, pool string, originals map[*config.Queue]*config.Queue) *config.Queue {
	var children []*config.Queue
	for _, child := range q.Queues {
		if kept := narrow(child, pool, originals); kept != nil {
			children = append(children, kept)
		}
	}
	template := q.Template
	if template != nil {
		template = narrow(template, pool, originals)
	}
	if _, named := q.Pools[pool]; !named && children == nil && template == nil {
		return nil
	}
	part := *q
	part.Queues, part.Template, originals[&part] = children, template, q
	return &part
}

// resolve returns the figures of the queues and templates in one pool, parents first. Outside
// the default pool it leaves out those that have no share in it, and none below them.
func resolve(cfg *config.Config, pool string, cluster resource.List) []*Queue {
	originals := map[*config.Queue]*config.Queue{}
	if pool != config.DefaultPool {
		part := *cfg
		part.Root = *narrow(&cfg.Root, pool, originals)
		cfg = &part
	}
	byPath := figures(cfg, pool, cluster)
	var queues []*Queue
	for path, settings := range cfg.Walk() {
		settings = cmp.Or(originals[settings], settings)
		q := byPath[path]
		if q == nil {
			q = &Queue{}
			byPath[path] = q
		}
		q.Path, q.Pool, q.settings, q.Weight = path, pool, settings, settings.Weight
		q.Preemptible, q.Stopped = true, settings.Stopped
		if path != config.RootName {
			q.parent = byPath[config.ParentPath(path)]
			q.parent.children = append(q.parent.children, q)
			q.Preemptible, q.Stopped = q.parent.Preemptible, q.Stopped || q.parent.Stopped
		}
		if settings.Preemptible != nil {
			q.Preemptible = *settings.Preemptible
		}
		queues = append(queues, q)
	}
	for _, q := range queues {
		if q.isTemplate() {
			q.resolveTemplate()
		}
		if q.isTemplate() || !q.settings.IsParent() {
			q.resolveLeaf()
		}
		q.stateChildren()
	}
	return queues
}

// figures asks the core. With no cluster it asks twice, for two vast ones: what
// doubles is a part of the cluster, and what does not is fixed.
func figures(cfg *config.Config, pool string, cluster resource.List) map[string]*Queue {
	const vast, noise = 1 << 50, 256
	everything := *cfg
	everything.CountedResources = nil
	sizes := [2]resource.List{cluster, cluster}
	if len(cluster) == 0 {
		for _, name := range resourceNames(cfg, pool) {
			sizes[0] = append(sizes[0], resource.Amount{Name: name, Value: vast})
			sizes[1] = append(sizes[1], resource.Amount{Name: name, Value: 2 * vast})
		}
	}
	split := func(small, large resource.List) Amounts {
		amounts := make(Amounts, len(sizes[0]))
		for _, size := range sizes[0] {
			first, second := small.Get(size.Name), large.Get(size.Name)
			a := amount{float64(second-first) / vast, float64(2*first - second)}
			switch {
			case a.part < float64(noise)/vast:
				a = amount{fixed: float64(first)}
			case math.Abs(a.fixed) < noise:
				a.fixed = 0
			default:
				a.fixed = math.Round(a.fixed/10) * 10 // the core rounded each answer down
			}
			amounts[size.Name] = a
		}
		return amounts
	}
	byPath := map[string]*Queue{}
	large := core.Resolve(&everything, pool, sizes[1])
	for i, small := range core.Resolve(&everything, pool, sizes[0]) {
		byPath[small.Queue] = &Queue{Guarantee: split(small.Guarantee, large[i].Guarantee), Max: split(small.Max, large[i].Max)}
	}
	return byPath
}

func resourceNames(cfg *config.Config, pool string) []string {
	named := map[string]config.Term{}
	for _, q := range cfg.Walk() {
		share := shareIn(q, pool)
		maps.Copy(named, share.Guarantee.Each)
		maps.Copy(named, share.Max.Each)
	}
	for _, name := range cfg.CountedResources {
		named[name] = config.Term{}
	}
	if len(named) < config.MaxResourceKinds {
		named[others] = config.Term{}
	}
	return slices.Sorted(maps.Keys(named))
}

// compact drops all that printing the figures does not need.
func (q *Queue) compact() {
	q.Guarantee, q.Max, q.UserCap, q.MasterLimit = q.Guarantee.compact(), q.Max.compact(), q.UserCap.compact(), q.MasterLimit.compact()
	q.stated = nil
}

func (q *Queue) isTemplate() bool        { return q.settings.Name == "" }
func (q *Queue) share() config.PoolShare { return shareIn(q.settings, q.Pool) }

func measure(term config.Term, whole amount) amount {
	if term.Kind == config.Absolute {
		return amount{fixed: float64(term.Value)}
	}
	return whole.times(term.Percent / 100)
}

// stateChildren works out what each child is promised, before any scaling down.
func (q *Queue) stateChildren() {
	for _, child := range q.children {
		child.stated = Amounts{}
	}
	for name, whole := range q.Guarantee {
		rest := whole
		for _, child := range q.children {
			switch term, stated := child.share().Guarantee.Term(name); {
			case !stated:
				child.stated[name] = child.Guarantee[name] // the sum of its own children's
			case term.Kind != config.PercentOfRest:
				child.stated[name] = measure(term, whole)
			}
			if !child.isTemplate() {
				rest = rest.minus(child.stated[name])
			}
		}
		if rest.part <= 0 && rest.fixed < 0 || rest.part < 0 {
			rest = amount{}
		}
		for _, child := range q.children {
			if term, _ := child.share().Guarantee.Term(name); term.Kind == config.PercentOfRest {
				child.stated[name] = measure(term, rest)
			}
		}
	}
}

// resolveTemplate gives the figures of the first queue to be made from a template.
func (q *Queue) resolveTemplate() {
	q.Guarantee, q.Max = Amounts{}, maps.Clone(q.parent.Max)
	for name, above := range q.parent.Max {
		if term, stated := q.share().Max.Term(name); stated {
			q.Max[name] = least(above, measure(term, above))
		}
		unpromised := q.parent.Guarantee[name]
		for _, sibling := range q.parent.children {
			unpromised = unpromised.minus(sibling.Guarantee[name])
		}
		if !q.stated[name].exceeds(unpromised) {
			q.Guarantee[name] = least(q.stated[name], q.Max[name])
		}
	}
}

func (q *Queue) resolveLeaf() {
	q.UserCap, q.MasterLimit = maps.Clone(q.Max), Amounts{}
	for name, most := range q.Max {
		if limit := q.Guarantee[name].times(q.settings.UserLimitFactor); !limit.isZero() {
			q.UserCap[name] = least(most, limit)
		}
		q.MasterLimit[name] = most.times(q.settings.MaxMasterPercent / 100)
	}
}
