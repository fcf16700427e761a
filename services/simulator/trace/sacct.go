package trace

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/plural"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

const sacctCommand = "sacct -aXP -S now-30days -o JobID,User,Account,Partition,QOS,State,Submit,Start,End,Elapsed,Timelimit,AllocTRES"

var (
	// sacctTitles are those that no other table has.
	sacctTitles = strings.Fields("jobidraw alloccpus reqcpus elapsedraw timelimitraw nnodes allocnodes reqnodes reqmem")
	unfinished  = []string{"PENDING", "RUNNING", "SUSPENDED"}
)

func (l layout) isSacct() bool {
	return l.ruler != "" || l.has("AllocTRES") || l.has("ReqTRES") || slices.ContainsFunc(l.titles, func(title string) bool {
		return slices.Contains(sacctTitles, strings.ToLower(title)) || strings.EqualFold(title, "NCPUS") && (l.has("JobID") || l.has("Elapsed"))
	})
}

// sacct has the columns of Slurm's accounts. Where several tell one thing, the first that has a value counts.
type sacct struct {
	times
	id, user, account, partition, qos, state, limitMinutes, memory column
	cpus, nodes, tres, gres                                        []column
	// cut counts the rows in which sacct has shortened a value that is used.
	cut int
}

func findSacct(h *header) *sacct {
	s := &sacct{
		times: findTimes(h), id: h.find("name", "JobID", "JobIDRaw"), user: h.find("user", "UID"), account: h.find("group", "GID"),
		partition: h.find("queue", "Partition"), qos: h.find("qos"), state: h.find("State"),
		limitMinutes: h.find("TimelimitRaw"), memory: h.find("memory", "ReqMem"),
		cpus:  []column{h.find("cpu", "AllocCPUS"), h.find("NCPUS"), h.find("ReqCPUS")},
		nodes: []column{h.find("nodes", "AllocNodes"), h.find("NNodes"), h.find("ReqNodes")},
		tres:  []column{h.find("AllocTRES"), h.find("ReqTRES")}, gres: []column{h.find("AllocGRES"), h.find("ReqGRES")},
	}
	// Slurm shares by account, so that is a job's group here.
	if _, chosen := h.mapped["group"]; !chosen {
		s.account = cmp.Or(h.find("Account"), s.account)
	}
	s.submit = cmp.Or(s.submit, h.find("Eligible"), s.start)
	s.require(h, "export with "+sacctCommand)
	if !slices.ContainsFunc(slices.Concat(s.cpus, s.tres), column.exists) {
		h.lacks("AllocTRES", "export with "+sacctCommand)
	}
	for _, name := range h.unasked() {
		h.failf("--columns: %s is not used in the output of sacct", name)
	}
	return s
}

func (t *Trace) readSacct(src *source, l layout) error {
	h := t.newHeader(l)
	s := findSacct(h)
	err := t.readRows(src, h, func(r *row) error {
		if s.isStep(r) {
			return nil
		}
		job, reason := s.job(r)
		if reason != "" {
			t.Skipped.add(r.at.Line, reason)
		}
		if r.err != nil || reason != "" {
			return nil
		}
		if slices.ContainsFunc([]column{s.user, s.account, s.partition, s.tres[0], s.tres[1]}, func(c column) bool { return isCut(r.text(c)) }) {
			s.cut++
		}
		return t.add(r.at.Line, job, Owner{r.text(s.user), r.text(s.account), r.text(s.partition), r.text(s.qos)})
	})
	if err = cmp.Or(err, t.refuseSerialDates(), t.startAtZero()); err != nil {
		return err
	}
	t.notef("Each job is a gang with an equal task for each of its nodes, and may run on any node, whatever its partition.")
	if s.submit == s.start {
		t.notef("The export has no Submit column, so each job arrives when it started.")
	}
	if s.cut > 0 {
		t.notef("In %s, sacct cut a value short (+): names may have merged, and memory or GPUs may be missing. Export with -P.", plural.Of(s.cut, "job"))
	}
	return nil
}

func isCut(text string) bool { return strings.HasSuffix(text, "+") }

// isStep reports whether a row is a part of a job, such as 123.batch, which repeats its resources. A step has no user or partition.
func (s *sacct) isStep(r *row) bool {
	id := r.text(s.id)
	owner := cmp.Or(s.user, s.partition)
	return strings.Contains(id, ".") || (id == "" || isCut(id)) && owner.exists() && r.text(owner) == ""
}

func (s *sacct) job(r *row) (job Job, reason string) {
	job = Job{Name: r.text(s.id), Gang: true, Total: true}
	if reason = s.read(r, &job); reason != "" {
		return job, reason
	}
	if slices.Contains(unfinished, r.text(s.state)) {
		return job, notEnded
	}
	if text := r.value(s.limitMinutes); text != "" {
		if minutes := r.number(s.limitMinutes.title, text, 0, maxID); minutes <= maxRun.Minutes() {
			job.TimeLimit = scale(minutes, time.Minute)
		}
	}
	held := readTRES(r, s.tres)
	cores, nodes := cmp.Or(held.cpus, firstCount(r, s.cpus)), max(cmp.Or(held.nodes, firstCount(r, s.nodes)), 1)
	memory, gpus := cmp.Or(held.memory, s.askedMemory(r, cores, nodes)), cmp.Or(held.gpus, s.askedGPUs(r, nodes))
	if cores > maxProcessors || gpus > model.MaxGang || nodes > model.MaxGang || memory > resource.MaxValue {
		r.failf("the job is larger than any cluster: %.0f cpus, %.0f GPUs and %.0f bytes on %.0f nodes", cores, gpus, memory, nodes)
		return job, ""
	}
	job.Size = sizeOf(int64(cores*1000), int64(gpus*1000), int64(memory))
	job.Count = int32(evenTasks(job.Size, int(nodes)))
	return job, ""
}

// sizeOf makes a list from amounts in their units.
func sizeOf(cpu, gpu, memory int64) resource.List {
	size := resource.List{{Name: "cpu", Value: cpu}, {Name: "gpu", Value: gpu}, {Name: "memory", Value: memory}}
	return slices.DeleteFunc(size, func(a resource.Amount) bool { return a.Value <= 0 })
}

// tres is a job's totals of Slurm's "trackable resources".
type tres struct{ cpus, nodes, memory, gpus float64 }

// readTRES reads a list such as cpu=8,mem=62.50G,node=1,gres/gpu=1,gres/gpu:a100=1, whose last two name the same device.
func readTRES(r *row, columns []column) (total tres) {
	for _, c := range columns {
		var typed float64
		for entry := range strings.SplitSeq(r.text(c), ",") {
			switch name, value, _ := strings.Cut(entry, "="); {
			case isCut(entry):
			case name == "cpu":
				total.cpus = r.scaled(c, value, 1)
			case name == "node":
				total.nodes = r.scaled(c, value, 1)
			case name == "mem":
				total.memory = r.scaled(c, value, mebibyte)
			case name == "gres/gpu":
				total.gpus = r.scaled(c, value, 1)
			case strings.HasPrefix(name, "gres/gpu:"):
				typed += r.scaled(c, value, 1)
			}
		}
		if total.gpus = cmp.Or(total.gpus, typed); total != (tres{}) {
			break
		}
	}
	return total
}

// scaled reads a number that may end in K, M, G, T or P, for powers of 1024. A bare one counts units.
func (r *row) scaled(c column, text string, unit float64) float64 {
	if text == "" {
		return 0
	}
	if power := strings.IndexByte("KMGTP", text[len(text)-1]); power >= 0 {
		text, unit = text[:len(text)-1], math.Pow(1024, float64(power+1))
	}
	return math.Round(r.number(c.title, text, 0, maxID) * unit)
}

func firstCount(r *row, columns []column) float64 {
	for _, c := range columns {
		if count := r.scaled(c, r.value(c), 1); count > 0 {
			return count
		}
	}
	return 0
}

// askedMemory reads ReqMem, which ends in c if it is for each cpu and in n if it is for each node.
func (s *sacct) askedMemory(r *row, cores, nodes float64) float64 {
	text := strings.TrimSuffix(r.value(s.memory), "?")
	if isCut(text) {
		return 0
	}
	if each, ok := strings.CutSuffix(text, "c"); ok {
		return cores * r.scaled(s.memory, each, mebibyte)
	}
	if each, ok := strings.CutSuffix(text, "n"); ok {
		return nodes * r.scaled(s.memory, each, mebibyte)
	}
	return r.scaled(s.memory, text, mebibyte)
}

// askedGPUs reads the older lists, such as gpu:2 or gpu:v100:2. AllocGRES is for the whole job, and ReqGRES for each node.
func (s *sacct) askedGPUs(r *row, nodes float64) (gpus float64) {
	for i, times := range []float64{1, nodes} {
		for entry := range strings.SplitSeq(r.text(s.gres[i]), ",") {
			parts := strings.Split(strings.TrimPrefix(entry, "PER_NODE:"), ":")
			if count := parts[len(parts)-1]; parts[0] == "gpu" && count != "" && strings.Trim(count, "0123456789") == "" {
				gpus += times * r.scaled(s.gres[i], count, 1)
			} else if parts[0] == "gpu" {
				gpus += times
			}
		}
		if gpus > 0 {
			break
		}
	}
	return gpus
}
