package rest

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/heddle-sched/heddle/internal/suggest"
)

// strictQuery refuses a parameter that names no field. The gateway would ignore
// it, and a mistyped filter would then match everything.
type strictQuery struct{ runtime.DefaultQueryParser }

func (q *strictQuery) Parse(message proto.Message, values url.Values, filter *utilities.DoubleArray) error {
	respelled := make(url.Values, len(values))
	for key, texts := range values {
		field, err := parameter(message.ProtoReflect().Descriptor(), key)
		if err != nil {
			return err
		}
		if field.IsList() && field.Enum() != nil {
			texts = strings.Split(strings.Join(texts, ","), ",")
		}
		for _, text := range texts {
			if text, err = respell(field, text); err != nil {
				return fmt.Errorf("%s: %w", key, err)
			}
			respelled.Add(key, text)
		}
	}
	return q.DefaultQueryParser.Parse(message, respelled, filter)
}

// parameter follows a key such as "filter.queue" or "labels[zone]" through a message.
func parameter(message protoreflect.MessageDescriptor, key string) (field protoreflect.FieldDescriptor, err error) {
	path, _, _ := strings.Cut(key, "[")
	for name := range strings.SplitSeq(path, ".") {
		if message == nil {
			return nil, fmt.Errorf("unknown parameter %q", key)
		}
		if field = fieldNamed(message, name); field == nil {
			known := make([]string, message.Fields().Len())
			for i := range known {
				known[i] = message.Fields().Get(i).JSONName()
			}
			return nil, fmt.Errorf("unknown parameter %q%s", key, suggest.Hint(name, known))
		}
		message = field.Message()
	}
	return field, nil
}
