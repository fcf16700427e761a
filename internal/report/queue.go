package report

import (
	"io"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Queue is a queue. Its figures cover all pools and all queues below it.
type Queue struct {
	Path        string      `json:"path"`
	Running     int32       `json:"running"`
	Pending     int32       `json:"pending"`
	Used        Quantities  `json:"used"`
	Users       []User      `json:"users"`
	RunningApps int32       `json:"runningApps"`
	WaitingApps int32       `json:"waitingApps"`
	Leaf        bool        `json:"leaf"`
	Dynamic     bool        `json:"dynamic"`
	Preemptible bool        `json:"preemptible"`
	Stopped     bool        `json:"stopped"`
	Pools       []QueuePool `json:"pools"`
}

// QueuePool is a queue's standing in one pool.
type QueuePool struct {
	Pool        string     `json:"pool"`
	Used        Quantities `json:"used"`
	Asked       Quantities `json:"asked"`
	Guarantee   Quantities `json:"guarantee"`
	Entitlement Quantities `json:"entitlement"`
	Max         Quantities `json:"max"`
	MasterUsed  Quantities `json:"masterUsed"`
	MasterLimit Quantities `json:"masterLimit,omitempty"`
	History
}

// User is a user's standing in one leaf.
type User struct {
	Name        string     `json:"name"`
	Used        Quantities `json:"used"`
	Running     int32      `json:"running"`
	Pending     int32      `json:"pending"`
	RunningApps int32      `json:"runningApps"`
	WaitingApps int32      `json:"waitingApps"`
	Pools       []UserPool `json:"pools"`
}

// UserPool is a user's standing in one leaf and pool.
type UserPool struct {
	Pool        string     `json:"pool"`
	Used        Quantities `json:"used"`
	Limit       Quantities `json:"limit"`
	Cap         Quantities `json:"cap"`
	MasterUsed  Quantities `json:"masterUsed"`
	MasterLimit Quantities `json:"masterLimit"`
	History
}

// QueueOf converts a queue.
func QueueOf(q *heddlev1.Queue) Queue {
	return Queue{
		Path: q.Path, Running: q.Running, Pending: q.Pending, Used: present(q.Used), Users: All(q.Users, userOf),
		RunningApps: q.RunningApplications, WaitingApps: q.WaitingApplications,
		Leaf: q.Leaf, Dynamic: q.Dynamic, Preemptible: q.Preemptible, Stopped: q.Stopped,
		Pools: All(q.Pools, func(p *heddlev1.QueuePool) QueuePool {
			return QueuePool{
				Pool: p.Pool, Used: present(p.Used), Asked: present(p.Asked),
				Guarantee: present(p.Guarantee), Entitlement: present(p.Entitlement), Max: present(p.Max),
				MasterUsed: present(p.MasterUsed), MasterLimit: p.MasterLimit, History: historyOf(p),
			}
		}),
	}
}

func userOf(u *heddlev1.QueueUser) User {
	return User{
		Name: u.Name, Used: present(u.Used), Running: u.Running, Pending: u.Pending,
		RunningApps: u.RunningApplications, WaitingApps: u.WaitingApplications,
		Pools: All(u.Pools, func(p *heddlev1.UserPool) UserPool {
			return UserPool{
				Pool: p.Pool, Used: present(p.Used), Limit: present(p.Limit), Cap: present(p.Cap),
				MasterUsed: present(p.MasterUsed), MasterLimit: present(p.MasterLimit), History: historyOf(p),
			}
		}),
	}
}

// UserTable prints what each user holds in each leaf and pool, beside the user's limit and cap.
func UserTable(w io.Writer, queues []Queue) {
	var rows [][]string
	for _, q := range queues {
		for _, u := range q.Users {
			for _, p := range u.Pools {
				rows = append(rows, []string{q.Path, u.Name, p.Pool, p.Used.String(), p.Limit.String(), p.Cap.String()})
			}
		}
	}
	Table(w, []string{"QUEUE", "USER", "POOL", "USED", "LIMIT", "CAP"}, rows)
}

// MasterTable prints what masters hold in each leaf, and for each of its users, beside their limits.
func MasterTable(w io.Writer, queues []Queue) {
	var rows [][]string
	for _, q := range queues {
		if !q.Leaf {
			continue
		}
		for _, p := range q.Pools {
			rows = append(rows, []string{q.Path, "(all)", p.Pool, p.MasterUsed.String(), p.MasterLimit.String()})
		}
		for _, u := range q.Users {
			for _, p := range u.Pools {
				rows = append(rows, []string{q.Path, u.Name, p.Pool, p.MasterUsed.String(), p.MasterLimit.String()})
			}
		}
	}
	Table(w, []string{"QUEUE", "USER", "POOL", "MASTERS HOLD", "MASTER LIMIT"}, rows)
}
