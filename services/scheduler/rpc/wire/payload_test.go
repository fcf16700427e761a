package wire_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
)

func specOf(t *testing.T, request string) *heddlev1.ApplicationSpec {
	spec := &heddlev1.ApplicationSpec{}
	require.NoError(t, prototext.Unmarshal([]byte("requests {"+request+"}"), spec))
	return spec
}

func TestAProgramIsConfinedAndReadsBackAsItWasSent(t *testing.T) {
	const fake = `fake {duration {seconds: 5}}`
	sent := specOf(t, `command: ["a b", ""] env {key: "K" value: "v\n"} payload: "\xff" inputs: "/in" workdir: "/w" `+fake)
	spec, err := wire.ParseSpec(sent)
	require.NoError(t, err)
	request := &spec.Requests[0]
	assert.False(t, wire.Program(request.Payload).GetUserVerified())

	wire.Confine(request, "ann", true)
	assert.Equal(t, map[string][]string{model.ProgramsLabel: {"*", "ann"}}, request.Selector)
	program := wire.Program(request.Payload)
	assert.Equal(t, []any{[]string{"a b", ""}, []byte{0xff}, true}, []any{program.Command, program.Payload, program.UserVerified})
	simulated, err := wire.Fake(request.Payload)
	require.NoError(t, err)
	assert.EqualValues(t, 5, simulated.GetDuration().GetSeconds())

	shown := wire.Spec(&spec)
	assert.True(t, proto.Equal(sent, shown), "%v", shown)
	wire.HidePrograms(shown)
	assert.True(t, proto.Equal(specOf(t, fake), shown), "%v", shown)
}

func TestFakeWorkIsNeverAProgram(t *testing.T) {
	program, err := proto.Marshal(specOf(t, `command: "true"`).Requests[0])
	require.NoError(t, err)
	sent := specOf(t, `fake {}`)
	sent.Requests[0].Fake.ProtoReflect().SetUnknown(program)
	spec, err := wire.ParseSpec(sent)
	require.NoError(t, err)
	wire.Confine(&spec.Requests[0], "ann", true)
	assert.False(t, wire.IsProgram(spec.Requests[0].Payload) || spec.Requests[0].RunsProgram())
}

func TestProgramsThatCannotStartAreRefused(t *testing.T) {
	for request, want := range map[string]string{
		`command: ""`:                                   "command[0]",
		`command: ["a", "b\0"]`:                         "command[1]",
		`command: "a" env {key: "A=B"}`:                 `env["A=B"]`,
		`env {key: "A"}`:                                "command: is required",
		`command: "a" inputs: "data"`:                   "inputs[0]",
		`command: "a" inputs: ["/a/x", "/b/x/"]`:        "inputs[1]",
		`command: "a" inputs: "/a/.."`:                  "inputs[0]",
		`command: "a" workdir: "here"`:                  "workdir",
		`payload: "` + strings.Repeat("x", 1<<16) + `"`: "passes the limit of 65536 bytes",
		`node_selector {key: "` + model.ProgramsLabel + `" value {values: "bob"}}`: "only the scheduler",
	} {
		_, err := wire.ParseSpec(specOf(t, request))
		assert.ErrorContains(t, err, want)
	}
}
