package views_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

func TestUsageInEveryView(t *testing.T) {
	c := contended(t, views.Options{})
	series := c.scrape()
	lost := series[`heddle_queue_month_lost_resource_seconds{queue="root.lab.ml",resource="cpu"}`]
	assert.Positive(t, lost)
	assert.InDelta(t, series[`heddle_work_lost_resource_seconds_total{resource="cpu"}`], lost, 1e-6)
	assert.Greater(t, series[`heddle_queue_month_used_resource_seconds{queue="root.lab.ml",resource="cpu"}`], lost)

	list := c.get("/v1/usage?queue=root.lab.ml")
	assert.InDelta(t, lost, pick(t, list, "usage", 0, "lostResourceSeconds", "cpu"), 1e-6)
	user := pick(t, list, "usage", 0, "user").(string)
	assert.InDelta(t, lost, series[`heddle_user_month_lost_resource_seconds{resource="cpu",user="`+user+`"}`], 1e-6)

	first := c.get("/v1/usage?by=USAGE_KEY_QUEUE&pageSize=1")
	next := c.get("/v1/usage?by=USAGE_KEY_QUEUE&pageToken=" + pick(t, first, "nextPageToken").(string))
	assert.Equal(t, []any{"root.lab.ml", "root.prod"}, []any{pick(t, first, "usage", 0, "queue"), pick(t, next, "usage", 0, "queue")})

	assert.Contains(t, c.get("/usage"), ">root.lab.ml</a>")
	assert.Contains(t, c.get("/usage?by=user&since=365d"), "memory Gi-hours")
	for _, path := range []string{"/usage?since=long", "/usage?by=node", "/v1/usage?pageToken=x", "/v1/usage?startTime=2025-02-01T00:00:00Z&endTime=2025-01-01T00:00:00Z"} {
		code, _ := c.call(http.MethodGet, path, "")
		assert.Equal(t, http.StatusBadRequest, code, path)
	}
}
