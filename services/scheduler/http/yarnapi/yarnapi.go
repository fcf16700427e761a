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

// Root starts every path.
const Root = "/ws/v1/cluster"

// API is the ResourceManager's face of a scheduler.
type API struct {
	Client heddlev1.SchedulerServiceClient
	Usage  *Usage
	// Version is the scheduler's release.
	Version string
	// Fair describes the queues as the Fair Scheduler does, and not as the Capacity Scheduler.
	Fair bool
}

// Handler returns the handler of Root and all below it.
func (a *API) Handler() http.Handler {
	mux := http.NewServeMux()
	route := func(path, wrapper string, read func(*http.Request) (any, error)) {
		mux.HandleFunc("GET "+Root+path, func(w http.ResponseWriter, r *http.Request) {
			if body, err := read(r); err != nil {
				refuse(w, r, err)
			} else {
				reply(w, r, http.StatusOK, wrapper, body)
			}
		})
	}
	for _, end := range []string{"", "/{$}"} {
		route(end, "clusterInfo", a.info)
		route("/info"+end, "clusterInfo", a.info)
		route("/metrics"+end, "clusterMetrics", a.metrics)
		route("/scheduler"+end, "scheduler", a.scheduler)
		route("/apps"+end, "apps", a.apps)
		route("/apps/{id}"+end, "app", a.app)
		route("/nodes"+end, "nodes", a.nodes)
		route("/nodes/{id}"+end, "node", a.node)
	}
	mux.HandleFunc("GET "+Root+"/", func(w http.ResponseWriter, r *http.Request) {
		refuse(w, r, status.Errorf(codes.NotFound, "Heddle serves info, metrics, scheduler, apps and nodes under %s", Root))
	})
	return mux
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
		_ = json.NewEncoder(w).Encode(map[string]any{wrapper: body})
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
