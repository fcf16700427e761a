// Package agent hosts nodes for a scheduler. It keeps one stream to the leader, carries
// out its orders on fake containers or through a Runtime, and reports what they do.
// Containers keep running while there is no leader; each new stream starts with a
// whole inventory. The protocol is described in proto/heddle/v1/agent.proto.
package agent

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/agent/runtime"
	"github.com/heddle-sched/heddle/internal/leader"
)

// repeatLogAfter is how long a fault that lasts stays out of the log.
const repeatLogAfter = time.Minute

type agent struct {
	Options
	group *leader.Group

	// logs is nil unless the runtime keeps any.
	logs runtime.Logs

	// mu guards host and its containers, and is never held while sending.
	mu sync.Mutex
	// host's time counts from born, on the monotonic clock.
	host *runtime.Host
	born time.Time
	now  time.Duration
	// numbers has each node's place in Nodes, which stands for it on the stream.
	numbers          map[string]uint32
	stats, published Stats

	instance string
	attempt  uint64
	// cluster and epoch are those of the latest leader that was obeyed.
	cluster string
	epoch   uint64
	// everJoined is set once a scheduler has accepted the nodes.
	everJoined bool
	logged     map[string]time.Time
}

// Run hosts the nodes until the context ends, takes them out of the cluster and
// returns nil. It fails if the options are wrong, which matches ErrOptions, or if
// the scheduler refuses the agent for good before it has ever joined. Any later
// fault is logged and outlasted, since to exit would lose the containers.
func Run(ctx context.Context, o Options) error {
	a, err := newAgent(o)
	if err != nil {
		return optionsError{err}
	}
	if a.Runtime != nil {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		go a.enforce(ctx)
	}
	defer a.dropPrograms()
	return errors.Join(a.run(ctx), a.group.Close())
}

func newAgent(o Options) (*agent, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	group, err := leader.Dial(leader.Options{Addresses: o.Schedulers, Credentials: o.Credentials})
	if err != nil {
		return nil, err
	}
	o.Log = cmp.Or(o.Log, slog.Default())
	a := &agent{
		Options: o, group: group, host: runtime.NewHost(runtimes{o.Runtime}), born: time.Now(), instance: rand.Text(),
		numbers: make(map[string]uint32, len(o.Nodes)), logged: map[string]time.Time{},
	}
	a.logs, _ = o.Runtime.(runtime.Logs)
	for i, n := range o.Nodes {
		a.numbers[n.Name] = uint32(i)
		a.host.AddNode(n.Name, n.Resources)
	}
	return a, nil
}

func (a *agent) run(ctx context.Context) error {
	pacer := a.group.Pacer()
	for {
		var address string
		// The stream outlives the context, to say goodbye.
		err := a.group.Try(context.WithoutCancel(ctx), func(streamCtx context.Context, conn *grpc.ClientConn, to string) error {
			address = to
			return a.connect(streamCtx, conn, to, ctx.Done())
		})
		if a.stats.Joined {
			a.stats.Joined = false
			a.publish()
			pacer = a.group.Pacer()
		}
		if ctx.Err() != nil {
			return nil
		}
		if needsOperator(err) && !a.everJoined {
			refused := fmt.Errorf("the scheduler at %s refused this agent: %s", address, status.Convert(err).Message())
			if status.Code(err) == codes.InvalidArgument {
				return optionsError{refused}
			}
			return refused
		}
		a.mu.Lock()
		a.advance()
		a.mu.Unlock()
		a.logFault(address, err)
		if !pacer.Wait(ctx, err) {
			return nil
		}
	}
}

func needsOperator(err error) bool {
	switch status.Code(err) {
	case codes.InvalidArgument, codes.Unauthenticated, codes.PermissionDenied, codes.Unimplemented:
		return true
	default:
		return false
	}
}

// logFault logs each kind of fault at each address when it starts, and now and then while it lasts.
func (a *agent) logFault(address string, err error) {
	level := slog.LevelWarn
	if needsOperator(err) || status.Code(err) == codes.AlreadyExists || errors.As(err, new(refusal)) {
		level = slog.LevelError
	}
	kind := fmt.Sprint(address, status.Code(err), level)
	if time.Since(a.logged[kind]) < repeatLogAfter {
		return
	}
	a.logged[kind] = time.Now()
	a.Log.Log(context.Background(), level, "not connected; trying again",
		"scheduler", address, "running", a.stats.Running, "cause", status.Convert(err).Message())
}

// advance brings the host to the present, and returns what has happened. It needs mu.
func (a *agent) advance() []runtime.Event {
	a.now = time.Since(a.born)
	events := a.host.Advance(a.now)
	debug := a.Log.Enabled(context.Background(), slog.LevelDebug)
	for _, e := range events {
		what := "started"
		if e.Exit {
			what = e.Result.Outcome.String()
			a.stats.Exited++
		} else {
			a.stats.Started++
		}
		if debug {
			a.Log.Debug("container "+what, "node", e.Node(), "request", e.Request, "task", e.Task)
		}
	}
	a.stats.Running = a.host.Running()
	a.publish()
	return events
}

func (a *agent) publish() {
	if a.Observe != nil && a.stats != a.published {
		a.published = a.stats
		a.Observe(a.stats)
	}
}
