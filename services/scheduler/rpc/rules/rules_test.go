package rules_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rules"
)

func TestRules(t *testing.T) {
	submit, list, config := &heddlev1.SubmitApplicationRequest{}, &heddlev1.ListNodesRequest{}, &heddlev1.ApplyConfigRequest{}
	for _, c := range []struct {
		kind       proto.Message
		text, want string
	}{
		{submit, `application {name: "<b>zoë & co</b>" priority {value: -5} requests {count: 10000000 fake {failure_rate: 1}}}`, ""},
		{submit, `application {name: "` + strings.Repeat("x", 253) + `"}`, ""},
		{submit, `application {name: "` + strings.Repeat("x", 254) + `"}`, "application.name: has 254 bytes; the limit is 253"},
		{submit, `application {name: "  "}`, "application.name: has nothing but spaces"},
		{submit, `application {user: "\u00a0"}`, "application.user: has nothing but spaces"},
		{submit, `application {name: "two words" groups: ""}`, ""},
		{submit, ``, "application: is required"},
		{submit, `application {user: "a\033[2J"}`, "application.user: has a control character"},
		{submit, `application {groups: ["a", "b\n"]}`, "application.groups[1]: has a control character"},
		{submit, `application {` + strings.Repeat("requests {} ", 1001) + `}`, "application.requests: has 1001 entries; the limit is 1000"},
		{submit, `application {requests {} requests {count: -1}}`, "application.requests[1].count: must be at least 0"},
		{submit, `application {requests {count: 10000001}}`, "application.requests[0].count: must be at most 10000000"},
		{submit, `application {max_retries {value: -1}}`, "application.max_retries: must be at least 0"},
		{submit, `application {master {fake {failure_rate: 1.5}}}`, "application.master.fake.failure_rate: must be at most 1"},
		{submit, `application {master {fake {failure_rate: nan}}}`, "application.master.fake.failure_rate: must be at least 0"},
		{submit, `application {lifetime {seconds: -1}}`, "application.lifetime: must be from zero to ten years"},
		{submit, `application {lifetime {seconds: 315576000000}}`, "application.lifetime: must be from zero to ten years"},
		{submit, `application {lifetime {seconds: 1 nanos: -1}}`, "application.lifetime: must be from zero to ten years"},
		{submit, `application {master {node_selector {key: "zone" value {}}}}`, `application.master.node_selector["zone"].values: is required`},
		{list, `labels {key: "a\t" value: "b"}`, "labels: a key has a control character"},
		{list, `states: [1, 9]`, "states[1]: 9 is not a value of NodeState"},
		{config, `yaml: "queues:\n  - name: a\n"`, ""},
	} {
		message := c.kind.ProtoReflect().New().Interface()
		require.NoError(t, prototext.Unmarshal([]byte(c.text), message))
		if err := rules.Check(message); c.want == "" {
			require.NoError(t, err)
		} else {
			require.EqualError(t, err, c.want)
		}
	}
}
