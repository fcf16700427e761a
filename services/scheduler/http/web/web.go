// Package web serves the scheduler's pages. Each is rendered whole on the server
// from the handlers' replies, and works without scripts; static/live.js only
// fetches it again and patches in what has changed. It is safe for concurrent use.
package web

import (
	"bytes"
	"embed"
	"html/template"
	"net/http"
	"net/url"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// policy allows no inline script or style, and nothing from another origin.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// pageSize is how many rows a list shows at once.
const pageSize = 50

//go:embed templates static
var files embed.FS

type site struct {
	api     heddlev1.SchedulerServiceClient
	history *History
}

// view is what a template gets.
type view struct {
	// Section is the tab that the page belongs to.
	Section string
	Cluster *heddlev1.Cluster
	Query   url.Values
	// Page is what the page's reader returned.
	Page any
}

// New returns the handler of "/".
func New(api heddlev1.SchedulerServiceClient, history *History) http.Handler {
	s, mux := &site{api, history}, http.NewServeMux()
	mux.Handle("GET /{$}", s.page("queues", "overview", s.overview))
	mux.Handle("GET /queue", s.page("queues", "queue", s.queue))
	mux.Handle("GET /apps", s.page("apps", "apps", s.apps))
	mux.Handle("GET /app", s.page("apps", "app", s.app))
	mux.Handle("GET /logs", s.page("apps", "logs", s.logs))
	mux.Handle("GET /nodes", s.page("nodes", "nodes", s.nodes))
	mux.Handle("GET /node", s.page("nodes", "node", s.node))
	mux.Handle("GET /preemptions", s.page("preemptions", "preemptions", s.preemptions))
	mux.Handle("GET /usage", s.page("usage", "usage", s.usage))
	mux.HandleFunc("GET /utilization.svg", history.plot)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	mux.Handle("GET /", s.page("", "error", func(r *http.Request) (any, error) {
		return nil, status.Errorf(codes.NotFound, "there is no page at %s", r.URL.Path)
	}))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", policy)
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("Cache-Control", "no-store")
		mux.ServeHTTP(w, r)
	})
}

func parse(name string) *template.Template {
	return template.Must(template.New("layout.html").Funcs(functions).
		ParseFS(files, "templates/layout.html", "templates/parts.html", "templates/tree.html", "templates/"+name+".html"))
}

func (s *site) page(section, name string, read func(*http.Request) (any, error)) http.Handler {
	success, failure := parse(name), parse("error")
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		response, err := s.api.GetCluster(r.Context(), &heddlev1.GetClusterRequest{})
		v := view{Section: section, Cluster: response.GetCluster(), Query: r.URL.Query()}
		if err == nil {
			v.Page, err = read(r)
		}
		chosen, code := success, runtime.HTTPStatusFromCode(status.Code(err))
		if err != nil {
			chosen, v.Page = failure, struct{ Title, Message string }{http.StatusText(code), status.Convert(err).Message()}
		}
		var html bytes.Buffer
		if err := chosen.Execute(&html, v); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(code)
		_, _ = html.WriteTo(w) // the browser has gone
	})
}
