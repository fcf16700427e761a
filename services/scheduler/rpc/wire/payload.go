package wire

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The core keeps what a request's containers do as one opaque payload. For fake work that is a
// serialized FakeContainer. For a program it is one of these bytes, with which no protobuf
// message can start, and then a serialized Request of the fields that the agent needs.
const (
	claimedUser byte = iota
	verifiedUser
)

// maxFakeBytes leaves room for fields that a newer client set, for a newer agent to read.
const maxFakeBytes = 1024

// IsProgram reports whether a payload is more than fake work.
func IsProgram(payload []byte) bool { return len(payload) > 0 && payload[0] <= verifiedUser }

func parsePayload(m *heddlev1.Request) ([]byte, error) {
	if proto.Size(m.GetFake()) > maxFakeBytes {
		return nil, fmt.Errorf("fake: has more than %d bytes", maxFakeBytes)
	}
	if len(m.GetCommand())+len(m.GetPayload()) == 0 {
		if len(m.GetEnv())+len(m.GetInputs())+len(m.GetWorkdir()) > 0 {
			return nil, errors.New("command: is required with env, inputs or workdir")
		}
		return proto.Marshal(m.GetFake())
	}
	if err := checkProgram(m); err != nil {
		return nil, err
	}
	work := &heddlev1.Request{}
	copyWork(work, m)
	if proto.Size(work) > heddlev1.MaxProgramBytes {
		return nil, fmt.Errorf("command: with env, inputs and payload it passes the limit of %d bytes", heddlev1.MaxProgramBytes)
	}
	// Allocate compares payloads.
	return proto.MarshalOptions{Deterministic: true}.MarshalAppend([]byte{claimedUser}, work)
}

func copyWork(to, from *heddlev1.Request) {
	to.Command, to.Env, to.Payload = from.GetCommand(), from.GetEnv(), from.GetPayload()
	to.Inputs, to.Workdir, to.Fake = from.GetInputs(), from.GetWorkdir(), from.GetFake()
}

// checkProgram refuses what no operating system could start.
func checkProgram(m *heddlev1.Request) error {
	for i, arg := range m.GetCommand() {
		if strings.ContainsRune(arg, 0) || i == 0 && arg == "" {
			return fmt.Errorf("command[%d]: a program needs a name, and no argument may hold a NUL", i)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.GetEnv())) {
		if name == "" || strings.ContainsAny(name, "=\x00") || strings.ContainsRune(m.GetEnv()[name], 0) {
			return fmt.Errorf("env[%q]: a variable needs a name without '=', and may hold no NUL", name)
		}
	}
	named := map[string]bool{}
	for i, input := range m.GetInputs() {
		name := path.Base(path.Clean(input))
		if !path.IsAbs(input) || name == "/" || named[name] {
			return fmt.Errorf("inputs[%d]: must be an absolute path, and end in a name that no other input has", i)
		}
		named[name] = true
	}
	if m.GetWorkdir() != "" && !path.IsAbs(m.GetWorkdir()) {
		return errors.New("workdir: must be an absolute path")
	}
	return nil
}

// Confine keeps a program to the nodes that run programs for its user, and notes whether
// credentials vouch for that user. It leaves fake work as it is.
func Confine(r *model.Request, user string, verified bool) {
	if !IsProgram(r.Payload) {
		return
	}
	if verified {
		r.Payload[0] = verifiedUser
	}
	if r.Selector == nil {
		r.Selector = map[string][]string{}
	}
	r.Selector[model.ProgramsLabel] = []string{model.AnyUser, user}
}

// work returns a request that has only what the payload says.
func work(payload []byte) (m *heddlev1.Request, err error) {
	if m = new(heddlev1.Request); IsProgram(payload) {
		return m, proto.Unmarshal(payload[1:], m)
	}
	m.Fake, err = onlyFake(payload)
	return m, err
}

// onlyFake reads a payload that is no program.
func onlyFake(payload []byte) (fake *heddlev1.FakeContainer, err error) {
	if len(payload) > 0 {
		fake = new(heddlev1.FakeContainer)
		err = proto.Unmarshal(payload, fake)
	}
	return fake, err
}

// Fake reads how a request's containers behave when they are simulated. It may be nil.
func Fake(payload []byte) (*heddlev1.FakeContainer, error) {
	if !IsProgram(payload) {
		return onlyFake(payload)
	}
	m, err := work(payload)
	return m.GetFake(), err
}

// Program converts a payload that IsProgram. One that cannot be read has no command, and so fails.
func Program(payload []byte) *heddlev1.Program {
	m, err := work(payload)
	if err != nil {
		return &heddlev1.Program{}
	}
	return &heddlev1.Program{
		Command: m.GetCommand(), Env: m.GetEnv(), Payload: m.GetPayload(), Inputs: m.GetInputs(), Workdir: m.GetWorkdir(),
		UserVerified: payload[0] == verifiedUser,
	}
}

// HidePrograms takes out of a spec what only the application's user may read.
func HidePrograms(spec *heddlev1.ApplicationSpec) {
	for _, r := range append([]*heddlev1.Request{spec.GetMaster()}, spec.GetRequests()...) {
		if r != nil {
			copyWork(r, &heddlev1.Request{Fake: r.GetFake()})
		}
	}
}
