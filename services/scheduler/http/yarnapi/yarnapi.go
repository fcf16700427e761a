// Package yarnapi serves the read-only part of the REST API of YARN's
// ResourceManager, so that dashboards made for it can read Heddle. It renames and
// rounds what the handlers return; docs/rest.md says how. It is safe for concurrent use.
package yarnapi

import (
	"encoding/json"
	"encoding/xml"
	"io"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/munnerz/goautoneg"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	// Root starts every path of the API.
	Root = "/ws/v1/cluster"
	// HomePage is the ResourceManager's. Clients take a 200 from it to mean that they have found the leader.
	HomePage = "/cluster"
)

// API is the ResourceManager's face of a scheduler.
type API struct {
	Client heddlev1.SchedulerServiceClient
	// LeaderURL returns where another scheduler that leads serves HTTP, or "".
	LeaderURL func() string
	// Version is the scheduler's release.
	Version string
	// Fair describes the queues as the Fair Scheduler does, and not as the Capacity Scheduler.
	Fair bool
}

// Handler returns the handler of HomePage, and of Root and all below it.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	for _, end := range []string{"", "/{$}"} {
		mux.Handle("GET "+Root+end, serve("clusterInfo", a.info))
		mux.Handle("GET "+Root+"/info"+end, serve("clusterInfo", a.info))
		mux.Handle("GET "+HomePage+end, a.onLeader(a.home))
		for path, handler := range map[string]http.HandlerFunc{
			"/metrics":            serve("clusterMetrics", a.metrics),
			"/scheduler":          serve("scheduler", a.scheduler),
			"/appstatistics":      serve("appStatInfo", a.statistics),
			"/apps":               serve("apps", a.apps),
			"/apps/{id}":          serve("app", a.app),
			"/apps/{id}/state":    serve("appstate", a.appField(func(app *heddlev1.Application) appField { return appField{State: stages[app.State].state} })),
			"/apps/{id}/queue":    serve("appqueue", a.appField(func(app *heddlev1.Application) appField { return appField{Queue: app.Queue} })),
			"/apps/{id}/priority": serve("applicationpriority", a.appField(func(app *heddlev1.Application) appField { return appField{Priority: &app.Priority} })),
			"/nodes":              serve("nodes", a.nodes),
			"/nodes/{id}":         serve("node", a.node),
		} {
			mux.Handle("GET "+Root+path+end, a.onLeader(handler))
		}
	}
	mux.HandleFunc("GET "+Root+"/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, status.Errorf(codes.NotFound, "Heddle serves info, metrics, scheduler, appstatistics, apps, an application's state, queue and priority, and nodes under %s", Root))
	})
	return mux
}

func serve(wrapper string, read func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if body, err := read(r); err != nil {
			refuse(w, r, err)
		} else {
			reply(w, r, http.StatusOK, wrapper, body)
		}
	}
}

// onLeader sends a standby's callers to the leader. While none is known, the handler's own calls fail.
func (a *API) onLeader(handler http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if leader := a.LeaderURL(); leader != "" {
			http.Redirect(w, r, leader+r.URL.RequestURI(), http.StatusTemporaryRedirect)
		} else {
			handler(w, r)
		}
	}
}

// home leads a browser on to Heddle's pages. Some clients take a redirect, or a Refresh header, for a standby.
func (a *API) home(w http.ResponseWriter, r *http.Request) {
	if _, err := a.Client.GetCluster(r.Context(), &heddlev1.GetClusterRequest{}); err != nil {
		refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, `<!doctype html><title>Heddle</title><meta http-equiv="refresh" content="0; url=/"><a href="/">Heddle</a>`)
}

// reply writes the body under its wrapper: a JSON key, or the root element.
func reply(w http.ResponseWriter, r *http.Request, code int, wrapper string, body any) {
	const asJSON, asXML = "application/json", "application/xml"
	format := asJSON
	if goautoneg.Negotiate(r.Header.Get("Accept"), []string{asJSON, asXML}) == asXML {
		format = asXML
	}
	w.Header().Set("Content-Type", format+"; charset=utf-8")
	w.Header().Set("Vary", "Accept")
	w.WriteHeader(code)
	// The bodies always encode, so an error means that the caller has gone.
	if format == asJSON {
		if _, bare := body.(appField); !bare {
			body = map[string]any{wrapper: body}
		}
		_ = json.NewEncoder(w).Encode(body)
		return
	}
	_, _ = io.WriteString(w, xml.Header)
	_ = xml.NewEncoder(w).EncodeElement(body, xml.StartElement{Name: xml.Name{Local: wrapper}})
}

type remoteException struct {
	Exception     string `json:"exception" xml:"exception"`
	Message       string `json:"message" xml:"message"`
	JavaClassName string `json:"javaClassName" xml:"javaClassName"`
}

func refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal, name := status.Convert(err), "WebAppException"
	switch refusal.Code() {
	case codes.InvalidArgument:
		name = "BadRequestException"
	case codes.NotFound:
		name = "NotFoundException"
	}
	reply(w, r, runtime.HTTPStatusFromCode(refusal.Code()), "RemoteException",
		remoteException{name, refusal.Message(), "org.apache.hadoop.yarn.webapp." + name})
}
