package live

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/internal/child"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// AgentsCommand is the argument for which the program must call HostAgents.
const AgentsCommand = "host-agents"

// Tally sums the figures of all the agents.
type Tally struct {
	Running, Started, Exited int
	// LastStart is when an agent last started a container.
	LastStart time.Time
}

// assignment is the first message to the agents' process.
type assignment struct {
	Scheduler string
	// Agents has each one's nodes.
	Agents [][]agent.Node
	// NoOp is the answer: the address of a gRPC server in that process which does nothing.
	NoOp string
}

// HostAgents runs real agents, each with a connection of its own, until in closes.
// After an assignment it reads numbers, and answers each with a Tally as soon as
// that many containers have started.
func HostAgents(in io.Reader, out io.Writer) error {
	decoder, encoder := json.NewDecoder(in), json.NewEncoder(out)
	var assigned assignment
	if err := decoder.Decode(&assigned); err != nil {
		return err
	}
	noOp, err := ServeNoOp(nil)
	if err != nil {
		return err
	}
	defer noOp.Stop()
	if err := encoder.Encode(assignment{NoOp: noOp.Address}); err != nil {
		return err
	}

	book := &book{out: encoder, awaited: -1}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	ended := make(chan error)
	for _, nodes := range assigned.Agents {
		options := agent.Options{Schedulers: []string{assigned.Scheduler}, Nodes: nodes, Log: log, Observe: book.observer()}
		go func() { ended <- agent.Run(context.Background(), options) }()
	}
	go func() {
		for started := 0; decoder.Decode(&started) == nil; {
			book.update(func() { book.awaited = started })
		}
		ended <- nil
	}()
	return <-ended
}

// book keeps the tally, and writes it when the starts that are awaited have happened.
type book struct {
	mu      sync.Mutex
	tally   Tally
	awaited int
	out     *json.Encoder
}

func (b *book) observer() func(agent.Stats) {
	var last agent.Stats
	return func(stats agent.Stats) {
		b.update(func() {
			b.tally.Running += stats.Running - last.Running
			b.tally.Exited += stats.Exited - last.Exited
			if stats.Started > last.Started {
				b.tally.Started += stats.Started - last.Started
				b.tally.LastStart = time.Now()
			}
			last = stats
		})
	}
}

func (b *book) update(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if change(); b.awaited >= 0 && b.tally.Started >= b.awaited {
		b.awaited = -1
		_ = b.out.Encode(b.tally) // if the parent has gone, the input closes too
	}
}

// agents is the parent's end of HostAgents.
type agents struct {
	cmd     *exec.Cmd
	encoder *json.Encoder
	decoder *json.Decoder
	noOp    string
}

func startAgents(ctx context.Context, scheduler string, nodes []model.NodeSpec, count int) (*agents, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, AgentsCommand)
	cmd.Env, cmd.Stderr = child.Environment(), os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	a := &agents{cmd: cmd, encoder: json.NewEncoder(in), decoder: json.NewDecoder(out)}
	assigned := assignment{Scheduler: scheduler, Agents: make([][]agent.Node, min(count, len(nodes)))}
	for i, node := range nodes {
		own := &assigned.Agents[i%len(assigned.Agents)]
		*own = append(*own, agent.Node{Name: node.Name, Resources: node.Resources, Labels: node.Labels, Pool: node.Pool})
	}
	var answer assignment
	if err := a.call(assigned, &answer); err != nil {
		a.stop()
		return nil, err
	}
	a.noOp = answer.NoOp
	return a, nil
}

func (a *agents) call(request, reply any) error {
	err := a.encoder.Encode(request)
	if err == nil {
		err = a.decoder.Decode(reply)
	}
	if err != nil {
		return fmt.Errorf("the agents' process has ended: %w", err)
	}
	return nil
}

func (a *agents) stop() {
	_ = a.cmd.Process.Kill() // fails only if it has ended
	_ = a.cmd.Wait()         // says that it was killed
}
