package auth

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/heddle-sched/heddle/internal/credentials"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

func page(guard *Guard) http.Handler {
	return guard.HTTP(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, Caller(r.Context()).User) }))
}

// fetch hands a request to the guard directly. Headers are names and values in turn.
func fetch(guard *Guard, method, url string, headers ...string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	page(guard).ServeHTTP(response, request)
	return response
}

func TestAReboundNameIsRefused(t *testing.T) {
	hosts := []string{"Heddle.example.com"}
	loopback, insecure := newGuard(t, Options{Hosts: hosts}), newGuard(t, Options{Hosts: hosts, Insecure: true})
	for host, want := range map[string][2]int{
		"127.0.0.1:7071":          {200, 200},
		"[::1]:7071":              {200, 200},
		"LOCALHOST":               {200, 200},
		"heddle.example.com:7071": {200, 200},
		"scheduler:7071":          {403, 200},
		"other.example.com:7071":  {403, 403},
		"localhost.example.com":   {403, 403},
		"127.0.0.1.example.com":   {403, 403},
	} {
		url := "http://" + host + "/"
		assert.Equal(t, want, [2]int{fetch(loopback, "GET", url).Code, fetch(insecure, "GET", url).Code}, host)
	}
}

func TestAnotherOriginCanOnlyLinkHere(t *testing.T) {
	guard := newGuard(t, Options{})
	const site, mode, dest = "Sec-Fetch-Site", "Sec-Fetch-Mode", "Sec-Fetch-Dest"
	for name, c := range map[string]struct {
		method  string
		headers []string
		want    int
	}{
		"its own page":     {"GET", []string{site, "same-origin", "Origin", "http://127.0.0.1:7071"}, 200},
		"a link":           {"GET", []string{site, "cross-site", mode, "navigate", dest, "document"}, 200},
		"a frame":          {"GET", []string{site, "cross-site", mode, "navigate", dest, "iframe"}, 403},
		"a script":         {"GET", []string{site, "cross-site", mode, "no-cors", dest, "script"}, 403},
		"another port":     {"GET", []string{site, "same-site", mode, "cors"}, 403},
		"an older browser": {"GET", []string{"Origin", "http://127.0.0.1:8080"}, 403},
		"a sandbox":        {"GET", []string{"Origin", "null"}, 403},
		"a form":           {"POST", []string{site, "cross-site", mode, "navigate", dest, "document"}, 403},
		"an older form":    {"POST", []string{"Content-Type", "text/plain; application/json"}, 415},
		"a preflight":      {"OPTIONS", []string{"Origin", "https://example.com"}, 403},
		"curl":             {"POST", []string{"Content-Type", "application/json; charset=utf-8"}, 200},
		"another verb":     {"DELETE", []string{"Content-Type", "application/json"}, 405},
	} {
		response := fetch(guard, c.method, "http://127.0.0.1:7071/v1/apps", c.headers...)
		assert.Equal(t, c.want, response.Code, name)
		assert.Empty(t, response.Header().Get("Access-Control-Allow-Origin"), name)
	}
}

func TestPagesNeedAUserOrAnOperator(t *testing.T) {
	dir := newSet(t)
	guard := newGuard(t, Options{Credentials: dir})
	for _, path := range []string{"/", "/metrics", "/v1/apps", "/ws/v1/cluster/apps", "/healthz/../metrics"} {
		url := "https://heddle.example.com" + path
		stranger := fetch(guard, "GET", url)
		assert.Equal(t, 401, stranger.Code, path)
		assert.Contains(t, stranger.Header().Get("WWW-Authenticate"), "Basic")
		assert.Equal(t, 401, fetch(guard, "GET", url, "Authorization", "Bearer wrong").Code, path)
		for name, want := range map[string]int{"alice": 200, "operator": 200, "agent": 403} {
			assert.Equal(t, want, fetch(guard, "GET", url, "Authorization", "Bearer "+clientOf(t, dir, name).Token).Code, name)
		}
	}
	assert.Equal(t, 200, fetch(guard, "GET", "https://localhost/healthz").Code)

	browser, response := httptest.NewRequest("GET", "https://localhost/", nil), httptest.NewRecorder()
	browser.SetBasicAuth("operator", clientOf(t, dir, "alice").Token)
	page(guard).ServeHTTP(response, browser)
	assert.Equal(t, "alice", response.Body.String(), "the token decides, and not the name typed")
}

func TestACertificateOpensThePages(t *testing.T) {
	dir := newSet(t)
	config, err := add(t, dir, credentials.Certificate, "carol").TLS()
	require.NoError(t, err)
	guard := newGuard(t, Options{Credentials: dir})
	server := httptest.NewUnstartedServer(page(guard))
	server.TLS = guard.TLS()
	server.StartTLS()
	defer server.Close()

	response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: config}}).Get(server.URL)
	require.NoError(t, err)
	require.NoError(t, response.Body.Close())
	require.Equal(t, 200, response.StatusCode)
}

func TestAnRPCOverHTTPHasTheSameRights(t *testing.T) {
	const read, operate = heddlev1.SchedulerService_ListQueues_FullMethodName, heddlev1.SchedulerService_Preempt_FullMethodName
	dir := newSet(t)
	guard := newGuard(t, Options{Credentials: dir})
	var ctx context.Context
	request := httptest.NewRequest("GET", "https://localhost/v1/queues", nil)
	request.SetBasicAuth("", clientOf(t, dir, "alice").Token)
	guard.HTTP(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { ctx = r.Context() })).ServeHTTP(httptest.NewRecorder(), request)

	require.NoError(t, Permit(ctx, read))
	require.Equal(t, codes.PermissionDenied, status.Code(Permit(ctx, operate)))
	require.NoError(t, credentials.Remove(dir, "alice"))
	elapse(guard)
	require.Equal(t, codes.Unauthenticated, status.Code(Permit(ctx, read)))
	require.Equal(t, codes.Unauthenticated, status.Code(Permit(t.Context(), read)))
}
