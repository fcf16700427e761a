package intake

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
	"github.com/heddle-sched/heddle/services/scheduler/tenant"
)

func field(number protowire.Number, content []byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), content)
}

func (in *Intake) receive(ctx context.Context, encoded []byte, into proto.Message) (*charge, error) {
	c := &charge{quota: in.inProgress}
	return c, in.decode(ctx, func(raw any) error { return proto.Unmarshal(encoded, raw.(proto.Message)) }, into, c)
}

func post(in *Intake, next http.HandlerFunc, body string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	in.HTTP(next).ServeHTTP(response, httptest.NewRequest(http.MethodPost, "/", strings.NewReader(body)))
	return response
}

func allocated(work func()) int {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return int(after.TotalAlloc - before.TotalAlloc)
}

func TestTooManyEntriesAreRefusedUndecoded(t *testing.T) {
	for name, c := range map[string]struct {
		into    proto.Message
		encoded []byte
	}{
		"requests":        {&heddlev1.SubmitApplicationRequest{}, field(1, slices.Repeat(field(7, nil), 2_000_000))},
		"merged messages": {&heddlev1.SubmitApplicationRequest{}, slices.Repeat(field(1, field(7, nil)), 1_000_000)},
		"strings":         {&heddlev1.AllocateRequest{}, slices.Repeat(field(4, nil), 2_000_000)},
		"packed numbers":  {&heddlev1.WatchEventsRequest{}, field(1, field(1, make([]byte, 4_000_000)))},
	} {
		_, err := New().receive(t.Context(), c.encoded, c.into)
		require.ErrorIs(t, err, errTooHeavy, name)
		require.Zero(t, proto.Size(c.into), name)
	}

	body := `{"application": {"requests": [` + strings.Repeat("{},", 2_000_000) + `{}]}}`
	var response *httptest.ResponseRecorder
	require.Less(t, allocated(func() { response = post(New(), nil, body) }), 2*len(body))
	require.Equal(t, http.StatusBadRequest, response.Code)
	require.Contains(t, response.Body.String(), "too many entries")
}

func TestTheLargestValidRequestsAreAdmitted(t *testing.T) {
	request := &heddlev1.Request{Resources: map[string]string{}, Fake: &heddlev1.FakeContainer{}, NodeSelector: map[string]*heddlev1.LabelValues{}}
	for i := range 10 {
		request.Resources[fmt.Sprint("r", i)] = "1"
		request.NodeSelector[fmt.Sprint("l", i)] = &heddlev1.LabelValues{Values: []string{"v"}}
	}
	sent := &heddlev1.AllocateRequest{
		Asks: slices.Repeat([]*heddlev1.Ask{{Request: request}}, 1000), Release: slices.Repeat([]string{"c1000-1000000000"}, 100_000),
	}
	encoded, err := proto.Marshal(sent)
	require.NoError(t, err)
	got := &heddlev1.AllocateRequest{}
	_, err = New().receive(t.Context(), encoded, got)
	require.NoError(t, err)
	require.True(t, proto.Equal(sent, got))

	text, err := protojson.Marshal(sent)
	require.NoError(t, err)
	var passed []byte
	post(New(), func(_ http.ResponseWriter, r *http.Request) { passed, _ = io.ReadAll(r.Body) }, string(text))
	require.Equal(t, text, passed)
}

func TestPunctuationInAStringWeighsNothing(t *testing.T) {
	const text = `{"a\\":"\"{,[:"}`
	var scale jsonScale
	for i := range len(text) {
		scale.add([]byte(text[i : i+1]))
	}
	require.Equal(t, len(text)+messageWeight+valueWeight, scale.weight)
}

func TestATenantsLargeRequestsLeaveRoomForOthers(t *testing.T) {
	in, large := New(), field(1, make([]byte, 7<<20))
	noisy, quiet := tenant.WithUser(t.Context(), "noisy"), tenant.WithUser(t.Context(), "quiet")
	var first *charge
	for range 5 {
		c, err := in.receive(noisy, large, &heddlev1.ApplyConfigRequest{})
		require.NoError(t, err)
		first = c
	}
	_, err := in.receive(noisy, large, &heddlev1.ApplyConfigRequest{})
	require.Equal(t, codes.ResourceExhausted, status.Code(err))
	require.ErrorContains(t, err, `user "noisy" has 35 MiB of large requests in progress`)

	_, err = in.receive(noisy, field(1, []byte("small")), &heddlev1.ApplyConfigRequest{})
	require.NoError(t, err)
	c, err := in.receive(quiet, large, &heddlev1.ApplyConfigRequest{})
	require.NoError(t, err)
	c.release()
	first.release()
	_, err = in.receive(noisy, large, &heddlev1.ApplyConfigRequest{})
	require.NoError(t, err)
}

func TestABodyIsChargedOnlyWhileItsCallLasts(t *testing.T) {
	in := New()
	held := func() int {
		had, _ := in.inProgress.Take(tenant.Tenant{}, maxInProgress+1)
		return had
	}
	during := 0
	post(in, func(http.ResponseWriter, *http.Request) { during = held() }, strings.Repeat(" ", 1<<20))
	require.Equal(t, 1<<20, during)
	require.Contains(t, post(in, nil, strings.Repeat(" ", heddlev1.MaxRequestBytes+1)).Body.String(), "at most 8 MiB")
	require.Zero(t, held())
}
