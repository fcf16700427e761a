package lint

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/suggest"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/config/placement"
)

// checkACLs finds ACLs at or below a queue that grants the right to everybody.
// Whoever may administer a queue may also submit to it.
func (c *checker) checkACLs(queues []*Queue) {
	type open struct{ submit, admin *Queue }
	closeSubmit := c.say(wording{"submit: {}", "acl_submit_applications to a single space", "aclSubmitApps to a single space"})
	closeAdmin := c.say(wording{"admin: {}", "acl_administer_queue to a single space", "aclAdministerApps to a single space"})
	above := map[*Queue]open{}
	for _, q := range queues {
		o, submit, admin := above[q.parent], q.settings.Submit, q.settings.Admin
		if o.submit == nil && (submit.AdmitsEverybody() || q.parent == nil && submit == nil) {
			o.submit = q
		}
		if o.admin == nil && admin.AdmitsEverybody() {
			o.admin = q
		}
		above[q] = o
		switch {
		case submit == nil || submit.AdmitsEverybody():
		case o.submit != nil:
			c.report("acl-void", q.Path, "submit", "on "+o.submit.Path+", set "+closeSubmit,
				"everybody may submit to it, because %s is open to everybody and rights pass down", o.submit.Path)
		case o.admin != nil:
			c.report("acl-void", q.Path, "submit", "on "+o.admin.Path+", set "+closeAdmin,
				"everybody may submit to it, because everybody may administer %s", o.admin.Path)
		}
		if admin != nil && !admin.AdmitsEverybody() && o.admin != nil {
			c.report("acl-void", q.Path, "admin", "on "+o.admin.Path+", set "+closeAdmin,
				"everybody may kill its applications, because everybody may administer %s and rights pass down", o.admin.Path)
		}
	}
}

// checkRules finds placement rules that name a queue in which nothing can be placed.
func (c *checker) checkRules(queues []*Queue) {
	const maxHints = 100
	t := tree{byPath: map[string]*Queue{}, byName: map[string][]string{}}
	var names []string
	for _, q := range queues {
		if t.byPath[q.Path] = q; !q.isTemplate() {
			t.byName[q.settings.Name] = append(t.byName[q.settings.Name], q.Path)
			names = append(names, q.Path, q.settings.Name)
		}
	}
	for i, rule := range c.Config.Placement {
		if rule.Queue == "" || strings.Contains(rule.Queue, "$") {
			continue
		}
		_, err := placement.Choose(nil, placement.Request{Queue: rule.Queue}, t)
		if err == nil {
			continue
		}
		fix := "name a leaf queue"
		if errors.Is(err, placement.ErrNoQueue) && i < maxHints {
			fix += suggest.Hint(rule.Queue, names)
		}
		c.report("rule-cannot-place", "", "placement."+strconv.Itoa(i), fix, "the placement rule for %s never places an application there (%v)", rule.Queue, err)
	}
}

// tree is the configured queues, before any is created.
type tree struct {
	byPath map[string]*Queue
	byName map[string][]string
}

func (t tree) Named(name string) []string { return t.byName[name] }

func (t tree) Kind(path string) placement.Kind {
	var q *Queue
	prefix := ""
	for name := range strings.SplitSeq(path, ".") {
		if q = cmp.Or(t.byPath[prefix+name], t.byPath[prefix+config.TemplateName]); q == nil {
			return placement.Missing
		}
		prefix = q.Path + "."
	}
	switch {
	case q.isTemplate():
		return placement.Creatable
	case q.settings.IsParent():
		return placement.Parent
	}
	return placement.Leaf
}
