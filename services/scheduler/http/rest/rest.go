// Package rest serves SchedulerService as JSON under /v1/. The routes are in
// routes.yaml, from which the gateway and the OpenAPI file are generated.
package rest

import (
	"context"
	_ "embed"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	gateway "github.com/heddle-sched/heddle/services/scheduler/http/rest/internal/heddle/v1"
)

// Prefix starts every path.
const Prefix = "/v1/"

//go:embed openapi.swagger.json
var openAPI []byte

// New returns the handler of Prefix.
func New(api heddlev1.SchedulerServiceClient) http.Handler {
	routes := runtime.NewServeMux(
		runtime.WithMarshalerOption(runtime.MIMEWildcard, &bodies{runtime.JSONPb{
			MarshalOptions: protojson.MarshalOptions{EmitDefaultValues: true}, // counts are present when zero
		}}),
		runtime.SetQueryParameterParser(&strictQuery{}),
		runtime.WithUnescapingMode(runtime.UnescapingModeAllExceptReserved), // a name may hold a slash, as %2F
		runtime.WithDisablePathLengthFallback(),
		runtime.WithRoutingErrorHandler(noRoute),
	)
	if err := gateway.RegisterSchedulerServiceHandlerClient(context.Background(), routes, api); err != nil {
		panic(err) // the generated code has no way to fail
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+Prefix+"openapi.json", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(openAPI) // the caller has gone
	})
	mux.HandleFunc(Prefix, func(w http.ResponseWriter, r *http.Request) {
		// The gateway would ignore them, and so carry out a call that was meant as ?dryRun=true.
		if r.Method == http.MethodPost && r.URL.RawQuery != "" {
			runtime.HTTPError(r.Context(), routes, &runtime.JSONPb{}, w, r,
				status.Error(codes.InvalidArgument, "a POST takes its fields in the JSON body, not in the query"))
			return
		}
		routes.ServeHTTP(w, r)
	})
	return http.MaxBytesHandler(mux, heddlev1.MaxRequestBytes)
}

func noRoute(ctx context.Context, mux *runtime.ServeMux, m runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
	err := status.Errorf(codes.NotFound, "there is no %s %s; %sopenapi.json lists the routes", r.Method, r.URL.EscapedPath(), Prefix)
	runtime.HTTPError(ctx, mux, m, w, r, &runtime.HTTPStatusError{HTTPStatus: code, Err: err})
}
