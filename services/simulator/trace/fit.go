package trace

import (
	"cmp"
	"math"
	"slices"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// Fitted is the jobs of a trace that a cluster can run, shaped for it, in order of arrival.
type Fitted struct {
	trace *Trace
	jobs  []fittedJob
	// Skipped has the trace's, and the jobs that do not fit.
	Skipped Skips
}

type fittedJob struct{ index, tasks int32 }

// Fit shapes the jobs for a cluster, and skips those that could not run even if
// it were empty: they would wait to the end, and pass for victims of the policy.
// Where the size of a job's tasks is ours to choose, they have at most maxCPU, unless that is zero.
func (t *Trace) Fit(nodes []scenario.Node, maxCPU int64) *Fitted {
	f := &Fitted{trace: t, jobs: make([]fittedJob, 0, len(t.Jobs)), Skipped: slices.Clone(t.Skipped)}
	c := newCluster(nodes, maxCPU)
	for i := range t.Jobs {
		job := &t.Jobs[i]
		tasks := int(job.Count)
		if t.Format == SWF {
			tasks = c.pack(job)
		} else if job.Total {
			tasks = c.split(job)
		}
		if reason := c.obstacle(job, tasks); reason != "" {
			f.Skipped.add(int(job.line), reason)
		} else {
			f.jobs = append(f.jobs, fittedJob{int32(i), int32(tasks)})
		}
	}
	slices.SortFunc(f.jobs, func(a, b fittedJob) int {
		return cmp.Or(cmp.Compare(t.Jobs[a.index].At, t.Jobs[b.index].At), cmp.Compare(a.index, b.index))
	})
	return f
}

// Err says why there is no job, if there is none.
func (f *Fitted) Err() error {
	if len(f.jobs) == 0 {
		return f.trace.nothingToRun(f.Skipped)
	}
	return nil
}

// Len returns the number of jobs.
func (f *Fitted) Len() int { return len(f.jobs) }

// Job returns the job that arrives in the given place.
func (f *Fitted) Job(i int) *Job { return &f.trace.Jobs[f.jobs[i].index] }

// App returns a new submission of that job, which asks for no queue yet.
func (f *Fitted) App(i int) *scenario.App { return f.trace.app(f.Job(i), int(f.jobs[i].tasks)) }

// cluster is what decides how jobs are shaped. The numbers are whole processors.
type cluster struct {
	kinds [][]scenario.Node
	// smallest is the least that a node has, and common divides what each has.
	smallest, common, maxTask int
}

func newCluster(nodes []scenario.Node, maxCPU int64) *cluster {
	c := &cluster{kinds: scenario.Kinds(nodes), maxTask: int(maxCPU / resource.PerWhole("cpu"))}
	for _, kind := range c.kinds {
		if size := processors(kind[0].Resources); size > 0 {
			c.smallest, c.common = min(cmp.Or(c.smallest, size), size), gcd(c.common, size)
		}
	}
	return c
}

func processors(size resource.List) int { return int(size.Get("cpu") / resource.PerWhole("cpu")) }

func (c *cluster) obstacle(job *Job, tasks int) string {
	for request := range job.requests(tasks) {
		switch room := c.room(request); {
		case room == 0:
			return "no node is large enough for it, or in the pool or of the labels that it needs"
		case request.Gang && room < request.Count:
			return "it needs more than the whole cluster at once"
		}
	}
	return ""
}

// room counts the containers of a request that empty nodes could hold. It stops at enough, since every node may be of its own kind.
func (c *cluster) room(request model.Request) (count int) {
	for _, kind := range c.kinds {
		if admits(&kind[0], &request) {
			if count += timesIn(kind[0].Resources, request.Resources) * len(kind); count >= max(request.Count, 1) {
				break
			}
		}
	}
	return count
}

// admits reports whether nodes of this one's kind are where a request may run. Their racks differ, so any rack will do.
func admits(node *scenario.Node, request *model.Request) bool {
	for label, allowed := range request.Selector {
		isAllowed := func(value string) bool { return slices.Contains(allowed, value) }
		if value, has := node.Labels[label]; label != "rack" && (!has || !slices.ContainsFunc(slices.Collect(model.LabelValues(label, value)), isAllowed)) {
			return false
		}
	}
	_, labelled := node.Labels[request.Within]
	return (request.Within == "" || labelled) && (request.Pool == "" || request.Pool == cmp.Or(node.Pool, config.DefaultPool))
}

// timesIn returns how many tasks of a size a node holds.
func timesIn(node, size resource.List) int {
	times := int64(math.MaxInt32)
	for _, a := range size {
		times = min(times, node.Get(a.Name)/a.Value)
	}
	return int(times)
}

// pack returns the fewest equal tasks, of a job that is only a number of processors, that can use every node.
func (c *cluster) pack(job *Job) int {
	total := processors(job.Size)
	size := total
	if size > c.smallest {
		size = gcd(size, c.common)
	}
	if c.maxTask > 0 && size > c.maxTask {
		size = gcd(size, c.maxTask)
	}
	return total / size
}

// split returns the fewest tasks, from the job's own count up, that some node holds.
func (c *cluster) split(job *Job) int {
	fewest := int64(math.MaxInt32)
	for _, kind := range c.kinds {
		var tasks int64
		for _, a := range job.Size {
			offered := kind[0].Resources.Get(a.Name)
			if a.Name == "cpu" && c.maxTask > 0 {
				offered = min(offered, cpus(c.maxTask)[0].Value)
			}
			if offered == 0 {
				tasks = math.MaxInt32
				break
			}
			tasks = max(tasks, (a.Value+offered-1)/offered)
		}
		if fewest = min(fewest, tasks); fewest <= int64(job.Count) {
			break
		}
	}
	if fewest > model.MaxGang {
		return int(job.Count)
	}
	return evenTasks(job.Size, max(int(fewest), int(job.Count)))
}

// evenTasks returns the fewest tasks, from a number up, of which none has some GPUs and a part of another.
func evenTasks(total resource.List, tasks int) int {
	one := resource.PerWhole("gpu")
	gpus := int((total.Get("gpu") + one - 1) / one)
	for tasks < gpus && (gpus%tasks != 0 || total.Get("gpu")%one != 0) {
		tasks++
	}
	return tasks
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
