package trace

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/heddle-sched/heddle/internal/resource"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// yarnNode is the size that a NodeManager has by default.
var yarnNode = sizeOf(8000, 0, 8192*mebibyte)

// yarnApplication is an item of the ResourceManager's /ws/v1/cluster/apps.
type yarnApplication struct {
	ID    string `json:"id"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	// These are milliseconds since 1970, or 0. Despite its name, startedTime is that of submission.
	Submitted yarnNumber `json:"startedTime"`
	Launched  yarnNumber `json:"launchTime"`
	Finished  yarnNumber `json:"finishedTime"`

	MebibyteSeconds yarnNumber `json:"memorySeconds"`
	CoreSeconds     yarnNumber `json:"vcoreSeconds"`
	Others          struct {
		GPUSeconds gpuEntry `json:"entry"`
	} `json:"resourceSecondsMap"`
}

// yarnNumber may be written as a string.
type yarnNumber float64

func (n *yarnNumber) UnmarshalJSON(text []byte) error {
	if string(text) == "null" {
		return nil
	}
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if err == nil && !(math.Abs(value) <= math.MaxInt64) {
		err = strconv.ErrRange
	}
	*n = yarnNumber(value)
	return err
}

// gpuEntry picks the GPUs from a map's entries, which are an array, or values that repeat one key.
type gpuEntry float64

func (g *gpuEntry) UnmarshalJSONFrom(decoder *jsontext.Decoder) (err error) {
	entries := make([]struct {
		Key   string     `json:"key"`
		Value yarnNumber `json:"value"`
	}, 1)
	if decoder.PeekKind() == '[' {
		err = json.UnmarshalDecode(decoder, &entries)
	} else {
		err = json.UnmarshalDecode(decoder, &entries[0])
	}
	for _, entry := range entries {
		if entry.Key == "yarn.io/gpu" {
			*g = gpuEntry(entry.Value)
		}
	}
	return err
}

func (t *Trace) readYARN(src *source) error {
	s, launches := t.newJSONStream(src), false
	readApp := func() error {
		var app yarnApplication
		line, err := s.decode(&app)
		if err != nil {
			return err
		}
		launches = launches || app.Launched > 0
		return t.addYARN(line, &app)
	}
	// A reply is {"apps": {"app": [...]}}. A file may have several, or the applications alone.
	var readReply func() error
	readReply = func() error {
		return s.members(func(name string) error {
			switch {
			case name == "apps" && s.PeekKind() == '{':
				return readReply()
			case (name == "apps" || name == "app") && s.PeekKind() != 'n':
				return s.oneOrEach(readApp)
			}
			return s.fault(s.SkipValue())
		})
	}
	read := readApp
	if yarnReply.MatchString(src.opening) {
		read = readReply
	}
	if err := cmp.Or(s.all(read), t.startAtZero()); err != nil {
		return err
	}
	t.notef("YARN gives only totals. Each application is taken to hold its average from start to end, in equal tasks of about one vcore. " +
		"Its peaks and its master are not known, so waits at peaks and under limits on masters come out too short.")
	if launches {
		t.notef("A recorded wait is that until the master's launch. It leaves out the waits of later containers.")
	} else {
		t.notef("The export has no launchTime, so any wait is taken for run time.")
	}
	return nil
}

func (t *Trace) addYARN(line int, app *yarnApplication) error {
	// As milliseconds these would be in early 1970, and each job would seem a thousand times as wide.
	if app.Submitted >= 1e9 && app.Submitted < 1e10 {
		return t.at(line).Errorf("startedTime is %.0f, which looks like seconds since 1970; YARN's times are in milliseconds", app.Submitted)
	}
	start := max(app.Submitted, app.Launched)
	seconds := float64(app.Finished-start) / 1000
	cores, gpus, memory := float64(app.CoreSeconds)/seconds, float64(app.Others.GPUSeconds)/seconds, float64(app.MebibyteSeconds)/seconds*mebibyte
	reason := ""
	switch {
	case app.Submitted <= 0:
		reason = noArrival
	case app.Finished <= 0:
		reason = notEnded
	case seconds <= 0 || seconds > maxRun.Seconds() || float64(app.Finished) > float64(maxStamp.Milliseconds()):
		reason = noRunTime
	case app.CoreSeconds <= 0 && app.MebibyteSeconds <= 0:
		reason = "it has no memorySeconds or vcoreSeconds"
	case max(cores, gpus) > model.MaxTasks || memory > resource.MaxValue:
		reason = "its totals are too large for its run time"
	case t.names[app.ID] > 0:
		reason = "it is listed twice"
	}
	if reason != "" {
		t.Skipped.add(line, reason)
		return nil
	}
	millis := func(n yarnNumber) time.Duration { return scale(float64(n), time.Millisecond) }
	job := Job{Name: app.ID, At: millis(app.Submitted), Run: millis(app.Finished - start), Waited: unknown, Total: true}
	if app.Launched > 0 {
		job.Waited = millis(start - app.Submitted)
	}
	// No container has less than a vcore, so these are no larger than the real ones were on average.
	tasks := max(math.Ceil(max(cores, gpus)-0.0005), 1)
	job.Count = int32(tasks)
	job.Size = sizeOf(int64(math.Round(cores*1000)), int64(math.Round(gpus*1000)), int64(math.Round(memory/tasks/mebibyte)*tasks)*mebibyte)
	return t.add(line, job, Owner{User: app.User, Queue: app.Queue})
}
