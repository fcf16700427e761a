package heddlev1

import (
	"fmt"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"
)

// Enum is any of this package's enums.
type Enum interface {
	~int32
	protoreflect.Enum
}

// Word returns an enum value as people read it: "fair-share" for
// PREEMPTION_REASON_FAIR_SHARE. An unspecified or unknown value is "".
func Word[E Enum](value E) string {
	return WordOf(value.Descriptor().Values().ByNumber(value.Number()))
}

// WordOf is Word for a value's descriptor.
func WordOf(value protoreflect.EnumValueDescriptor) string {
	if value == nil || value.Number() == 0 {
		return ""
	}
	unspecified := value.Parent().(protoreflect.EnumDescriptor).Values().ByNumber(0)
	prefix := strings.TrimSuffix(string(unspecified.Name()), "UNSPECIFIED")
	return strings.ToLower(strings.ReplaceAll(string(value.Name())[len(prefix):], "_", "-"))
}

// Words lists the words of an enum's values, but for the unspecified one.
func Words[E Enum]() []string {
	values := E(0).Descriptor().Values()
	words := make([]string, 0, values.Len())
	for i := 1; i < values.Len(); i++ {
		words = append(words, Word(E(values.Get(i).Number())))
	}
	return words
}

// ParseWord reads what Word writes, in any letter case.
func ParseWord[E Enum](word string) (E, error) {
	words := Words[E]()
	for i, known := range words {
		if strings.EqualFold(known, word) {
			return E(E(0).Descriptor().Values().Get(i + 1).Number()), nil
		}
	}
	return 0, fmt.Errorf("%q is not one of %s", word, strings.Join(words, ", "))
}

// Ended reports whether the state is final.
func (x ApplicationState) Ended() bool { return x >= ApplicationState_APPLICATION_STATE_FINISHED }
