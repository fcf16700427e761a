package rest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// bodies is protobuf's JSON mapping, and also reads what people type: a number
// for a quantity, and whatever respell takes. It refuses an unknown field.
type bodies struct{ runtime.JSONPb }

func (*bodies) NewDecoder(r io.Reader) runtime.Decoder {
	return runtime.DecoderFunc(func(into any) error {
		var body json.RawMessage
		if err := json.NewDecoder(r).Decode(&body); err != nil {
			return err
		}
		message := into.(proto.Message)
		if protojson.Unmarshal(body, message) == nil { // most bodies need no second pass
			return nil
		}
		body, err := respellMessage(body, message.ProtoReflect().Descriptor(), "")
		if err != nil {
			return err
		}
		return protojson.Unmarshal(body, message)
	})
}

// respellMessage leaves what it does not know for protojson to judge.
func respellMessage(object []byte, message protoreflect.MessageDescriptor, prefix string) ([]byte, error) {
	return replaceMembers(object, func(name string, value []byte) ([]byte, error) {
		switch field := fieldNamed(message, name); {
		case field == nil:
			return value, nil
		case field.IsMap() || field.IsList():
			return replaceMembers(value, func(key string, item []byte) ([]byte, error) {
				return respellValue(item, cmp.Or(field.MapValue(), field), fmt.Sprintf("%s%s[%.80s]", prefix, name, key))
			})
		default:
			return respellValue(value, field, prefix+name)
		}
	})
}

func respellValue(value []byte, field protoreflect.FieldDescriptor, path string) ([]byte, error) {
	isNumber := value[0] == '-' || '0' <= value[0] && value[0] <= '9'
	switch {
	case field.Kind() == protoreflect.StringKind && field.ContainingMessage().IsMapEntry() && value[0] != '"':
		if !isNumber {
			return nil, fmt.Errorf("%s must be text or a number", path)
		}
		return json.Marshal(string(value))
	case (field.Enum() != nil || isDuration(field)) && string(value) != "null":
		text := string(value)
		_ = json.Unmarshal(value, &text) // what is not a string is judged as it is written
		text, err := respell(field, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return json.Marshal(text)
	case field.Message() != nil:
		return respellMessage(value, field.Message(), path+".")
	}
	return value, nil
}

// replaceMembers passes each value of a valid JSON object or array through
// replace, and keeps all else, so that a key given twice is still refused.
func replaceMembers(text []byte, replace func(key string, value []byte) ([]byte, error)) ([]byte, error) {
	if text[0] != '{' && text[0] != '[' {
		return text, nil
	}
	in := json.NewDecoder(bytes.NewReader(text))
	if _, err := in.Token(); err != nil {
		return nil, err
	}
	var out []byte
	copied := 0
	for i := 0; in.More(); i++ {
		key := strconv.Itoa(i)
		if text[0] == '{' {
			name, err := in.Token()
			if err != nil {
				return nil, err
			}
			key = name.(string)
		}
		var value json.RawMessage
		if err := in.Decode(&value); err != nil {
			return nil, err
		}
		replaced, err := replace(key, value)
		if err != nil {
			return nil, err
		}
		end := int(in.InputOffset())
		out = append(append(out, text[copied:end-len(value)]...), replaced...)
		copied = end
	}
	return append(out, text[copied:]...), nil
}

func fieldNamed(message protoreflect.MessageDescriptor, name string) protoreflect.FieldDescriptor {
	return cmp.Or(message.Fields().ByJSONName(name), message.Fields().ByTextName(name))
}
