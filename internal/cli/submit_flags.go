package cli

import (
	"errors"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/heddle-sched/heddle/internal/resource"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// specFlags describe an application with one request.
type specFlags struct {
	app               heddlev1.ApplicationSpec
	tasks             heddlev1.Request
	fake              heddlev1.FakeContainer
	resources, master resource.List
}

// addSpecFlags adds the flags, none of which can be used with the flag named instead.
func addSpecFlags(cmd *cobra.Command, instead string) *specFlags {
	s := &specFlags{tasks: heddlev1.Request{NodeSelector: map[string]*heddlev1.LabelValues{}}}
	s.app.Labels = map[string]string{}
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SortFlags = false
	flags.StringVar(&s.app.Name, "name", "", "the application's `name` (default: generated)")
	flags.StringVar(&s.app.Queue, "queue", "", "the queue's `path` (default: as the placement rules say, or root.default)")
	flags.Int32Var(&s.tasks.Count, "count", 1, "number of tasks")
	flags.Var(resourcesFlag(&s.resources), "resources", "what each task needs, such as cpu=2,memory=4Gi")
	flags.Var(durationFlag(&s.fake.Duration), "duration", "how long each fake task runs (default: until it is stopped)")
	flags.StringVar(&s.app.User, "user", "", "the owner's `name`; with credentials, only an operator may name another (default: yours, or nobody)")
	flags.StringSliceVar(&s.app.Groups, "group", nil, "the owner's `groups`; with credentials, only an operator may choose them")
	flags.Var(priorityFlag(&s.app.Priority), "priority", "higher goes first (default: the queue's)")
	flags.Var(resourcesFlag(&s.master), "master", "what the application's master needs (default: no master)")
	flags.BoolVar(&s.tasks.Gang, "gang", false, "start the tasks together or not at all")
	flags.StringVar(&s.tasks.Within, "within", "", "keep a gang on nodes that share one value of this `label`, such as rack")
	flags.Var(durationFlag(&s.tasks.TimeLimit), "time-limit", "stop a task this long after its start, and fail (default: the queue's)")
	flags.Var(durationFlag(&s.tasks.Checkpoint), "checkpoint", "how often a task saves its work, from which it resumes (default: never)")
	flags.StringVar(&s.tasks.Pool, "pool", "", "`name` of the pool to run in (default: the queue's)")
	flags.Var(labelsFlag(s.addSelector), "selector", "run only on nodes with this label; repeat a key to allow several values")
	flags.Var(durationFlag(&s.app.Lifetime), "lifetime", "end the application this long after submission")
	flags.Var(mapFlag(s.app.Labels), "label", "a label to find the application by; may be repeated")
	flags.StringSliceVar(&s.app.DependsOn, "depends-on", nil, "wait until the applications with these `names` have finished, and fail if one does not")
	flags.BoolVar(&s.app.AtMostOnce, "at-most-once", false, "fail rather than start a task twice, even after preemption or a lost node")
	flags.Float64Var(&s.fake.FailureRate, "failure-rate", 0, "the chance, from 0 to 1, that an attempt at a task fails")
	flags.BoolVar(&s.fake.Yields, "yields", false, "tasks exit as soon as they are warned")
	s.addProgramFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) {
		cmd.Flags().AddFlag(flag)
		cmd.MarkFlagsMutuallyExclusive(instead, flag.Name)
	})
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("queue", completeQueues))
	return s
}

func (s *specFlags) addSelector(key, value string) {
	s.tasks.NodeSelector[key] = &heddlev1.LabelValues{Values: append(s.tasks.NodeSelector[key].GetValues(), value)}
}

func (s *specFlags) spec() (*heddlev1.ApplicationSpec, error) {
	if s.resources == nil {
		return nil, errors.New("say what each task needs, as in --resources cpu=1,memory=2Gi, or name a file with -f")
	}
	if s.tasks.Count < 1 {
		return nil, errors.New("--count must be at least 1")
	}
	if s.tasks.Within != "" && !s.tasks.Gang {
		return nil, errors.New("--within keeps a gang together: add --gang")
	}
	if err := s.completeProgram(); err != nil {
		return nil, err
	}
	s.tasks.Resources, s.tasks.Fake = s.resources.Strings(), &s.fake
	s.app.Requests = []*heddlev1.Request{&s.tasks}
	if s.master != nil {
		s.app.Master = &heddlev1.Request{Resources: s.master.Strings(), Pool: s.tasks.Pool}
	}
	return &s.app, nil
}
