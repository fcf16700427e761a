package heddlev1

import (
	"fmt"
	"maps"
	"slices"
)

// SetLastDevices records the devices of the container that was added last.
func (x *Containers) SetLastDevices(devices map[string][]int) {
	if len(devices) == 0 {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(devices)) {
		at := slices.IndexFunc(x.Devices, func(c *DeviceColumn) bool { return c.Resource == name })
		if at < 0 {
			at, x.Devices = len(x.Devices), append(x.Devices, &DeviceColumn{Resource: name})
		}
		column := x.Devices[at]
		column.Counts = append(column.Counts, make([]uint32, len(x.Ids)-len(column.Counts))...)
		column.Counts[len(x.Ids)-1] = uint32(len(devices[name]))
		for _, number := range devices[name] {
			column.Numbers = append(column.Numbers, uint32(number))
		}
	}
}

// DevicesByIndex returns the devices of each container that has any, by its place in the columns.
func (x *Containers) DevicesByIndex() (map[int]map[string][]int, error) {
	var all map[int]map[string][]int
	for _, column := range x.GetDevices() {
		numbers := column.GetNumbers()
		for i, count := range column.GetCounts() {
			if i >= len(x.GetIds()) || uint64(count) > uint64(len(numbers)) {
				return nil, fmt.Errorf("the counts of %q pass the end of the ids or of the numbers", column.GetResource())
			}
			for _, number := range numbers[:count] {
				if all == nil {
					all = map[int]map[string][]int{}
				}
				if all[i] == nil {
					all[i] = map[string][]int{}
				}
				all[i][column.GetResource()] = append(all[i][column.GetResource()], int(number))
			}
			numbers = numbers[count:]
		}
	}
	return all, nil
}
