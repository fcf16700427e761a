// A module of its own, so that users of the SDK do not require chromedp.
// Heddle itself comes from go.work, which "go mod tidy" ignores: use "go get" here.
module github.com/heddle-sched/heddle/integration/browser

go 1.26.8

require github.com/chromedp/chromedp v0.24.0
