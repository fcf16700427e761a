package web

import (
	"cmp"
	"net/http"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

// appsInQueue is how many applications a queue's page shows.
const appsInQueue = 15

type overviewPage struct {
	Tree *tree
	Plot plot
}

func (s *site) overview(r *http.Request) (any, error) {
	t, err := s.tree(r, config.RootName)
	return overviewPage{t, s.history.describe(r.FormValue("range"))}, err
}

type queuePage struct {
	Tree      *tree
	Own       *heddlev1.QueuePool
	Users     []userRow
	UserPages window
	Apps      *heddlev1.ListApplicationsResponse
}

type userRow struct {
	*heddlev1.QueueUser
	// Own is nil, and Shares empty, for a user with nothing in the pool.
	Own    *heddlev1.UserPool
	Shares []userShare
}

type userShare struct {
	Kind string
	Bar  bar
	*heddlev1.UserPool
}

func (s *site) queue(r *http.Request) (any, error) {
	t, err := s.tree(r, cmp.Or(r.FormValue("path"), config.RootName))
	if err != nil {
		return nil, err
	}
	page := queuePage{Tree: t, Own: local.InPool(t.Top.Pools, t.Pool)}
	var users []*heddlev1.QueueUser
	users, page.UserPages = pageOf(r, t.Top.Users)
	full := largestShares(users, t.Pool)
	for _, user := range users {
		row := userRow{QueueUser: user, Own: local.InPool(user.Pools, t.Pool)}
		if p := row.Own; p != nil {
			for _, kind := range t.Kinds {
				row.Shares = append(row.Shares, userShare{kind, barOf(kind, p.Used, p.Limit, nil, p.Cap, full), p})
			}
		}
		page.Users = append(page.Users, row)
	}
	page.Apps, err = s.api.ListApplications(r.Context(), &heddlev1.ListApplicationsRequest{Queue: t.Top.Path, States: active, PageSize: appsInQueue})
	return page, err
}

// largestShares returns the most that any user holds or may keep. Bars drawn to
// that scale can be compared even where each user has a thousandth of the queue.
func largestShares(users []*heddlev1.QueueUser, pool string) map[string]string {
	largest := map[string]string{}
	for _, user := range users {
		p := local.InPool(user.Pools, pool)
		for _, quantities := range []map[string]string{p.GetUsed(), p.GetLimit()} {
			for name, quantity := range quantities {
				if local.Amount(quantities, name) > local.Amount(largest, name) {
					largest[name] = quantity
				}
			}
		}
	}
	return largest
}
