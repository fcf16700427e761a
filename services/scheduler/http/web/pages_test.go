package web

import (
	"context"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/encoding/prototext"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// canned answers each method that it names with a message in text, and any other with an empty one.
type canned struct {
	grpc.ClientConnInterface
	replies map[string]string
}

func (c canned) Invoke(_ context.Context, method string, _, reply any, _ ...grpc.CallOption) error {
	return prototext.Unmarshal([]byte(c.replies[method[strings.LastIndex(method, "/")+1:]]), reply.(proto.Message))
}

// words returns a page without its markup.
func words(t *testing.T, path string, replies map[string]string) string {
	replies["GetCluster"] = "cluster {start_time {}}"
	response := httptest.NewRecorder()
	New(heddlev1.NewSchedulerServiceClient(canned{replies: replies}), &History{}).ServeHTTP(response, httptest.NewRequest("GET", path, nil))
	require.Equal(t, http.StatusOK, response.Code, response.Body.String())
	return strings.Join(strings.Fields(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(response.Body.String(), " ")), " ")
}

func TestANodesPageSaysWhoHoldsEachDevice(t *testing.T) {
	page := words(t, "/node?name=n", map[string]string{"GetNode": `node {name: "n"}`, "ListContainers": `
		containers {application: "big" resources {key: "gpu" value: "2"} devices {key: "gpu" value {indexes: [0, 3]}} time_limit {seconds: 7200}}
		containers {application: "a" resources {key: "gpu" value: "0.25"} devices {key: "gpu" value {indexes: 1}}}
		containers {application: "b" resources {key: "gpu" value: "0.5"} devices {key: "gpu" value {indexes: 1}}}`})
	assert.Contains(t, page, "gpu 0 100% big #0 gpu 1 75% a #0 b #0 gpu 3 100% big #0")
	assert.Contains(t, page, "gpu:0,3")
	assert.Contains(t, page, "limit 2 h")
}

func TestAQueuesPageShowsWhatIsRemembered(t *testing.T) {
	page := words(t, "/queue?path=root.ml", map[string]string{"ListQueues": `queues {path: "root.ml" leaf: true
		pools {pool: "default" remembered_use {seconds: 10800} credit {seconds: -300}}
		users {name: "ann" pools {pool: "default" remembered_use {seconds: 20} credit {seconds: 600}}}}`})
	assert.Contains(t, page, "Remembered use 3 h Credit −5 min")
	assert.Contains(t, page, "remembered use 20 s, credit 10 min")
}

func TestAnApplicationsPageShowsItsExpectedStart(t *testing.T) {
	start := prototext.Format(timestamppb.New(time.Now().Add(330 * time.Minute)))
	page := words(t, "/app?name=a", map[string]string{"Explain": `explanation {application {name: "a"} waits {expected_start_time {` + start + `}}}`})
	assert.Contains(t, page, "Expected to start in 5 h")
}
