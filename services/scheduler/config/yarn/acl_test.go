package yarn

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/services/scheduler/config"
)

func TestFairACLsHoldWhateverTheSwitchSays(t *testing.T) {
	text := allocations(`<queue name="root"><aclSubmitApps> </aclSubmitApps><aclAdministerApps>ops</aclAdministerApps>
		<queue name="a"><aclSubmitApps>owner</aclSubmitApps></queue></queue>`)
	for _, site := range []map[string]string{nil, withSite(""), withSite("yarn.acl.enable=false"), withSite("yarn.acl.enable=true")} {
		got := mustLoad(t, text, site)
		assert.Equal(t, &config.ACL{}, got.Config.Root.Submit, site)
		assert.Equal(t, []string{"ops"}, got.Config.Root.Admin.Users, site)
		assert.Equal(t, []string{"owner"}, got.queue("root.a").Submit.Users, site)
		assert.Empty(t, got.Traps, site)
	}
}

func TestAStarIsEverybodyOnlyAsAWholeList(t *testing.T) {
	everybody := config.ACL{Users: []string{"*"}}
	for text, want := range map[string]config.ACL{
		"*": everybody, " *": everybody, "owner *": everybody, "* ops": everybody, "\n  *\n": everybody,
		"owner,*":     {Users: []string{"owner"}},
		"*,":          {},
		"owner ops,*": {Users: []string{"owner"}, Groups: []string{"ops"}},
		"owner\n*":    {Users: []string{"owner"}},
		"a\nb g\nh":   {Users: []string{"a", "b"}, Groups: []string{"g", "h"}},
	} {
		fair := allocations(`<queue name="root"><aclAdministerApps>` + text + `</aclAdministerApps></queue>`)
		capacity := hadoopXML(oneQueue + "<property><name>" + capacityPrefix + "root.acl_administer_queue</name><value>" + text + "</value></property>")
		for _, file := range []string{fair, capacity} {
			assert.Equal(t, &want, mustLoad(t, file, nil).Config.Root.Admin, file)
		}
	}
}
