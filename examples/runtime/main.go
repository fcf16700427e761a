// Runtime is an agent with a runtime of its own. Its tasks are goroutines that
// search for a proof of work: a number whose hash with the payload starts with zeros.
//
//	go run ./examples/runtime &
//	echo hello > seed && heddle submit --name proof --resources cpu=1 --payload seed --wait
//	heddle explain proof
package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"log"
	"os"
	"os/signal"
	"sync"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/agent/runtime"
)

// prover implements runtime.Runtime. The agent does the rest: room, graces, time limits and reports.
type prover struct{ cancels sync.Map }

func (p *prover) Start(c *runtime.Container) {
	ctx, cancel := context.WithCancel(context.Background())
	p.cancels.Store(c, cancel)
	go func() {
		defer p.cancels.Delete(c)
		c.Exit(search(ctx, c.Program.GetPayload(), c.Task))
	}()
}

// Warn lets the search use its grace, so a reprieve finds it unharmed.
func (p *prover) Warn(*runtime.Container) (revocable bool) { return true }

func (p *prover) Kill(c *runtime.Container) {
	if cancel, running := p.cancels.Load(c); running {
		cancel.(context.CancelFunc)()
	}
}

func search(ctx context.Context, seed []byte, task int32) runtime.Exit {
	if len(seed) == 0 {
		return runtime.Exit{Outcome: runtime.Failed, Code: new(int32(2)), Message: "has no payload"}
	}
	for n := 0; ctx.Err() == nil; n++ {
		if hash := sha256.Sum256(fmt.Appendf(nil, "%s %d %d", seed, task, n)); hash[0]|hash[1] == 0 {
			return runtime.Exit{Outcome: runtime.Finished, Code: new(int32(0)), Message: fmt.Sprint("found ", n)}
		}
	}
	return runtime.Exit{Outcome: runtime.Killed}
}

func run(ctx context.Context) error {
	resources, err := agent.ParseResources("cpu=2")
	if err != nil {
		return err
	}
	nodes := []agent.Node{{Name: "prover", Resources: resources}}
	return agent.Run(ctx, agent.Options{Nodes: nodes, Runtime: &prover{}, Users: []string{runtime.AnyUser}})
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx)
	if stop(); err != nil {
		log.Fatal(err)
	}
}
