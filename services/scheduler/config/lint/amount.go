package lint

import (
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/heddle-sched/heddle/internal/resource"
)

// others stands for every resource that the configuration does not name.
const others = "*"

// amount is a part of the cluster plus a fixed quantity, in the resource's
// unit. Where the cluster's size is known, it is all fixed.
type amount struct{ part, fixed float64 }

func (a amount) plus(b amount) amount   { return amount{a.part + b.part, a.fixed + b.fixed} }
func (a amount) minus(b amount) amount  { return a.plus(b.times(-1)) }
func (a amount) times(f float64) amount { return amount{a.part * f, a.fixed * f} }
func (a amount) isZero() bool           { return a == amount{} }

// exceeds reports whether a is more than b whatever the cluster's size. It
// forgives the rounding in figures such as 33.34%.
func (a amount) exceeds(b amount) bool {
	const slack = 1e-3
	over := a.minus(b)
	partSlack, fixedSlack := slack*b.part, slack*math.Abs(b.fixed)+1
	return over.part >= -partSlack && over.fixed >= -fixedSlack && (over.part > partSlack || over.fixed > fixedSlack)
}

// least returns the lesser amount on a large cluster.
func least(a, b amount) amount {
	if b.part < a.part || b.part == a.part && b.fixed < a.fixed {
		return b
	}
	return a
}

// format writes "40%", "16Gi" or "75%-12Gi". Sizes are rounded to whole MiB.
func (a amount) format(name string) string {
	const mebibyte = 1 << 20
	size := math.Abs(a.fixed)
	if resource.InBytes(name) && size > mebibyte {
		size = math.Round(size/mebibyte) * mebibyte
	}
	fixed := resource.Format(name, int64(math.Round(min(size, 1<<62))))
	switch percent := round(100*a.part) + "%"; {
	case a.part == 0:
		return fixed
	case a.fixed == 0:
		return percent
	case a.fixed < 0:
		return percent + "-" + fixed
	default:
		return percent + "+" + fixed
	}
}

// describe is format for a sentence.
func (a amount) describe(name string) string {
	switch {
	case a.part == 0 && name == others:
		return "nothing"
	case a.part == 0:
		return a.format(name) + " " + name
	case name == others:
		return a.format(name) + " of the cluster"
	}
	return a.format(name) + " of the cluster's " + name
}

// round writes a number to four significant digits.
func round(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 4, 64), 64)
	return strconv.FormatFloat(value, 'f', -1, 64)
}

// Amounts has an entry for every resource, until it is compacted.
type Amounts map[string]amount

func (a Amounts) names() []string { return slices.Sorted(maps.Keys(a)) }

// compact returns a copy without the entries that equal the one for all others.
func (a Amounts) compact() Amounts {
	if a == nil {
		return nil
	}
	kept, rest := Amounts{}, a[others]
	for name, amount := range a {
		if name == others || amount != rest {
			kept[name] = amount
		}
	}
	return kept
}

// stated leaves out what is zero, and what the entry for all others covers.
func (a Amounts) stated() map[string]string {
	texts := map[string]string{}
	for name, amount := range a {
		if name == others && !amount.isZero() || name != others && amount.format(name) != a[others].format(name) {
			texts[name] = amount.format(name)
		}
	}
	return texts
}

// MarshalJSON writes texts by resource name, with * for all other resources.
func (a Amounts) MarshalJSON() ([]byte, error) { return json.Marshal(a.stated()) }

// String writes "40%", "cpu=4,memory=4Gi" or "gpu=16, else 100%".
func (a Amounts) String() string {
	texts := a.stated()
	rest := texts[others]
	delete(texts, others)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		pairs = append(pairs, name+"="+texts[name])
	}
	switch named := strings.Join(pairs, ","); {
	case a == nil:
		return ""
	case named != "" && rest != "":
		return named + ", else " + rest
	case named == "" && rest == "":
		return "0"
	default:
		return named + rest
	}
}
