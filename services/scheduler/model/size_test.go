package model

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// A field that can hold text fails here until Bytes counts it.
func TestBytesCountsEveryFieldThatCanGrow(t *testing.T) {
	for _, empty := range []interface{ Bytes() int }{&AppSpec{}, &Request{}} {
		for field, value := range reflect.ValueOf(empty).Elem().Fields() {
			before := empty.Bytes()
			if grow(value) {
				require.GreaterOrEqual(t, empty.Bytes()-before, grown, field.Name)
			}
		}
	}
}

const grown = 1000

// grow puts that many bytes of text in v, if it can hold any.
func grow(v reflect.Value) (grew bool) {
	switch v.Kind() {
	case reflect.String:
		v.SetString(strings.Repeat("x", grown))
		return true
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return grow(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), grown, grown))
		return true
	case reflect.Map:
		key := reflect.New(v.Type().Key()).Elem()
		grew = grow(key)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, reflect.Zero(v.Type().Elem()))
	case reflect.Struct:
		for _, field := range v.Fields() {
			grew = grow(field) || grew
		}
	}
	return grew
}

func TestCheckSize(t *testing.T) {
	usual := Request{Name: "shard-999", Selector: map[string][]string{"zone": {"a", "b", "c"}}, PreferNodes: []string{"n-1", "n-2", "n-3"}}
	require.NoError(t, (&AppSpec{Requests: slices.Repeat([]Request{usual}, MaxRequests)}).CheckSize())

	err := (&AppSpec{Master: &Request{Payload: make([]byte, MaxSpecBytes)}}).CheckSize()
	require.ErrorIs(t, err, ErrInvalid)
	require.ErrorContains(t, err, "the limit is 1048576")

	choosy := Request{Selector: map[string][]string{"zone": make([]string, 1000)}}
	require.NoError(t, (&AppSpec{Requests: slices.Repeat([]Request{choosy}, 10)}).CheckSize())
	require.ErrorContains(t, (&AppSpec{Requests: slices.Repeat([]Request{choosy}, 11)}).CheckSize(), "selectors have 11000 values")
}
