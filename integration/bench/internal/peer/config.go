package peer

import (
	"cmp"
	"fmt"
	"time"

	"github.com/apache/yunikorn-core/pkg/common/configs"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/common"
	"github.com/apache/yunikorn-scheduler-interface/lib/go/si"
	"go.yaml.in/yaml/v3"

	"github.com/heddle-sched/heddle/integration/bench/internal/trial"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/core"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// settings turn off all that the peer does beside scheduling. Its deadlock detection is off by default.
var settings = map[string]string{
	"log.level":                    "ERROR",
	configs.CMEventTrackingEnabled: "false",
	configs.HealthCheckInterval:    "0s",
}

// configOf returns the workload's tree in the peer's terms, which have no percentages.
func configOf(w *trial.Workload) (string, error) {
	guarantees := map[string]resource.List{}
	for _, figures := range core.Resolve(w.Config, config.DefaultPool, w.Capacity()) {
		guarantees[figures.Queue] = figures.Guarantee
	}
	// The peer refuses a delay of zero.
	properties := map[string]string{configs.PreemptionDelay: max(w.Config.Preemption.Delay, time.Nanosecond).String()}
	var convert func(parent string, queues []*config.Queue) []configs.QueueConfig
	convert = func(parent string, queues []*config.Queue) (converted []configs.QueueConfig) {
		for _, q := range queues {
			path := parent + "." + q.Name
			converted = append(converted, configs.QueueConfig{
				Name: q.Name, Parent: q.IsParent(), Properties: properties, Queues: convert(path, q.Queues),
				Resources: configs.Resources{Guaranteed: quantitiesOf(guarantees[path])},
			})
		}
		return converted
	}
	root := configs.QueueConfig{Name: configs.RootQueue, Parent: true, SubmitACL: "*", Queues: convert(config.RootName, w.Config.Root.Queues)}
	text, err := yaml.Marshal(configs.SchedulerConfig{
		Partitions: []configs.PartitionConfig{{Name: configs.DefaultPartition, Queues: []configs.QueueConfig{root}}},
	})
	return string(text), err
}

// nameOf returns the peer's name for a resource. Both count cpu in thousandths and memory in bytes.
func nameOf(amount resource.Amount) string {
	if amount.Name == "cpu" {
		return common.CPU
	}
	return amount.Name
}

func quantitiesOf(list resource.List) map[string]string {
	quantities := map[string]string{}
	for _, amount := range list {
		quantities[nameOf(amount)] = resource.Format(amount.Name, amount.Value)
	}
	return quantities
}

func resourceOf(list resource.List) *si.Resource {
	r := &si.Resource{Resources: map[string]*si.Quantity{}}
	for _, amount := range list {
		r.Resources[nameOf(amount)] = &si.Quantity{Value: amount.Value}
	}
	return r
}

func nodesOf(nodes []model.NodeSpec) *si.NodeRequest {
	request := &si.NodeRequest{RmID: managerID}
	for _, node := range nodes {
		request.Nodes = append(request.Nodes, &si.NodeInfo{
			NodeID: node.Name, Action: si.NodeInfo_CREATE, Attributes: map[string]string{}, SchedulableResource: resourceOf(node.Resources),
		})
	}
	return request
}

// submission is one application in the peer's messages.
type submission struct {
	app  *si.ApplicationRequest
	asks *si.AllocationRequest
}

func submissionsOf(apps ...model.AppSpec) (submissions []submission) {
	for _, app := range apps {
		user := cmp.Or(app.User, core.DefaultUser)
		submissions = append(submissions, submission{
			app: &si.ApplicationRequest{RmID: managerID, New: []*si.AddApplicationRequest{{
				ApplicationID: app.Name, QueueName: app.Queue, Ugi: &si.UserGroupInformation{User: user, Groups: []string{user}},
			}}},
			asks: asksOf(app, 0, app.Requests[0].Count),
		})
	}
	return submissions
}

// asksOf asks for the application's tasks from first up to end. The peer takes one message for each.
func asksOf(app model.AppSpec, first, end int) *si.AllocationRequest {
	request, size := &si.AllocationRequest{RmID: managerID}, resourceOf(app.Requests[0].Resources)
	policy := &si.PreemptionPolicy{AllowPreemptSelf: true, AllowPreemptOther: true}
	for task := first; task < end; task++ {
		request.Allocations = append(request.Allocations, &si.Allocation{
			AllocationKey: fmt.Sprint(app.Name, "/", task), ApplicationID: app.Name, ResourcePerAlloc: size, PreemptionPolicy: policy,
		})
	}
	return request
}
