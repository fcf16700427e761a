package auth

import (
	"context"
	"crypto/x509"
	"mime"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

// HTTP puts a handler behind the guard. A browser logs in with any user name
// and the token as its password.
func (g *Guard) HTTP(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// These cover browsers that do not say where a request comes from.
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("X-Frame-Options", "DENY")
		w.Header().Set("X-Content-Type-Options", "nosniff")

		if !g.answersTo(r.Host) {
			http.Error(w, "this scheduler does not answer to that host name: use its address, or start it with --http-host", http.StatusForbidden)
			return
		}
		if fromAnotherOrigin(r) {
			http.Error(w, "a page from another origin may not use this scheduler", http.StatusForbidden)
			return
		}
		presented := proofOfRequest(r)
		id, err := g.admit(presented, pathRight(r.URL.Path), "the HTTP interface")
		switch refusal := status.Convert(err); {
		case refusal.Code() == codes.Unauthenticated:
			w.Header().Set("WWW-Authenticate", `Basic realm="Heddle: the password is your token", charset="UTF-8"`)
			http.Error(w, refusal.Message(), http.StatusUnauthorized)
		case err != nil:
			http.Error(w, refusal.Message(), http.StatusForbidden)
		case !reads(r) && (r.Method != http.MethodPost || !strings.HasPrefix(r.URL.Path, "/v1/")):
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "changes go through gRPC, or by POST under /v1/", http.StatusMethodNotAllowed)
		case !reads(r) && !sendsJSON(r):
			http.Error(w, "a POST needs the header Content-Type: application/json", http.StatusUnsupportedMediaType)
		default:
			ctx := context.WithValue(withCaller(tenant.WithConnection(r.Context(), r.RemoteAddr), id), passKey{}, pass{g, presented})
			next.ServeHTTP(w, r.WithContext(ctx))
		}
	})
}

// pass lets Permit check an HTTP request's credential again.
type (
	pass struct {
		guard     *Guard
		presented proof
	}
	passKey struct{}
)

// Permit returns the status with which gRPC would refuse the method to the
// caller behind an HTTP request, or nil. A handler calls it before each RPC that
// it makes on the caller's behalf, and before each message of a stream.
func Permit(ctx context.Context, fullMethod string) error {
	p, ok := ctx.Value(passKey{}).(pass)
	if !ok {
		return status.Error(codes.Unauthenticated, "the request did not pass the guard")
	}
	_, err := p.guard.admit(p.presented, methodRights[fullMethod], fullMethod)
	return err
}

func reads(r *http.Request) bool { return r.Method == http.MethodGet || r.Method == http.MethodHead }

// sendsJSON is true of no form, and of another origin's script only after a preflight, which is refused.
func sendsJSON(r *http.Request) bool {
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return mediaType == "application/json"
}

// answersTo defeats DNS rebinding, in which a stranger's name is pointed at
// this machine so that the stranger's page counts as the same origin. That
// takes a name in public DNS, and cannot pass a certificate check.
func (g *Guard) answersTo(hostPort string) bool {
	if g.tls != nil {
		return true
	}
	host := strings.ToLower((&url.URL{Host: hostPort}).Hostname())
	if _, err := netip.ParseAddr(host); err == nil || host == "localhost" {
		return true
	}
	// Containers call each other by names without a dot.
	if g.options.Insecure && !strings.Contains(host, ".") {
		return true
	}
	return slices.ContainsFunc(g.options.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}

// fromAnotherOrigin reports whether another origin's page made the request.
// Following a link is allowed: the page that had it cannot read the answer.
func fromAnotherOrigin(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" {
		if parsed, err := url.Parse(origin); err != nil || parsed.Host == "" || !strings.EqualFold(parsed.Host, r.Host) {
			return true
		}
	}
	switch r.Header.Get("Sec-Fetch-Site") {
	case "", "none", "same-origin":
		return false
	}
	return !reads(r) || r.Header.Get("Sec-Fetch-Mode") != "navigate" || r.Header.Get("Sec-Fetch-Dest") != "document"
}

func proofOfRequest(r *http.Request) proof {
	_, token, basic := r.BasicAuth()
	if !basic {
		token = bearerToken(r.Header.Get("Authorization"))
	}
	var chains [][]*x509.Certificate
	if r.TLS != nil {
		chains = r.TLS.VerifiedChains
	}
	return newProof(token, chains)
}
