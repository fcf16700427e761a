package hub

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const (
	// questionsAtOnce keeps answers from crowding out an agent's reports.
	questionsAtOnce = 2
	answerLimit     = 10 * time.Second
)

// LogSource is an agent that may have logs of an application. Its Ask is safe for concurrent use.
type LogSource struct {
	// Node is the agent's first node.
	Node    string
	session *session
}

// LogSources returns the agents that have run an application's programs, by name. It belongs to the writer's goroutine.
func (h *Hub) LogSources(app *model.App) []LogSource {
	nodes := slices.Collect(maps.Keys(h.logged[app.ID]))
	for _, attempt := range app.Attempts {
		// Its agent has yet to tell this leader what it has.
		if attempt.Number > 0 && h.nodes[attempt.Node].session == nil {
			nodes = append(nodes, attempt.Node)
		}
	}
	slices.Sort(nodes)
	var sources []LogSource
	for _, node := range slices.Compact(nodes) {
		sources = append(sources, LogSource{node, h.nodes[node].session})
	}
	return sources
}

// Forget lets go of applications that no longer exist. It belongs to the writer's goroutine.
func (h *Hub) Forget(apps []model.AppID) {
	for _, app := range apps {
		delete(h.logged, app)
	}
}

func (h *Hub) noteLogs(app model.AppID, s *session) {
	if !s.hello.GetKeepsLogs() {
		return
	}
	if h.logged[app] == nil {
		h.logged[app] = map[string]bool{}
	}
	h.logged[app][s.nodes[0]] = true
}

// Ask puts a question to the agent, and waits for its answer.
func (l LogSource) Ask(ctx context.Context, question *heddlev1.LogQuestion) (*heddlev1.LogAnswer, error) {
	// UNAVAILABLE would send a client to another scheduler.
	away := status.Errorf(codes.FailedPrecondition, "node %s does not answer", l.Node)
	s := l.session
	if s == nil || !s.hello.GetKeepsLogs() {
		return nil, away
	}
	patience, cancel := context.WithTimeout(s.ctx, answerLimit)
	defer cancel()
	defer context.AfterFunc(ctx, cancel)()
	select {
	case s.questions.turns <- struct{}{}:
		defer func() { <-s.questions.turns }()
	case <-patience.Done():
		return nil, away
	}
	answered, withdraw := s.questions.put(question)
	defer withdraw()
	s.outbox.wake()
	select {
	case answer := <-answered:
		if answer.GetError() != "" {
			return nil, status.Errorf(codes.NotFound, "node %s: %s", l.Node, answer.GetError())
		}
		return answer, nil
	case <-patience.Done():
		return nil, away
	}
}

// questions are those that a stream has yet to carry or to answer.
type questions struct {
	turns chan struct{}

	mu      sync.Mutex
	last    uint64
	unsent  []*heddlev1.LogQuestion
	waiting map[uint64]chan *heddlev1.LogAnswer
}

func newQuestions() *questions {
	return &questions{turns: make(chan struct{}, questionsAtOnce), waiting: map[uint64]chan *heddlev1.LogAnswer{}}
}

// put takes over the question.
func (q *questions) put(question *heddlev1.LogQuestion) (answered <-chan *heddlev1.LogAnswer, withdraw func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.last++
	question.Id = q.last
	q.unsent, q.waiting[q.last] = append(q.unsent, question), make(chan *heddlev1.LogAnswer, 1)
	return q.waiting[q.last], func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		delete(q.waiting, question.Id)
		q.unsent = slices.DeleteFunc(q.unsent, func(other *heddlev1.LogQuestion) bool { return other == question })
	}
}

func (q *questions) take() (unsent []*heddlev1.LogQuestion) {
	q.mu.Lock()
	defer q.mu.Unlock()
	unsent, q.unsent = q.unsent, nil
	return unsent
}

func (q *questions) answer(answer *heddlev1.LogAnswer) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if waiter := q.waiting[answer.GetId()]; waiter != nil {
		waiter <- answer
		delete(q.waiting, answer.GetId())
	}
}
