package resource

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
	k8s "k8s.io/apimachinery/pkg/api/resource"
)

// MaxValue bounds one amount, in its resource's unit: 4Pi of bytes. Sums are
// checked against their own bound where they are made.
const MaxValue = 1 << 52

// leastBareSize is the smallest size that people may write without a unit.
const leastBareSize = 1 << 20

var (
	validName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._/-]{0,62}$`)
	// The library would spend minutes expanding an exponent such as 1e999999999.
	validQuantity = regexp.MustCompile(`^\+?([0-9]{1,20}\.?[0-9]{0,20}|\.[0-9]{1,20})([KMGTPE]i|[mkMGTPE]|[eE][-+]?[0-9]{1,2})?$`)
)

// InBytes reports whether the resource is a size in bytes: its name ends in
// memory, storage, disk or bytes.
func InBytes(name string) bool {
	return strings.HasSuffix(name, "memory") || strings.HasSuffix(name, "storage") ||
		strings.HasSuffix(name, "disk") || strings.HasSuffix(name, "bytes")
}

// PerWhole returns how many units make one whole core, device or byte.
func PerWhole(name string) int64 {
	if InBytes(name) {
		return 1
	}
	return 1000
}

// Whole converts a value to cores, devices or bytes, for plots and metrics.
func Whole(name string, value int64) float64 {
	return float64(value) / float64(PerWhole(name))
}

// Parse reads a quantity written as in Kubernetes, rounding up to a whole unit.
func Parse(name, text string) (int64, error) {
	if !validName.MatchString(name) {
		return 0, fmt.Errorf("%q is not a resource name: use up to 63 letters, digits and . _ / -, starting with a letter", name)
	}
	text = strings.TrimSpace(text)
	if !validQuantity.MatchString(text) {
		return 0, fmt.Errorf("%s: %q is not a quantity: write a number that is not negative, such as 2, 0.5, 500m or 4Gi", name, text)
	}
	quantity, err := k8s.ParseQuantity(text)
	if err != nil {
		return 0, fmt.Errorf("%s: %q: %w", name, text, err)
	}
	if most := MaxValue / PerWhole(name); quantity.CmpInt64(most) > 0 {
		return 0, fmt.Errorf("%s: %s is above the limit of %s", name, text, Format(name, most*PerWhole(name)))
	}
	if !InBytes(name) {
		return quantity.MilliValue(), nil
	}
	if number, milli := strings.CutSuffix(text, "m"); milli {
		return 0, fmt.Errorf("%s: %s means thousandths of a byte; did you mean %sMi?", name, text, number)
	}
	return quantity.Value(), nil
}

// ParseTyped is Parse for what a person wrote. It refuses a small size that has
// no unit: memory=4096 is never meant as bytes.
func ParseTyped(name, text string) (int64, error) {
	value, err := Parse(name, text)
	if text = strings.TrimSpace(text); err != nil || !lacksUnit(name, text, value) {
		return value, err
	}
	likely := "Mi"
	if value < 128 {
		likely = "Gi"
	}
	return 0, fmt.Errorf("%s: %s has no unit, and so means bytes; did you mean %s%s?", name, text, text, likely)
}

func lacksUnit(name, text string, value int64) bool {
	return InBytes(name) && !strings.HasSuffix(name, "bytes") && 0 < value && value < leastBareSize && !unicode.IsLetter(rune(text[len(text)-1]))
}

// Format writes a value exactly, in the shortest usual form that ParseTyped reads.
func Format(name string, value int64) string {
	if InBytes(name) {
		return formatSize(name, value)
	}
	return formatThousandths(value)
}

func formatSize(name string, value int64) string {
	if value%1024 == 0 {
		return k8s.NewQuantity(value, k8s.BinarySI).String()
	}
	text := k8s.NewQuantity(value, k8s.DecimalSI).String()
	if lacksUnit(name, text, value) {
		return formatThousandths(value) + "k"
	}
	return text
}

func formatThousandths(value int64) string {
	if value%1000 == 0 {
		return fmt.Sprint(value / 1000)
	}
	return strings.TrimRight(k8s.NewMilliQuantity(value, k8s.DecimalSI).AsDec().String(), "0")
}

// ParseMap reads quantities by resource name, as ParseTyped does.
func ParseMap(texts map[string]string) (List, error) {
	list := make(List, 0, len(texts))
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		value, err := ParseTyped(name, texts[name])
		if err != nil {
			return nil, err
		}
		if value != 0 {
			list = append(list, Amount{name, value})
		}
	}
	return list, nil
}

// ParseList reads "cpu=2,memory=4Gi".
func ParseList(text string) (List, error) {
	texts := map[string]string{}
	for part := range strings.SplitSeq(text, ",") {
		name, quantity, ok := strings.Cut(part, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not name=quantity, as in cpu=2,memory=4Gi", part)
		}
		name = strings.TrimSpace(name)
		if _, twice := texts[name]; twice {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		texts[name] = quantity
	}
	return ParseMap(texts)
}

// Brief writes a value for a table or a sentence: exactly if that is short, and otherwise as "~5.26Gi".
func Brief(name string, value int64) string {
	exact := Format(name, value)
	if len(exact) <= len("1536Mi") || !InBytes(name) {
		return exact
	}
	return "~" + strings.NewReplacer(" ", "", "B", "").Replace(humanize.IBytesN(uint64(value), 3))
}
