package yarn

import (
	"maps"
	"slices"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const (
	labelsKey       = "accessible-node-labels"
	defaultLabelKey = "default-node-label-expression"
)

func labelKey(label, key string) string { return labelsKey + "." + label + "." + key }

// labels returns every node label that a queue mentions. Each becomes a pool.
func (c *capacityImporter) labels() []string {
	labels := map[string]bool{}
	for _, q := range c.queues {
		names := slices.Concat(q.get(labelsKey).list(), q.get(defaultLabelKey).list())
		for _, rest := range q.under(labelsKey + ".") {
			name, _, _ := strings.Cut(rest, ".")
			names = append(names, name)
		}
		for _, name := range names {
			if name != "*" && name != config.DefaultPool {
				labels[name] = true
			}
		}
	}
	if len(labels) > config.MaxPools {
		c.top.fail("its %d node labels are more than the limit of %d", len(labels), config.MaxPools)
		return nil
	}
	return slices.Sorted(maps.Keys(labels))
}

// accessTo returns the queues that may use a label's nodes.
func (c *capacityImporter) accessTo(label string) map[*capacityQueue]bool {
	access := map[*capacityQueue]bool{c.queues[0]: true}
	for _, q := range c.queues[1:] {
		s := q.get(labelsKey)
		listed := s.list()
		access[q] = access[q.parent] && (s == nil || slices.Contains(listed, "*") || slices.Contains(listed, label))
		if !access[q.parent] && slices.Contains(listed, label) {
			s.note(RefusedByYARN, "%s may not use the label %s, so neither may the queues below it", q.parent.path, label)
		}
	}
	return access
}

func (c *capacityImporter) applyPool(q *capacityQueue, pool string, guarantee config.Share, accessible bool) {
	share := config.PoolShare{Guarantee: guarantee, Max: percent(0)}
	if accessible {
		share.Max = c.parseMaximum(c.from(q.path, "pools."+pool+".max", q.get(labelKey(pool, "maximum-capacity"))))
		if share.Max.IsZero() && !q.Max.IsZero() {
			share.Max = percent(100) // or else the queue's max would apply, and in YARN that is for unlabelled nodes alone
		}
	}
	if share.Guarantee.IsZero() && share.Max.IsZero() {
		return
	}
	if q.Pools == nil {
		q.Pools = map[string]config.PoolShare{}
	}
	q.Pools[pool] = share
	c.poolShares++
}
