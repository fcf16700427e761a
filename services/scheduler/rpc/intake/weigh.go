package intake

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// weighParts returns the weight of an encoded message's parts. It stops once that passes
// maxWeight, and at anything malformed, which the decoder then refuses.
func weighParts(encoded []byte, message protoreflect.MessageDescriptor) (weight int) {
	for len(encoded) > 0 && weight <= maxWeight {
		number, kind, n := protowire.ConsumeField(encoded)
		if n < 0 {
			break
		}
		whole := encoded[:n]
		encoded, weight = encoded[n:], weight+valueWeight
		field := message.Fields().ByNumber(number)
		if field == nil || kind != protowire.BytesType {
			continue
		}
		_, _, tag := protowire.ConsumeTag(whole)
		content, _ := protowire.ConsumeBytes(whole[tag:])
		switch {
		case field.IsMap():
			weight += weighParts(content, field.Message())
		case field.Message() != nil:
			weight += messageWeight + weighParts(content, field.Message())
		case field.Kind() != protoreflect.StringKind && field.Kind() != protoreflect.BytesKind:
			weight += valueWeight * len(content) // packed numbers, of a byte or more each
		}
	}
	return weight
}

// jsonScale weighs the JSON that is added to it, in pieces of any size.
type jsonScale struct {
	weight            int
	inString, escaped bool
}

func (s *jsonScale) add(text []byte) {
	s.weight += len(text)
	for _, c := range text {
		switch {
		case s.escaped:
			s.escaped = false
		case c == '"':
			s.inString = !s.inString
		case s.inString:
			s.escaped = c == '\\'
		case c == '{':
			s.weight += messageWeight
		case c == ',' || c == ':' || c == '[':
			s.weight += valueWeight
		}
	}
}
