package web

import (
	"fmt"
	"net/http"
	"strconv"

	"github.com/dustin/go-humanize"
)

// pager has the links under a list. An empty one is left out.
type pager struct{ Place, Back, Previous, Next string }

// Onward pages through a list that the scheduler pages, whose tokens lead only forward.
func (v view) Onward(token string) (p pager) {
	if v.Query.Get("after") != "" {
		p.Back, p.Previous = "First", v.With("after", "")
	}
	if token != "" {
		p.Next = v.With("after", token)
	}
	return p
}

// window places a page, counted from 1, in a list that the scheduler returns whole.
type window struct{ page, total int }

// pageOf returns the page that the request names, or the nearest that there is.
func pageOf[Row any](r *http.Request, rows []Row) ([]Row, window) {
	asked, _ := strconv.Atoi(r.FormValue("page"))
	w := window{max(min(asked, (len(rows)+pageSize-1)/pageSize), 1), len(rows)}
	return rows[w.start():w.end()], w
}

func (w window) start() int { return (w.page - 1) * pageSize }
func (w window) end() int   { return min(w.page*pageSize, w.total) }

// Around pages through a list that the scheduler returns whole.
func (v view) Around(w window) pager {
	comma := func(n int) string { return humanize.Comma(int64(n)) }
	p := pager{Place: fmt.Sprintf("%s–%s of %s", comma(w.start()+1), comma(w.end()), comma(w.total)), Back: "Previous"}
	if w.page > 1 {
		p.Previous = v.With("page", strconv.Itoa(w.page-1))
	}
	if w.end() < w.total {
		p.Next = v.With("page", strconv.Itoa(w.page+1))
	}
	return p
}
