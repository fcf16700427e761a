package yamlfile

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/heddle-sched/heddle/internal/duration"
	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/internal/suggest"
)

// booleans includes the words of YAML 1.1, which many tools still write.
var booleans = map[string]bool{"true": true, "yes": true, "on": true, "false": false, "no": false, "off": false}

// decodeScalar reads the text by the field's type, not by YAML's guess: the
// library would cut 1.5 down to a count of 1, and read 010 as 8.
func (n Node) decodeScalar(out reflect.Value) error {
	text := n.Text()
	switch target := out.Addr().Interface().(type) {
	case *time.Duration:
		return n.decodeDuration(target)
	case Enum:
		values := target.Values()
		i := slices.IndexFunc(values, func(value string) bool { return strings.EqualFold(value, text) })
		if i < 0 {
			return n.expected("one of "+strings.Join(values, ", "), suggest.Hint(text, values))
		}
		out.SetString(values[i])
		return nil
	}
	switch {
	case out.Kind() == reflect.String:
		if !n.IsScalar() {
			return n.Expected("a word or a number")
		}
		out.SetString(text)
	case out.Kind() == reflect.Bool:
		value, ok := booleans[strings.ToLower(text)]
		if !ok {
			return n.Expected("true or false")
		}
		out.SetBool(value)
	case out.CanFloat():
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
			return n.expected("a number", percentHint(text))
		}
		out.SetFloat(value)
	default:
		return n.decodeInteger(out)
	}
	return nil
}

func (n Node) decodeInteger(out reflect.Value) error {
	digits := strings.ReplaceAll(n.Text(), "_", "")
	form := "a whole number"
	var err error
	if out.CanUint() {
		var value uint64
		value, err = strconv.ParseUint(digits, 10, out.Type().Bits())
		out.SetUint(value)
		form += " that is not negative"
	} else {
		var value int64
		value, err = strconv.ParseInt(digits, 10, out.Type().Bits())
		out.SetInt(value)
	}
	if errors.Is(err, strconv.ErrRange) {
		return n.Expected("a number that fits in " + strconv.Itoa(out.Type().Bits()) + " bits")
	}
	if err != nil {
		return n.Expected(form)
	}
	return nil
}

func (n Node) decodeDuration(out *time.Duration) (err error) {
	if *out, err = duration.Parse(n.Text()); err == nil {
		return nil
	}
	hint := ""
	if _, err := duration.Parse(n.Text() + "s"); err == nil && !strings.HasSuffix(n.Text(), "n") {
		hint = "; did you mean " + n.Text() + "s?"
	}
	return n.expected(duration.Form, hint)
}

// Quantity reads an amount of the named resource. Its error has no position.
func (n Node) Quantity(name string) (int64, error) {
	if n.stored {
		return resource.Parse(name, n.Text())
	}
	return resource.ParseTyped(name, n.Text())
}

func percentHint(text string) string {
	if strings.HasSuffix(text, "%") {
		return "; leave out the %"
	}
	return ""
}
