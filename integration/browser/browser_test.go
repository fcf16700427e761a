package browser

import (
	"context"
	"fmt"
	"net/url"
	"os/exec"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/integration/harness"
	"github.com/heddle-sched/heddle/internal/testkit/clustertest"
)

// tab is a browser tab on a cluster's pages.
type tab struct {
	*cluster
	ctx context.Context
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	require.NoError(b.t, chromedp.Do(b.ctx, steps...))
}

// await waits until an expression's text contains all that is wanted. It outlasts navigations.
func (b tab) await(expression string, wanted ...string) {
	b.t.Helper()
	harness.Eventually(b.t, func(t *assert.CollectT) {
		text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
		require.NoError(t, err)
		for _, part := range wanted {
			assert.Contains(t, text, part)
		}
	})
}

func (b tab) sees(selector string, wanted ...string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q).innerText", selector), wanted...)
}

// follow uses a link by keyboard.
func (b tab) follow(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("(e => (e.focus(), document.activeElement === e))(document.querySelector(%q))", selector), "true")
	b.do(chromedp.KeyEvent(kb.Enter))
}

func TestInABrowser(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	// The sandbox cannot start as root or in most containers, and the pages are the test's own.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.WindowSize(1320, 900))
	allocator, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	defer cancel()
	ctx, cancel := chromedp.NewContext(allocator)
	defer cancel()
	require.NoError(t, chromedp.Do(ctx))

	for name, test := range map[string]func(tab){
		"the tree leads to why an application waits":    treeLeadsToAReason,
		"a preemption appears":                          preemptionAppears,
		"markup is shown as text":                       markupIsText,
		"a refresh keeps the focus and what was typed":  refreshKeepsFocus,
		"the plot loads, and nothing breaks the policy": plotLoads,
	} {
		t.Run(name, func(t *testing.T) {
			bounded, cancel := context.WithTimeout(ctx, 2*harness.Patience)
			defer cancel()
			test(tab{start(t), bounded})
		})
	}
}

func treeLeadsToAReason(b tab) {
	b.run(tasks("first", "root.lab.small", "ada", 2), 2)
	b.run(tasks("second", "root.lab.small", "ada", 1), 0)
	explanation, err := b.sdk.App("second").Explain(b.t.Context())
	require.NoError(b.t, err)

	b.do(chromedp.Navigate(b.URL))
	b.follow(`[id="queue-root.lab.small"] .waiting a`)
	b.sees("#apps tbody", "second", "the queue's max")
	b.await(`document.querySelectorAll("#apps tbody tr").length === 1`, "true")
	b.follow("#apps .cause")
	b.sees(".wait", "Waiting for the queue's max", explanation.Waits[0].Text)
}

func preemptionAppears(b tab) {
	b.run(tasks("borrower", "root.lab.ml", "ada", 8), 8)
	b.do(chromedp.Navigate(b.URL + "/preemptions"))
	b.sees("#feed", "Nothing has been preempted")
	b.await(`window.sameDocument = true`, "true")
	b.run(tasks("owner", "root.prod", "ben", 1), 1)
	b.sees("#feed tbody tr", "borrower", "ada in root.lab.ml", "1 container", "owner", "in root.prod", "to meet a queue's guarantee")
	b.await(`window.sameDocument`, "true")
}

func markupIsText(b tab) {
	const markup = `"><b id=x>&amp;</b><script>alert(1)</script>{{1}}`
	agent := clustertest.Agent(b.Addr)
	agent.Nodes = agent.Nodes[:1]
	agent.Nodes[0].Name, agent.Nodes[0].Labels = markup, map[string]string{"zone": markup}
	clustertest.Join(b.t, agent)
	spec := tasks(markup, "root.adhoc."+markup, markup, 13)
	spec.Requests[0].Name = markup
	b.run(spec, 12)
	b.run(tasks("owner", "root.prod", "ben", 1), 1)

	escaped := url.QueryEscape(markup)
	for _, path := range []string{
		"/", "/queue?path=root.adhoc." + escaped, "/apps?search=" + escaped + "&user=" + escaped, "/app?name=" + escaped,
		"/nodes", "/node?name=" + escaped, "/preemptions", "/queue?path=" + escaped,
	} {
		b.do(chromedp.Navigate(b.URL + path))
		b.sees("main", markup)
		b.await(`document.querySelector("#x, body script") === null`, "true")
	}
	b.do(chromedp.Navigate(b.URL))
	b.follow("#tree tbody tr:nth-child(3) th a")
	b.sees("h1", "root.adhoc."+markup)
}

func refreshKeepsFocus(b tab) {
	b.run(tasks("other", "root.prod", "ada", 1), 1)
	b.run(tasks("etl-1", "root.prod", "ada", 1), 1)
	b.do(chromedp.Navigate(b.URL+"/apps"), chromedp.KeyEvent("/"))
	b.await(`document.activeElement.name`, "search")
	// chromedp sends a key's character apart from the press, so the page cannot hold it back as it does a keyboard's.
	b.do(chromedp.KeyEvent(kb.Backspace + "etl"))
	b.await(`document.querySelectorAll("#apps tbody tr").length === 1`, "true")
	b.await(`[location.search, document.activeElement.name, document.activeElement.value]`, "?search=etl,search,etl")

	b.do(chromedp.KeyEvent(kb.Tab + kb.Tab))
	b.await(`document.activeElement.textContent`, "etl-1")
	b.run(tasks("etl-2", "root.prod", "ada", 1), 1)
	b.await(`document.querySelector("#apps tbody tr").innerText`, "etl-2")
	b.await(`[document.activeElement.tagName, document.activeElement.textContent, document.forms[0].search.value]`, "A,etl-1,etl")
}

func plotLoads(b tab) {
	b.run(tasks("half", "root.prod", "ada", 4), 4)
	b.do(chromedp.Navigate(b.URL))
	b.await(`document.querySelector("#utilization .legend").innerText`, "cpu 50%", "memory 25%")
	b.await(`document.querySelector(".plot").naturalWidth > 0`, "true")

	// The policy is in force if it reports an inline style, and the page keeps to it if that is the only report.
	b.await(`(window.reports = [], new ReportingObserver(r => reports.push(...r), {buffered: true, types: ["csp-violation"]}).observe(),
		document.body.setAttribute("style", "color: red"), true)`, "true")
	b.await(`JSON.stringify(reports.map(r => r.body.effectiveDirective))`, `["style-src-attr"]`)
}
