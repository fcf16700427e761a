package agent

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/wrapperspb"

	"github.com/heddle-sched/heddle/agent/runtime"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// messageBytes is where a message is cut: far below the scheduler's limit, and
	// little enough that applying it holds up nothing else.
	messageBytes = 256 << 10
	// containerBytes is the most that one container adds to the columns of a message.
	containerBytes = 32
	deviceBytes    = 5
)

var outcomes = [...]heddlev1.Outcome{
	runtime.Finished:  heddlev1.Outcome_OUTCOME_FINISHED,
	runtime.Failed:    heddlev1.Outcome_OUTCOME_FAILED,
	runtime.Preempted: heddlev1.Outcome_OUTCOME_PREEMPTED,
	runtime.Killed:    heddlev1.Outcome_OUTCOME_KILLED,
	runtime.Refused:   heddlev1.Outcome_OUTCOME_REFUSED,
	runtime.TimedOut:  heddlev1.Outcome_OUTCOME_TIMED_OUT,
}

// kind is what the containers in one set of columns share.
type kind struct {
	app     uint64
	request string
	outcome runtime.Outcome
	code    int32
	hasCode bool
	message string
	// size is set only in an inventory. Those of one request differ if it has been rounded up to whole devices.
	size string
}

func kindOf(c *runtime.Container) kind {
	k := kind{app: c.App, request: c.Request, outcome: c.Result.Outcome, message: c.Result.Message}
	if c.Result.Code != nil {
		k.code, k.hasCode = *c.Result.Code, true
	}
	return k
}

// packer lays containers out in the columns of one message, and tracks its size.
type packer struct {
	numbers map[string]uint32
	exits   map[kind]*heddlev1.Exits
	bytes   int
}

func (p *packer) full() bool { return p.bytes >= messageBytes }

func (p *packer) reset() {
	p.bytes = 0
	clear(p.exits)
}

func (p *packer) pack(columns *heddlev1.Containers, c *runtime.Container) {
	columns.Ids = append(columns.Ids, c.ID)
	columns.Nodes = append(columns.Nodes, p.numbers[c.Node()])
	columns.Tasks = append(columns.Tasks, c.Task)
	p.bytes += containerBytes
}

// packExit adds an exit to the message's list of them.
func (p *packer) packExit(list []*heddlev1.Exits, c *runtime.Container, k kind) []*heddlev1.Exits {
	group := p.exits[k]
	if group == nil {
		origin := &heddlev1.Origin{Application: c.App, Request: c.Request}
		if k.size != "" {
			origin.Resources = c.Resources.Values()
		}
		group = &heddlev1.Exits{Containers: &heddlev1.Containers{Origin: origin}, Outcome: outcomes[c.Result.Outcome], Message: sendable(c.Result.Message)}
		if c.Result.Code != nil {
			group.Code = wrapperspb.Int32(*c.Result.Code)
		}
		if p.exits == nil {
			p.exits = map[kind]*heddlev1.Exits{}
		}
		p.exits[k] = group
		p.bytes += proto.Size(group)
		list = append(list, group)
	}
	p.pack(group.Containers, c)
	return list
}

// report gathers events into as many messages as they need.
type report struct {
	packer
	messages []*heddlev1.Report
}

func (a *agent) newReport() *report { return &report{packer: packer{numbers: a.numbers}} }

func (r *report) add(events []runtime.Event) {
	for _, e := range events {
		if len(r.messages) == 0 || r.full() {
			r.reset()
			r.messages = append(r.messages, &heddlev1.Report{})
		}
		message := r.messages[len(r.messages)-1]
		if e.Exit {
			message.Exits = r.packExit(message.Exits, e.Container, kindOf(e.Container))
		} else {
			message.Started = append(message.Started, e.ID)
			r.bytes += containerBytes
		}
	}
}
