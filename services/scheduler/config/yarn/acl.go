package yarn

import (
	"strings"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

// acls is the state of the switch that both schedulers' ACLs depend on.
type acls struct {
	enable *setting
	// enforced is also true when there is no yarn-site.xml to say: opening
	// queues that the file closes would be the worse mistake.
	enforced bool
	// restriction is the first ACL that is less than everybody.
	restriction *setting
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
	acl := &config.ACL{Users: splitList(users), Groups: splitList(groups)}
	if acl.AdmitsEverybody() {
		acl = &config.ACL{Users: []string{"*"}}
	} else if im.acls.restriction == nil {
		im.acls.restriction = s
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

// finishACLs applies root's defaults, and leaves out what they make needless.
func (im *importer) finishACLs() {
	root := &im.Config.Root
	switch {
	case im.acls.restriction == nil:
	case !im.acls.enforced:
		im.acls.restriction.trap("acls-not-enabled", "", "the ACLs are not enforced, so everybody may submit to every queue",
			"set yarn.acl.enable to true in yarn-site.xml")
	case im.acls.enable == nil:
		im.assume("yarn.acl.enable", "ACLs are enforced as written; YARN does so only if yarn-site.xml sets this to true")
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
