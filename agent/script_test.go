package agent_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"

	"github.com/heddle-sched/heddle/agent"
	"github.com/heddle-sched/heddle/internal/credentials"
	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// patience only bounds a failing test.
const patience = 30 * time.Second

// scripted is a scheduler whose side of each stream is played by the test.
type scripted struct {
	heddlev1.UnimplementedAgentServiceServer
	t       testing.TB
	address string
	streams chan *stream
}

type stream struct {
	heddlev1.AgentService_ConnectServer
	t     testing.TB
	hello *heddlev1.Hello
	end   chan error
}

func newScripted(t testing.TB) *scripted {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	s := &scripted{t: t, address: listener.Addr().String(), streams: make(chan *stream)}
	server := grpc.NewServer()
	heddlev1.RegisterAgentServiceServer(server, s)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	return s
}

func (s *scripted) Connect(raw heddlev1.AgentService_ConnectServer) error {
	st := &stream{AgentService_ConnectServer: raw, t: s.t, end: make(chan error, 1)}
	select {
	case s.streams <- st:
	case <-raw.Context().Done():
	}
	select {
	case err := <-st.end:
		return err
	case <-raw.Context().Done():
		return nil
	}
}

func receive[T any](t testing.TB, from <-chan T) T {
	t.Helper()
	select {
	case item := <-from:
		return item
	case <-time.After(patience):
		t.Fatal("nothing came")
		panic("unreachable")
	}
}

// accept takes the agent's next stream and reads its hello.
func (s *scripted) accept() *stream {
	st := receive(s.t, s.streams)
	st.hello = st.next().GetHello()
	return st
}

func (s *scripted) welcome(cluster string, epoch int) *stream {
	st := s.accept()
	st.say(`welcome {cluster_id: %q epoch: %d heartbeat_interval {seconds: 3600} silence_limit {seconds: 3600}}`, cluster, epoch)
	return st
}

// join takes the agent's next stream through its inventory.
func (s *scripted) join(cluster string, epoch int) (st *stream, chunks []*heddlev1.Inventory) {
	st = s.welcome(cluster, epoch)
	for len(chunks) == 0 || !chunks[len(chunks)-1].GetEnd() {
		chunk := st.next().GetInventory()
		require.NotNil(s.t, chunk)
		chunks = append(chunks, chunk)
	}
	st.say(`orders {}`)
	return st, chunks
}

func (st *stream) next() *heddlev1.ConnectRequest {
	message, err := st.Recv()
	require.NoError(st.t, err)
	return message
}

func (st *stream) say(format string, args ...any) {
	var message heddlev1.ConnectResponse
	require.NoError(st.t, prototext.Unmarshal(fmt.Appendf(nil, format, args...), &message))
	require.NoError(st.t, st.Send(&message))
}

// launch starts containers of one cpu on one node. Each one's task is its id plus 10.
func (st *stream) launch(behavior string, node uint32, ids ...uint64) {
	var fake heddlev1.FakeContainer
	require.NoError(st.t, prototext.Unmarshal([]byte(behavior), &fake))
	payload, err := proto.Marshal(&fake)
	require.NoError(st.t, err)
	c := &heddlev1.Containers{Origin: &heddlev1.Origin{Application: 7, Request: "r", Resources: map[string]int64{"cpu": 1000}}, Ids: ids}
	for _, id := range ids {
		c.Nodes, c.Tasks = append(c.Nodes, node), append(c.Tasks, int32(id)+10)
	}
	orders := &heddlev1.Orders{Launches: []*heddlev1.Launch{{Containers: c, Payload: payload}}}
	require.NoError(st.t, st.Send(&heddlev1.ConnectResponse{Message: &heddlev1.ConnectResponse_Orders{Orders: orders}}))
}

func (st *stream) expect(want string) {
	st.t.Helper()
	requireText(st.t, want, st.next())
}

func (st *stream) expectHangUp() {
	st.t.Helper()
	message, err := st.Recv()
	require.Error(st.t, err, "the agent sent %v", message)
}

func requireText(t testing.TB, want string, got proto.Message) {
	t.Helper()
	wanted := got.ProtoReflect().New().Interface()
	require.NoError(t, prototext.Unmarshal([]byte(want), wanted))
	require.Equal(t, prototext.Format(wanted), prototext.Format(got))
}

// exited is the text of one exit of a container that launch started.
func exited(id, node int, outcome string) string {
	return fmt.Sprintf(`exits {containers {origin {application: 7 request: "r"} ids: %d nodes: %d tasks: %d} outcome: OUTCOME_%s}`,
		id, node, id+10, outcome)
}

// listed is the text of such an exit in an inventory, which gives its size too.
func listed(id, node int, outcome string) string {
	return strings.Replace(exited(id, node, outcome), `"r"`, `"r" resources {key: "cpu" value: 1000}`, 1)
}

// running is an agent under test.
type running struct {
	leave  context.CancelFunc
	result chan error

	mu    sync.Mutex
	log   bytes.Buffer
	stats agent.Stats
}

func nodes(count int, cpus int64) []agent.Node {
	return agent.Node{Name: "n", Resources: resource.List{{Name: "cpu", Value: cpus * 1000}}}.Copies(count)
}

func start(t testing.TB, nodes []agent.Node, addresses ...string) *running {
	t.Setenv(credentials.Env, "")
	r := &running{result: make(chan error, 1)}
	var ctx context.Context
	ctx, r.leave = context.WithCancel(t.Context())
	go func() {
		r.result <- agent.Run(ctx, agent.Options{Schedulers: addresses, Nodes: nodes, Log: slog.New(slog.NewTextHandler(r, nil)), Observe: r.observe})
	}()
	return r
}

func (r *running) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.Write(line)
}

func (r *running) observe(stats agent.Stats) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stats = stats
}

func (r *running) seen() (log string, stats agent.Stats) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.log.String(), r.stats
}

// takeTimes removes from an inventory's exits what depends on the clock, and returns how long each ran.
func takeTimes(t *testing.T, groups []*heddlev1.Exits) (ran []time.Duration) {
	for _, exits := range groups {
		for i := range exits.GetContainers().GetIds() {
			require.LessOrEqual(t, exits.RanMillis[i], exits.AgeMillis[i])
			ran = append(ran, time.Duration(exits.RanMillis[i])*time.Millisecond)
		}
		exits.AgeMillis, exits.RanMillis = nil, nil
	}
	return ran
}
