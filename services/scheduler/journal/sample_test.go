package journal

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

var update = flag.Bool("update", false, "write the sample of the present format, which must not have been released")

// everyField returns rows in which every field has a value of its own. Each string starts with text.
func everyField(text string) model.Durable {
	rows := model.Durable{Config: config.Default()}
	f := filler{text: text}
	var batch []*model.App
	for _, table := range []any{&rows.Apps, &batch, &rows.Queues, &rows.Nodes, &rows.Histories, &rows.Usage, &rows.UsageUntil} {
		f.fill(reflect.ValueOf(table).Elem())
	}
	batch[0].Spec.Open = false
	rows.Apps = append(rows.Apps, batch...)
	rows.Nodes[0].State = model.NodeAwaited
	return rows
}

type filler struct {
	text   string
	serial int64
}

func (f *filler) fill(v reflect.Value) {
	if set := v.Addr().MethodByName("Set"); strings.HasPrefix(v.Type().Name(), "ByTask") {
		f.serial += 3 // as for a map, its key and its value
		set.Call([]reflect.Value{reflect.ValueOf(int(f.serial - 1)), reflect.ValueOf(f.serial).Convert(set.Type().In(1))})
		return
	}
	f.serial++
	switch v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			f.fill(v.Field(i))
		}
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		f.fill(v.Elem())
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		f.fill(v.Index(0))
	case reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		f.fill(key)
		f.fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case reflect.String:
		v.SetString(fmt.Sprint(f.text, f.serial))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.Set(reflect.ValueOf(f.serial).Convert(v.Type()))
	}
}

// stored returns a journal that holds the rows.
func stored(t testing.TB, rows model.Durable) Records {
	backend := Records{}
	j, _ := open(t, backend)
	j.Append(rows)
	require.NoError(t, j.Commit(t.Context()))
	return backend
}

// A field that is added to a row fails here until it has a number in format.go and is copied both ways in rows.go.
func TestEveryFieldOfEveryRowIsStored(t *testing.T) {
	rows := everyField("not UTF-8 \xff")
	_, state := open(t, stored(t, rows))
	require.Equal(t, rows, state.Durable)
}

// From format 2 on, a sample is a backup and, as JSON, the rows that it holds.
func TestSamplesOfEachFormatStayReadable(t *testing.T) {
	present := everyField("text ")
	if *update {
		writeSample(t, present)
	}
	present.Config = nil
	for format := 2; format <= Format; format++ {
		file, err := os.ReadFile(samplePath(format, "backup"))
		require.NoError(t, err)
		_, state, err := ReadBackup(file, time.Time{})
		require.NoError(t, err)
		state.Config = nil

		var want model.Durable
		text, err := os.ReadFile(samplePath(format, "json"))
		require.NoError(t, err)
		require.NoError(t, json.Unmarshal(text, &want))
		require.Equal(t, want, state.Durable)
		if format == Format {
			require.True(t, reflect.DeepEqual(present, want), "the rows have changed. If format %d has been released, raise Format. "+
				"Then: go test ./services/scheduler/journal -run Samples -update", Format)
		}
	}
}

func samplePath(format int, ending string) string {
	return fmt.Sprintf("testdata/format-%d.%s", format, ending)
}

func writeSample(t *testing.T, rows model.Durable) {
	records := stored(t, rows)
	records[keyHeader] = seal(keyHeader, headerRecord{"SAMPLE", 1})
	file, _, err := Backup(records, time.Unix(0, 0))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(samplePath(Format, "backup"), file, 0o600))

	rows.Config = nil
	text, err := json.MarshalIndent(rows, "", " ")
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(samplePath(Format, "json"), append(text, '\n'), 0o600))
}
