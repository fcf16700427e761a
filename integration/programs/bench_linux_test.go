package programs

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkTrue runs 10,000 tasks of true through a scheduler and an agent, and then through
// xargs, as many at a time. Their share is the ratio of the two rates.
func BenchmarkTrue(b *testing.B) {
	const tasks = 10_000
	for _, perCore := range []int{1, 16} {
		b.Run(fmt.Sprint(perCore, "-per-core"), func(b *testing.B) {
			s, atOnce := newSite(b, ""), perCore*runtime.NumCPU()
			s.agent("--resources", fmt.Sprint("cpu=", atOnce))
			s.awaitNodes(1)
			var ours, theirs time.Duration
			for b.Loop() {
				began := time.Now()
				require.Contains(b, s.must(ann, fmt.Sprint("submit --wait -o json --resources cpu=1 --count ", tasks), "true"), fmt.Sprint(`"finished": `, tasks))
				ours += time.Since(began)

				xargs := exec.CommandContext(b.Context(), "xargs", "-n", "1", "-P", fmt.Sprint(atOnce), "true")
				xargs.Stdin, xargs.Env, began = strings.NewReader(strings.Repeat("x\n", tasks)), []string{"PATH=" + os.Getenv("PATH")}, time.Now()
				require.NoError(b, xargs.Run())
				theirs += time.Since(began)
			}
			b.ReportMetric(float64(b.N*tasks)/ours.Seconds(), "tasks/s")
			b.ReportMetric(float64(b.N*tasks)/theirs.Seconds(), "xargs/s")
			b.ReportMetric(theirs.Seconds()/ours.Seconds(), "share")
		})
	}
}
