package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/heddle-sched/heddle/internal/workload"
)

// Kinds groups the nodes that differ only in name and rack, in order of first appearance.
func Kinds(nodes []Node) [][]Node {
	var kinds [][]Node
	places := map[string]int{}
	for _, node := range nodes {
		labels := maps.Clone(node.Labels)
		delete(labels, "rack")
		key := fmt.Sprint(node.Resources, node.Pool, labels)
		if _, known := places[key]; !known {
			places[key], kinds = len(kinds), append(kinds, nil)
		}
		kinds[places[key]] = append(kinds[places[key]], node)
	}
	return kinds
}

// ScaleCluster returns factor times as many nodes, and at least one, with each
// kind as near to its proportion as whole nodes allow.
func ScaleCluster(nodes []Node, factor float64) ([]Node, error) {
	total := max(math.Round(factor*float64(len(nodes))), 1)
	if total > workload.MaxCopies {
		return nil, fmt.Errorf("%.0f nodes would be more than the limit of %d", total, workload.MaxCopies)
	}
	kinds := Kinds(nodes)
	// Each kind gets the whole part of its share. What is left goes to the largest remainders.
	counts, order, left := make([]int, len(kinds)), make([]int, len(kinds)), int(total)
	for i, kind := range kinds {
		order[i], counts[i] = i, int(total)*len(kind)/len(nodes)
		left -= counts[i]
	}
	remainder := func(i int) int { return int(total) * len(kinds[i]) % len(nodes) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(remainder(b), remainder(a)) })
	for _, i := range order[:left] {
		counts[i]++
	}
	var scaled []Node
	for i, kind := range kinds {
		for n := range counts[i] {
			node := kind[n%len(kind)]
			if round := n / len(kind); round > 0 {
				node.Name += "#" + strconv.Itoa(round+1)
			}
			scaled = append(scaled, node)
		}
	}
	return scaled, nil
}

// ScaleLoad returns the time of an arrival if applications arrive factor times as fast.
func ScaleLoad(at time.Duration, factor float64) (time.Duration, error) {
	if factor == 1 {
		return at, nil
	}
	scaled := float64(at) / factor
	if scaled > float64(workload.MaxTime) {
		return 0, errors.New("an application would arrive after the limit of ten years")
	}
	return time.Duration(scaled).Round(time.Millisecond), nil
}
