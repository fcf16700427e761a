package report

import (
	"io"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"
)

// History is what is remembered of a queue or a user, in seconds of the whole pool.
type History struct {
	RememberedUse float64 `json:"rememberedUse"`
	Credit        float64 `json:"credit"`
}

type remembered interface {
	GetRememberedUse() *durationpb.Duration
	GetCredit() *durationpb.Duration
}

func historyOf(pool remembered) History {
	return History{pool.GetRememberedUse().AsDuration().Seconds(), pool.GetCredit().AsDuration().Seconds()}
}

// HistoryTable prints the remembered use and the credit of each queue, and of each of a leaf's users.
func HistoryTable(w io.Writer, queues []Queue) {
	var rows [][]string
	add := func(queue, user, pool string, h History) {
		rows = append(rows, []string{queue, user, pool, wholeSeconds(h.RememberedUse), wholeSeconds(h.Credit)})
	}
	for _, q := range queues {
		for _, p := range q.Pools {
			add(q.Path, "(all)", p.Pool, p.History)
		}
		for _, u := range q.Users {
			for _, p := range u.Pools {
				add(q.Path, u.Name, p.Pool, p.History)
			}
		}
	}
	Table(w, []string{"QUEUE", "USER", "POOL", "REMEMBERED USE", "CREDIT"}, rows)
}

func wholeSeconds(seconds float64) string {
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}
