package views_test

import (
	"fmt"
	"html"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
	"github.com/heddle-sched/heddle/services/scheduler/http/views"
)

func TestEveryLinkLeadsToAPage(t *testing.T) {
	pooled := contended(t, views.Options{})
	agent := clustertest.Agent(pooled.server.Addr())
	agent.Nodes = agent.Nodes[:1]
	agent.Nodes[0].Name, agent.Nodes[0].Pool = "spare", "spot"
	clustertest.Join(t, agent)

	links := regexp.MustCompile(`(?:href|src)="([^"#]+)"`)
	for c, least := range map[*cluster]int{serve(t, views.Options{}, twoTeams): 15, pooled: 50} {
		seen, left := map[string]bool{"/": true}, []string{"/"}
		for ; len(left) > 0; left = left[1:] {
			for _, match := range links.FindAllStringSubmatch(c.get(left[0]), -1) {
				link := html.UnescapeString(match[1])
				if link[0] == '?' {
					link = regexp.MustCompile(`^[^?]*`).FindString(left[0]) + link
				}
				if assert.Regexp(t, `^/[^/]|^/$`, link, "it leaves the scheduler") && !seen[link] {
					seen[link], left = true, append(left, link)
				}
			}
		}
		assert.GreaterOrEqual(t, len(seen), least)
	}
}

func TestPagingShowsEachApplicationOnce(t *testing.T) {
	c := serve(t, views.Options{}, twoTeams)
	var want, got []string
	for i := range 60 {
		name := fmt.Sprint("etl-", i)
		code, reply := c.call("POST", "/v1/applications", `{"application": {"name": "`+name+`", "queue": "root.prod", "open": true}}`)
		assert.Equal(t, 200, code, reply)
		want = append([]string{name}, want...)
	}
	for next := []string{"", "?search=ETL"}; next != nil; {
		page := c.get("/apps" + html.UnescapeString(next[1]))
		for _, name := range regexp.MustCompile(`>(etl-\d+)<`).FindAllStringSubmatch(page, -1) {
			got = append(got, name[1])
		}
		next = regexp.MustCompile(`rel="next" href="([^"]+)"`).FindStringSubmatch(page)
	}
	assert.Equal(t, want, got)
}

func TestABadAddressGetsAPageThatSaysWhy(t *testing.T) {
	c := serve(t, views.Options{}, twoTeams)
	for path, want := range map[string]struct {
		code     int
		mentions string
	}{
		"/queue?path=root.prd": {404, "did you mean root.prod?"},
		"/?pool=none":          {404, "no pool named"},
		"/app?id=a1-9":         {404, "a1-9"},
		"/app":                 {400, "name or id"},
		"/apps?state=asleep":   {400, "is not one of"},
		"/nodes?after=%21":     {400, "page_token"},
		"/static/":             {404, "no page at"},
	} {
		code, page := c.call("GET", path, "")
		assert.Equal(t, want.code, code, path)
		assert.Contains(t, page, want.mentions, path)
		assert.Contains(t, page, `id="content"`, path)
	}
}

func TestAQueuesPageShowsEachUsersLimitsAndMasters(t *testing.T) {
	page := contended(t, views.Options{}).get("/queue?path=root.lab.ml")
	row := regexp.MustCompile(`(?s)<tbody id="user-ada">.*?<tr data-resource="cpu">.*?</tr>`).FindString(page)
	var cells []string
	for _, cell := range regexp.MustCompile(`<data[^>]*>([^<]*)`).FindAllStringSubmatch(row, -1) {
		cells = append(cells, cell[1])
	}
	assert.Equal(t, []string{"5", "5", "8", "1", "4"}, cells, "used, limit, cap, masters, master limit")
}
