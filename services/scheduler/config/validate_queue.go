package config

import (
	"time"

	"github.com/heddle-sched/heddle/internal/resource"
)

func (s setting) root(q *Queue) {
	s.queue = RootName
	if q.Name != RootName {
		s.at("name").fail("the top level is the queue named root; list other queues under queues")
	}
	if !q.IsParent() {
		s.at("queues").fail("root needs queues or a template")
	}
	s.refuse("root is the whole cluster; set it on a queue under queues",
		stated{"guarantee", !q.Guarantee.IsZero()}, stated{"pools", len(q.Pools) > 0}, stated{"weight", q.Weight != 1})
	s.subtree(q, nil, 0)
}

// stated is a key, and whether its value differs from the default.
type stated struct {
	key     string
	changed bool
}

func (s setting) refuse(reason string, keys ...stated) {
	for _, k := range keys {
		if at := s.at(k.key); k.changed || at.node.Exists() {
			at.fail("%s", reason)
		}
	}
}

func (s setting) subtree(q, parent *Queue, depth int) {
	if depth > MaxDepth {
		s.fail("is deeper than the limit of %d levels", MaxDepth)
	}
	if s.queues++; s.queues > MaxQueues {
		s.fail("the configuration has more than the limit of %d queues", MaxQueues)
	}
	if s.err != nil {
		return
	}
	s.shares(q, parent, depth)
	s.limits(q)
	s.leafSettings(q)
	names := make(map[string]bool, len(q.Queues))
	for i, child := range q.Queues {
		item := s.at("queues").item(i)
		if child.Name == "" {
			item.fail("a queue needs a name")
		}
		item.at("name").check(CheckQueueName(child.Name))
		if names[child.Name] {
			item.at("name").fail("there is already a queue named %q here", child.Name)
		}
		names[child.Name] = true
		setting{s.validation, item.node, s.queue + "." + child.Name, ""}.subtree(child, q, depth+1)
	}
	if q.Template == nil {
		defaults := NewQueue("")
		s.refuse("applies to queues made from a template, and this queue has none",
			stated{"maxDynamicQueues", q.MaxDynamicQueues != defaults.MaxDynamicQueues},
			stated{"idleTimeout", q.IdleTimeout != defaults.IdleTimeout})
		return
	}
	s.at("maxDynamicQueues").between(float64(q.MaxDynamicQueues), 1, MaxDynamicQueues)
	s.at("idleTimeout").duration(&q.IdleTimeout)
	template := setting{s.validation, s.node.Key("template"), s.queue + "." + TemplateName, ""}
	if q.Template.Name != "" {
		template.at("name").fail("a template has no name: each queue made from it is named on first use")
	}
	if len(q.Template.Queues) > 0 {
		template.at("queues").fail("a template cannot list queues; give it a template of its own")
	}
	template.subtree(q.Template, q, depth+1)
}

func (s setting) shares(q, parent *Queue, depth int) {
	s.at("max").max(q.Max)
	if parent == nil {
		return
	}
	above := func(guarantee Share) Share {
		if depth == 1 {
			return Share{All: &Term{Kind: Percent, Percent: 100}}
		}
		return guarantee
	}
	s.at("guarantee").guarantee(q.Guarantee, above(parent.Guarantee))
	for name, pool := range entries(s.at("pools"), q.Pools) {
		if name == DefaultPool {
			pool.fail("the queue's own guarantee and max are those of the default pool")
		}
		pool.pool(name)
		pool.at("guarantee").guarantee(q.Pools[name].Guarantee, above(parent.Pools[name].Guarantee))
		pool.at("max").max(q.Pools[name].Max)
	}
	if q.Weight != 0 {
		s.at("weight").between(q.Weight, MinFactor, MaxFactor)
	}
}

func (s setting) pool(name string) {
	s.check(checkName(name))
	if s.pools[name] = true; len(s.pools) > MaxPools {
		s.fail("the configuration names more than the limit of %d pools", MaxPools)
	}
}

// terms checks a share's terms, and passes each on. The name of a term for all resources is empty.
func (s setting) terms(share Share, check func(at setting, name string, term Term)) {
	if share.All != nil {
		if share.All.Kind == Absolute || len(share.Each) > 0 {
			s.fail("must be one percentage, or a term for each resource")
		}
		s.between(share.All.Percent, 0, 100)
		check(s, "", *share.All)
	}
	for name, at := range entries(s, share.Each) {
		term := share.Each[name]
		at.resource(name)
		at.between(term.Percent, 0, 100)
		at.between(float64(term.Value), 0, resource.MaxValue)
		check(at, name, term)
	}
}

func (s setting) guarantee(share, parent Share) {
	s.terms(share, func(at setting, name string, term Term) {
		_, named := parent.Term(name)
		if term.Kind != Absolute && (parent.IsZero() || name != "" && !named) {
			at.fail("%s is a percentage of the parent's guarantee, and the parent states none; "+
				"give the parent one, or write amounts such as {cpu: 8}", term.Format(name))
		}
	})
}

func (s setting) max(share Share) {
	s.terms(share, func(at setting, _ string, term Term) {
		if term.Kind == PercentOfRest {
			at.fail(`only a guarantee can be "of rest"`)
		}
	})
}

func (s setting) limits(q *Queue) {
	s.at("maxRunningApps").count(q.MaxRunningApps)
	s.at("maxWaitingApps").count(q.MaxWaitingApps)
	s.at("maxContainer").terms(q.MaxContainer, func(at setting, _ string, term Term) {
		if term.Kind != Absolute {
			at.fail("must be amounts, such as {memory: 16Gi}, not a percentage")
		}
	})
	if q.Pool != "" {
		s.at("pool").pool(q.Pool)
	}
	s.usualAndLongest("defaultLifetime", q.DefaultLifetime, "maxLifetime", q.MaxLifetime)
	s.usualAndLongest("defaultTimeLimit", q.DefaultTimeLimit, "maxTimeLimit", q.MaxTimeLimit)
	if q.MaxPriority != nil && q.DefaultPriority > *q.MaxPriority && q.DefaultPriority != 0 {
		s.at("defaultPriority").fail("is higher than maxPriority")
	}
	for user, weight := range entries(s.at("userWeights"), q.UserWeights) {
		weight.check(checkName(user))
		weight.between(q.UserWeights[user], MinFactor, MaxFactor)
	}
	s.at("submit").acl(q.Submit)
	s.at("admin").acl(q.Admin)
}

func (s setting) acl(acl *ACL) {
	if acl != nil {
		s.at("users").names(acl.Users)
		s.at("groups").names(acl.Groups)
	}
}

func (s setting) leafSettings(q *Queue) {
	// A queue made from a template with a template of its own may be a leaf or a parent.
	if isTemplate := q.Name == ""; q.IsParent() && !isTemplate {
		const reason = "applies only to leaves; set it on the queues or the template below"
		defaults := NewQueue("")
		s.refuse(reason,
			stated{"order", q.Order != defaults.Order},
			stated{"minUserPercent", q.MinUserPercent != defaults.MinUserPercent},
			stated{"userLimitFactor", q.UserLimitFactor != defaults.UserLimitFactor},
			stated{"maxMasterPercent", q.MaxMasterPercent != defaults.MaxMasterPercent},
			stated{"preemptionOrder", q.PreemptionOrder != defaults.PreemptionOrder},
			stated{"defaultPriority", q.DefaultPriority != defaults.DefaultPriority})
		// At the top level this key is the cluster's setting, so only the value can tell.
		if q.MaxRunningAppsPerUser != nil {
			s.at("maxRunningAppsPerUser").fail(reason)
		}
		return
	}
	s.at("order").oneOf(q.Order)
	s.at("minUserPercent").between(q.MinUserPercent, 0, 100)
	if factor := s.at("userLimitFactor"); q.UserLimitFactor > 0 {
		factor.between(q.UserLimitFactor, MinFactor, MaxFactor)
	} else if q.UserLimitFactor != 0 || factor.node.Exists() {
		factor.fail("must be above 0; leave it out for no cap")
	}
	s.at("maxMasterPercent").between(q.MaxMasterPercent, 0, 100)
	s.at("preemptionOrder").oneOf(q.PreemptionOrder)
	s.at("maxRunningAppsPerUser").count(q.MaxRunningAppsPerUser)
}

func (s setting) usualAndLongest(usualKey string, usual *time.Duration, longestKey string, longest *time.Duration) {
	s.at(usualKey).duration(usual)
	s.at(longestKey).duration(longest)
	if usual != nil && longest != nil && *longest > 0 && *usual > *longest {
		s.at(usualKey).fail("is longer than %s", longestKey)
	}
}
