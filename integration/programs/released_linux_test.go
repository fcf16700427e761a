package programs

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/credentials"
)

// released has the protos of the first release, as protoc compiled them. That file is never written again.
func released(t *testing.T) *protoregistry.Files {
	var set descriptorpb.FileDescriptorSet
	require.NoError(t, proto.Unmarshal(must(os.ReadFile("testdata/first-release.binpb")), &set))
	for _, name := range []string{"descriptor", "duration", "timestamp", "wrappers"} {
		set.File = append(set.File, protodesc.ToFileDescriptorProto(must(protoregistry.GlobalFiles.FindFileByPath("google/protobuf/"+name+".proto"))))
	}
	return must(protodesc.NewFiles(&set))
}

// oldCall is a call by somebody who knows only those protos. It speaks in their text format.
type oldCall struct {
	grpc.ClientStream
	t      *testing.T
	method protoreflect.MethodDescriptor
}

func (s *site) oldCall(t *testing.T, user, service, method string) oldCall {
	conn := must(grpc.NewClient(s.Addr, must(credentials.DialOptions(credentials.ClientPath(s.secrets, user)))...))
	ctx, cancel := context.WithTimeout(t.Context(), harness.Patience)
	t.Cleanup(func() { cancel(); assert.NoError(t, conn.Close()) })
	descriptor := must(released(t).FindDescriptorByName(protoreflect.FullName("heddle.v1." + service + "." + method)))
	stream := must(conn.NewStream(ctx, &grpc.StreamDesc{ServerStreams: true, ClientStreams: true}, "/heddle.v1."+service+"/"+method))
	return oldCall{stream, t, descriptor.(protoreflect.MethodDescriptor)}
}

func (c oldCall) say(format string, args ...any) {
	message := dynamicpb.NewMessage(c.method.Input())
	require.NoError(c.t, prototext.Unmarshal(fmt.Appendf(nil, format, args...), message))
	require.NoError(c.t, c.SendMsg(message))
}

// await returns the first message that matches, as the pattern's groups.
func (c oldCall) await(pattern string) []string {
	for {
		message := dynamicpb.NewMessage(c.method.Output())
		require.NoError(c.t, c.RecvMsg(message))
		if groups := regexp.MustCompile(pattern).FindStringSubmatch(string(must(prototext.Marshal(message)))); groups != nil {
			return groups
		}
	}
}

func TestAnAgentAndAClientOfTheFirstReleaseKeepWorking(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	s.must(ann, "submit --name program --resources cpu=1", "true")
	submit := s.oldCall(t, ann, "SchedulerService", "SubmitApplication")
	submit.say(`application {name: "old" requests {count: 1 resources {key: "cpu" value: "1"} fake {duration {seconds: 9}}}}`)
	require.NoError(t, submit.CloseSend())
	submit.await(`name:\s*"old"`)

	agent := s.oldCall(t, "agent", "AgentService", "Connect")
	agent.say(`hello {instance: "i"}`)
	agent.await(`welcome`)
	agent.say(`inventory {nodes {name: "n" resources {key: "cpu" value: 1000}} end: true}`)
	launch := agent.await(`application:\s*(\d+).*ids:\s*(\d+).*payload:\s*(".*")\s+application_name:\s*"(\w+)"`)
	require.Equal(t, []string{`"\n\x02\x08\t"`, "old"}, launch[3:], "it gets the fake container as it always did, and never the program")
	agent.say(`report {exits {containers {origin {application: %s request: "tasks"} ids: %s nodes: 0 tasks: 0} outcome: OUTCOME_FINISHED}}`, launch[1], launch[2])
	agent.await(`acknowledged:\s*` + launch[2])

	watch := s.oldCall(t, ann, "SchedulerService", "WatchApplication")
	watch.say(`name: "old"`)
	require.NoError(t, watch.CloseSend())
	watch.await(`APPLICATION_STATE_FINISHED`)
	assert.Regexp(t, `program .* waiting`, s.must(ann, "apps"))
}
