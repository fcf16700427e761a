// Package rules enforces the rules that the protos declare on their fields (see
// rules.proto). It is safe for concurrent use.
package rules

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"

	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

const (
	defaultMaxBytes = 253
	maxDuration     = 10 * 365 * 24 * time.Hour
)

// violation is a broken rule. Its path grows as the error returns.
type violation struct {
	path  string
	cause error
}

func (v *violation) Error() string { return strings.TrimPrefix(v.path, ".") + ": " + v.cause.Error() }

func under(step string, err error) error {
	if inner, ok := errors.AsType[*violation](err); ok {
		return &violation{step + inner.path, inner.cause}
	}
	return &violation{step, err}
}

// field is a field with its rules, which are too slow to read from its options each time.
type field struct {
	protoreflect.FieldDescriptor
	rules *heddlev1.Rules
}

var fieldsByMessage sync.Map

func fieldsOf(message protoreflect.MessageDescriptor) []field {
	if known, ok := fieldsByMessage.Load(message); ok {
		return known.([]field)
	}
	var fields []field
	for i := range message.Fields().Len() {
		f := message.Fields().Get(i)
		rules := proto.GetExtension(f.Options(), heddlev1.E_Rules).(*heddlev1.Rules)
		unsigned := f.Kind() == protoreflect.Uint32Kind || f.Kind() == protoreflect.Uint64Kind
		if rules != nil || !unsigned && f.Kind() != protoreflect.BoolKind {
			fields = append(fields, field{f, rules})
		}
	}
	fieldsByMessage.Store(message, fields)
	return fields
}

// Check returns the first broken rule, as "requests[0].count: must be at least 0".
func Check(message proto.Message) error { return checkMessage(message.ProtoReflect()) }

func checkMessage(m protoreflect.Message) error {
	for _, f := range fieldsOf(m.Descriptor()) {
		var err error
		switch {
		case !m.Has(f.FieldDescriptor):
			if f.rules.GetRequired() {
				err = errors.New("is required")
			}
		case f.IsMap():
			err = f.checkMap(m.Get(f.FieldDescriptor).Map())
		case f.IsList():
			err = f.checkList(m.Get(f.FieldDescriptor).List())
		default:
			err = f.checkValue(f.FieldDescriptor, m.Get(f.FieldDescriptor))
		}
		if err != nil {
			return under("."+string(f.Name()), err)
		}
	}
	return nil
}

func (f field) checkCount(count int) error {
	if most := int(f.rules.GetMaxItems()); most > 0 && count > most {
		return fmt.Errorf("has %d entries; the limit is %d", count, most)
	}
	return nil
}

func (f field) checkList(list protoreflect.List) error {
	if err := f.checkCount(list.Len()); err != nil {
		return err
	}
	for i := range list.Len() {
		if err := f.checkValue(f.FieldDescriptor, list.Get(i)); err != nil {
			return under(fmt.Sprintf("[%d]", i), err)
		}
	}
	return nil
}

func (f field) checkMap(entries protoreflect.Map) error {
	err := f.checkCount(entries.Len())
	if err != nil {
		return err
	}
	entries.Range(func(key protoreflect.MapKey, value protoreflect.Value) bool {
		if err = f.checkText(key.String()); err != nil {
			err = fmt.Errorf("a key %w", err)
		} else if err = f.checkValue(f.MapValue(), value); err != nil {
			err = under(fmt.Sprintf("[%q]", key.String()), err)
		}
		return err == nil
	})
	return err
}

func (f field) checkValue(kind protoreflect.FieldDescriptor, value protoreflect.Value) error {
	switch kind.Kind() {
	case protoreflect.StringKind:
		return f.checkText(value.String())
	case protoreflect.Int32Kind, protoreflect.Int64Kind:
		return f.checkNumber(float64(value.Int()))
	case protoreflect.Uint32Kind, protoreflect.Uint64Kind:
		return f.checkNumber(float64(value.Uint()))
	case protoreflect.DoubleKind:
		return f.checkNumber(value.Float())
	case protoreflect.EnumKind:
		if kind.Enum().Values().ByNumber(value.Enum()) == nil {
			return fmt.Errorf("%d is not a value of %s", value.Enum(), kind.Enum().Name())
		}
	case protoreflect.MessageKind:
		switch m := value.Message().Interface().(type) {
		case *wrapperspb.Int32Value:
			return f.checkNumber(float64(m.GetValue()))
		case *durationpb.Duration:
			if d := m.AsDuration(); !m.IsValid() || d < 0 || d > maxDuration {
				return errors.New("must be from zero to ten years")
			}
		default:
			return checkMessage(value.Message())
		}
	}
	return nil
}

func (f field) checkText(text string) error {
	switch most := cmp.Or(int(f.rules.GetMaxBytes()), defaultMaxBytes); {
	case len(text) > most:
		return fmt.Errorf("has %d bytes; the limit is %d", len(text), most)
	case !utf8.ValidString(text):
		return errors.New("is not UTF-8")
	case !f.rules.GetMultiline() && strings.ContainsFunc(text, unicode.IsControl):
		return errors.New("has a control character")
	case !f.rules.GetMultiline() && text != "" && strings.TrimSpace(text) == "":
		return errors.New("has nothing but spaces")
	}
	return nil
}

func (f field) checkNumber(n float64) error {
	least, most := f.rules.GetMin(), f.rules.GetMax()
	switch {
	case most != 0 && n > most:
		return fmt.Errorf("must be at most %.0f", most)
	case n >= least:
		return nil
	}
	return fmt.Errorf("must be at least %.0f", least) // NaN ends here too
}
