package report

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
	k8s "k8s.io/apimachinery/pkg/api/resource"

	"github.com/heddle-sched/heddle/internal/resource"
)

// Quantities are exact amounts by resource name.
type Quantities map[string]string

// String writes the amounts for a table: "cpu=2,memory=4Gi".
func (q Quantities) String() string {
	return joinPairs(q, q.cell)
}

// cell is one amount for a table. A long size in bytes is rounded, and marked so.
func (q Quantities) cell(name string) string {
	exact, ok := q[name]
	if !ok {
		return "0"
	}
	if !resource.InBytes(name) {
		return exact
	}
	quantity, _ := k8s.ParseQuantity(exact)
	return resource.Brief(name, quantity.Value())
}

// amount is for drawing. A quantity that is left out is zero.
func (q Quantities) amount(name string) float64 {
	quantity, _ := k8s.ParseQuantity(q[name])
	return quantity.AsApproximateFloat64()
}

// outOf writes each amount beside its limit: "cpu=2/8,memory=4Gi/32Gi".
func (q Quantities) outOf(limit Quantities) string {
	return joinPairs(limit, func(name string) string { return q.cell(name) + "/" + limit.cell(name) })
}

func joinPairs(names map[string]string, value func(name string) string) string {
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(names)) {
		pairs = append(pairs, name+"="+value(name))
	}
	return orDash(strings.Join(pairs, ","))
}

// present keeps an empty map from being written as null.
func present(m map[string]string) map[string]string {
	if m == nil {
		return map[string]string{}
	}
	return m
}

// All converts each message. The result is never nil, so an empty list is written as [].
func All[M, R any](messages []M, convert func(M) R) []R {
	results := make([]R, len(messages))
	for i, message := range messages {
		results[i] = convert(message)
	}
	return results
}

func timeOf(stamp *timestamppb.Timestamp) time.Time {
	if stamp == nil {
		return time.Time{}
	}
	return stamp.AsTime()
}

func itoa(n int32) string { return strconv.Itoa(int(n)) }

func orDash(s string) string {
	if s == "" {
		return "-"
	}
	return s
}
