package views_test

import (
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

func TestTheManualListsEveryRouteAndItsCallsWork(t *testing.T) {
	data, err := os.ReadFile("../../../../docs/rest.md")
	require.NoError(t, err)
	page, c := string(data), serve(t, views.Options{}, "queues: [{name: default}]")
	clustertest.Join(t, clustertest.Agent(c.server.Addr()))
	for _, route := range c.routes() {
		assert.Contains(t, page, "`"+route.method+" "+route.path+"`")
	}
	calls := regexp.MustCompile(`(?m)^curl (?:-N )?'?127.0.0.1:7071([^' \n]+)'?(?: --json '(.*)')?(?: -H 'Accept: (.*)')?$`).FindAllStringSubmatch(page, -1)
	require.Len(t, calls, strings.Count(page, "\ncurl "))
	for _, call := range calls {
		method := http.MethodGet
		if call[2] != "" {
			method = http.MethodPost
		}
		assert.Equal(t, http.StatusOK, c.open(method, call[1], call[2], "Accept", call[3]).StatusCode, call[0])
	}
}
