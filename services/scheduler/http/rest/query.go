package rest

import (
	"cmp"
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
	for key := range values {
		if err := checkParameter(message.ProtoReflect().Descriptor(), key); err != nil {
			return err
		}
	}
	return q.DefaultQueryParser.Parse(message, values, filter)
}

// checkParameter follows a key such as "filter.queue" or "labels[zone]" through a message.
func checkParameter(message protoreflect.MessageDescriptor, key string) error {
	path, _, _ := strings.Cut(key, "[")
	for name := range strings.SplitSeq(path, ".") {
		if message == nil {
			return fmt.Errorf("unknown parameter %q", key)
		}
		fields := message.Fields()
		field := cmp.Or(fields.ByJSONName(name), fields.ByTextName(name))
		if field == nil {
			known := make([]string, fields.Len())
			for i := range known {
				known[i] = fields.Get(i).JSONName()
			}
			return fmt.Errorf("unknown parameter %q%s", key, suggest.Hint(name, known))
		}
		message = field.Message()
	}
	return nil
}
