package yarn

import (
	"cmp"
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

const aclSwitchKey = "yarn.acl.enable"

// acls is what a conversion knows of its ACLs as a whole.
type acls struct {
	enable *setting
	// enforced is also true when there is no yarn-site.xml to say: opening
	// queues that the file closes would be the worse mistake.
	enforced bool
	// restriction is the first ACL that is less than everybody.
	restriction *setting
}

// applyACLSwitch decides whether ACLs count. The Fair Scheduler checks each submission whatever the switch says.
func (im *importer) applyACLSwitch() {
	a := &im.acls
	a.enable = im.props.get(aclSwitchKey)
	on := a.enable.boolean(!im.hasSite())
	if a.enforced = on || im.Scheduler == Fair; a.enforced && !on {
		a.enable.note(Approximated, "the Fair Scheduler checks submissions against the ACLs all the same; Heddle checks kills too")
	}
}

// applyACLs sets a queue's rights. Either setting may be nil.
func (im *importer) applyACLs(q *config.Queue, path string, submit, admin *setting) {
	q.Submit = im.acl(im.from(path, "submit", submit))
	q.Admin = im.acl(im.from(path, "admin", admin))
}

// acl reads "user1,user2 group1,group2", in which the first space divides users from groups.
func (im *importer) acl(s *setting) *config.ACL {
	if s == nil {
		return nil
	}
	users, groups, _ := strings.Cut(s.text, " ")
	acl := &config.ACL{Users: []string{"*"}}
	if strings.TrimSpace(users) != "*" && strings.TrimSpace(groups) != "*" {
		acl = &config.ACL{Users: s.names(users), Groups: s.names(groups)}
		im.acls.restriction = cmp.Or(im.acls.restriction, s)
	}
	if s.text == "" {
		s.note(RefusedByYARN, "an ACL cannot be empty; here it admits nobody, as a single space does")
	}
	if !im.acls.enforced {
		s.note(NoEffectInYARN, "ACLs are not enforced unless yarn.acl.enable is true")
		return nil
	}
	if len(acl.Groups) > 0 && (strings.HasSuffix(users, ",") || strings.ContainsAny(users, "\r\n")) {
		s.note(Approximated, "the first space ends the users, so YARN and Heddle both read %.200q as groups; was that meant?", strings.Join(acl.Groups, ","))
	}
	return acl
}

// names reads one half of an ACL. In Heddle's lists * is everybody; in YARN's it is a name like any other.
func (s *setting) names(list string) []string {
	var names []string
	for _, name := range splitList(list) {
		if name == "*" {
			s.note(NoEffectInYARN, "* is everybody only as the whole list of users or of groups; within a list it admits nobody")
		} else {
			names = append(names, name)
		}
	}
	return names
}

// finishACLs applies root's defaults, and leaves out what they make needless.
func (im *importer) finishACLs() {
	root := &im.Config.Root
	switch {
	case im.acls.restriction == nil:
	case !im.acls.enforced:
		im.acls.restriction.trap("acls-not-enabled", "", "the ACLs are not enforced, so everybody may submit to every queue",
			"set yarn.acl.enable to true in yarn-site.xml")
	case im.acls.enable == nil && im.Scheduler == Capacity:
		im.assume(aclSwitchKey, "ACLs are enforced as written; YARN does so only if yarn-site.xml sets this to true")
	}
	if im.acls.restriction != nil && im.acls.enforced && root.Admin == nil {
		im.acls.restriction.trap("acl-void", config.RootName,
			"its administer ACL is not set, so in YARN everybody may administer, and submit to, every queue; Heddle grants no such right unless it is written",
			"set root's administer ACL to a single space, or to its administrators")
	}
	if root.Submit.AdmitsEverybody() {
		root.Submit = nil
	}
	for path, q := range im.Config.Walk() {
		if path != config.RootName {
			q.Submit = needed(q.Submit, root.Submit == nil)
			q.Admin = needed(q.Admin, root.Admin.AdmitsEverybody())
		}
	}
}

func needed(acl *config.ACL, rootIsOpen bool) *config.ACL {
	if rootIsOpen && acl.AdmitsEverybody() {
		return nil
	}
	return acl
}
