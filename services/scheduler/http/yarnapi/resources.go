package yarnapi

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/heddle-sched/heddle/services/scheduler/http/local"
)

// The two resources that YARN has fields for.
const (
	memory = "memory"
	cpu    = "cpu"
)

// yarnNames are those of the devices that YARN knows.
var yarnNames = map[string]string{"gpu": "yarn.io/gpu"}

// size is memory in MiB and cpu in cores, before rounding.
type size struct{ mb, cores float64 }

func sizeOf(quantities map[string]string) size {
	return size{local.Amount(quantities, memory) / (1 << 20), local.Amount(quantities, cpu)}
}

func sizeOfWhole(amounts map[string]float64) size {
	return size{amounts[memory] / (1 << 20), amounts[cpu]}
}

func (s size) plus(t size, times float64) size {
	return size{s.mb + t.mb*times, s.cores + t.cores*times}
}

// whole rounds up, so that a little is not shown as nothing. Sums of thousandths are first freed of their float error.
func whole(amount float64) int64 { return int64(math.Ceil(math.Round(amount*1e6) / 1e6)) }

// left is what remains of a total, in figures that add up after rounding.
func left(total, used float64) int64 { return max(whole(total)-whole(used), 0) }

type resources struct {
	Memory int64 `json:"memory" xml:"memory"`
	VCores int64 `json:"vCores" xml:"vCores"`
	All    struct {
		List []resourceInformation `json:"resourceInformation" xml:"resourceInformation"`
	} `json:"resourceInformations" xml:"resourceInformations"`
}

type resourceInformation struct {
	Name  string `json:"name" xml:"name"`
	Type  string `json:"resourceType" xml:"resourceType"`
	Units string `json:"units" xml:"units"`
	Value int64  `json:"value" xml:"value"`
}

func resourcesOf(quantities map[string]string) resources {
	const countable = "COUNTABLE"
	s := sizeOf(quantities)
	r := resources{Memory: whole(s.mb), VCores: whole(s.cores)}
	r.All.List = []resourceInformation{{"memory-mb", countable, "Mi", r.Memory}, {"vcores", countable, "", r.VCores}}
	for _, name := range slices.Sorted(maps.Keys(quantities)) {
		if name != memory && name != cpu {
			r.All.List = append(r.All.List, resourceInformation{cmp.Or(yarnNames[name], name), countable, "", whole(local.Amount(quantities, name))})
		}
	}
	return r
}

// percent is the largest share that part has of any resource in total.
func percent(part, total map[string]string) float32 {
	largest := 0.0
	for name := range part {
		if all := local.Amount(total, name); all > 0 {
			largest = max(largest, local.Amount(part, name)/all)
		}
	}
	return float32(100 * largest)
}

// millis is 0 for a time that has not come.
func millis(t *timestamppb.Timestamp) int64 { return t.AsTime().UnixMilli() }

// leastPercent is the smallest share that a limit allows of any resource in total, which is the one that binds.
func leastPercent(limit, total map[string]string) float32 {
	least := 1.0
	for name := range total {
		if all := local.Amount(total, name); all > 0 {
			least = min(least, local.Amount(limit, name)/all)
		}
	}
	return float32(100 * least)
}
