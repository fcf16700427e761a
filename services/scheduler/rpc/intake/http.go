package intake

import (
	"bytes"
	"fmt"
	"io"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/rpcerror"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// HTTP passes on the POSTs whose JSON the intake admits, and all other requests.
func (in *Intake) HTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			next.ServeHTTP(w, r)
			return
		}
		body := &weighedBody{charge: charge{quota: in.inProgress, tenant: tenant.Of(r.Context())}}
		defer body.charge.release()
		// The rest of a refused body is read too, since most clients hear no answer until they have sent it all.
		if _, err := io.Copy(body, http.MaxBytesReader(w, r.Body, heddlev1.MaxRequestBytes)); err != nil && body.refusal == nil {
			body.refusal = rpcerror.Invalid(fmt.Errorf("read the request, of at most %d MiB: %w", heddlev1.MaxRequestBytes>>20, err))
		}
		if body.refusal != nil {
			refuse(w, status.Convert(body.refusal))
			return
		}
		r.Body = io.NopCloser(&body.text)
		next.ServeHTTP(w, r)
	})
}

// weighedBody keeps what is written to it, until that is refused.
type weighedBody struct {
	text    bytes.Buffer
	scale   jsonScale
	charge  charge
	refusal error
}

func (b *weighedBody) Write(piece []byte) (int, error) {
	if b.refusal != nil {
		return len(piece), nil
	}
	b.scale.add(piece)
	if b.refusal = b.charge.raise(b.scale.weight); b.refusal != nil {
		b.text = bytes.Buffer{}
		b.charge.release()
		return len(piece), nil
	}
	return b.text.Write(piece)
}

func refuse(w http.ResponseWriter, refusal *status.Status) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(runtime.HTTPStatusFromCode(refusal.Code()))
	text, _ := protojson.Marshal(refusal.Proto()) // its details are of known types
	_, _ = w.Write(text)                          // the caller has gone
}
