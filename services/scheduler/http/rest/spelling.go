package rest

import (
	"fmt"
	"strconv"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/heddle-sched/heddle/internal/duration"
	heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"
)

// respell turns a field's value as the command line takes it, such as running or
// 2d, into protobuf's spelling. That spelling stays as it is.
func respell(field protoreflect.FieldDescriptor, text string) (string, error) {
	switch {
	case field.Enum() != nil:
		return enumName(field.Enum().Values(), text)
	case isDuration(field):
		d, err := duration.Parse(text)
		return fmt.Sprintf("%d.%09ds", d/1e9, d%1e9), err
	}
	return text, nil
}

func isDuration(field protoreflect.FieldDescriptor) bool {
	return field.Message() != nil && field.Message().FullName() == "google.protobuf.Duration"
}

func enumName(values protoreflect.EnumValueDescriptors, text string) (string, error) {
	var words []string
	for i := range values.Len() {
		value := values.Get(i)
		name, word := string(value.Name()), heddlev1.WordOf(value)
		if text == name || text == strconv.Itoa(int(value.Number())) || word != "" && strings.EqualFold(text, word) {
			return name, nil
		}
		if word != "" {
			words = append(words, word)
		}
	}
	return "", fmt.Errorf("%.80q is not one of %s", text, strings.Join(words, ", "))
}
