package metrics

import (
	"context"
	"net/http"
	"path"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// calls counts RPCs and HTTP requests.
type calls struct {
	handled, requests *prometheus.CounterVec
	duration          *prometheus.HistogramVec
	streams           *prometheus.GaugeVec
	// methods has a *method for each unary method's full name. gRPC refuses an
	// unknown name before any interceptor, so callers cannot add to it.
	methods sync.Map
}

// method holds the series of a call that succeeds, which then hashes no labels.
type method struct {
	succeeded prometheus.Counter
	duration  prometheus.Observer
}

func newCalls(auto promauto.Factory) *calls {
	return &calls{
		handled: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "heddle_rpcs_total", Help: "gRPC calls and streams that have ended.",
		}, []string{"method", "code"}),
		duration: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: "heddle_rpc_duration_seconds", Help: "How long unary gRPC calls took.", Buckets: latencyBuckets,
		}, []string{"method"}),
		streams: auto.NewGaugeVec(prometheus.GaugeOpts{Name: "heddle_rpc_streams", Help: "Open gRPC streams."}, []string{"method"}),
		requests: auto.NewCounterVec(prometheus.CounterOpts{
			Name: "heddle_http_requests_total", Help: "HTTP requests that passed the access check.",
		}, []string{"view", "code"}),
	}
}

// ServerOptions count RPCs. gRPC runs these interceptors ahead of chained ones, so refused calls count too.
func (c *calls) ServerOptions() []grpc.ServerOption {
	return []grpc.ServerOption{grpc.UnaryInterceptor(c.unary), grpc.StreamInterceptor(c.stream)}
}

// Ended counts a call to a known method.
func (c *calls) Ended(fullMethod string, err error) {
	c.handled.WithLabelValues(path.Base(fullMethod), status.Code(err).String()).Inc()
}

// Counted counts a view's HTTP requests.
func (c *calls) Counted(view string, handler http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(c.requests.MustCurryWith(prometheus.Labels{"view": view}), handler)
}

func (c *calls) unary(ctx context.Context, request any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (any, error) {
	began := time.Now()
	reply, err := handle(ctx, request)
	m := c.method(info.FullMethod)
	m.duration.Observe(time.Since(began).Seconds())
	if err == nil {
		m.succeeded.Inc()
	} else {
		c.Ended(info.FullMethod, err)
	}
	return reply, err
}

func (c *calls) method(fullName string) *method {
	known, ok := c.methods.Load(fullName)
	if !ok {
		name := path.Base(fullName)
		known = &method{c.handled.WithLabelValues(name, codes.OK.String()), c.duration.WithLabelValues(name)}
		c.methods.Store(fullName, known)
	}
	return known.(*method)
}

func (c *calls) stream(server any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) error {
	open := c.streams.WithLabelValues(path.Base(info.FullMethod))
	open.Inc()
	defer open.Dec()
	err := handle(server, stream)
	c.Ended(info.FullMethod, err)
	return err
}
