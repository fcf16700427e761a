package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// Devices are those that a container holds on its node, by resource name.
type Devices map[string][]int

// DevicesOf converts a container's devices.
func DevicesOf(c *heddlev1.Container) Devices {
	if len(c.Devices) == 0 {
		return nil
	}
	devices := make(Devices, len(c.Devices))
	for name, held := range c.Devices {
		devices[name] = All(held.GetIndexes(), func(index int32) int { return int(index) })
	}
	return devices
}

// String writes "fpga:2 gpu:0,1", or nothing.
func (d Devices) String() string {
	return strings.Join(All(slices.Sorted(maps.Keys(d)), func(name string) string {
		return name + ":" + strings.Join(All(d[name], strconv.Itoa), ",")
	}), " ")
}
