package runtime

import heddlev1 "github.com/heddle-sched/heddle/proto/heddle/v1"

// MaxLogRead bounds one piece of a log, in bytes.
const MaxLogRead = 256 << 10

// Application names an application for good: another cluster uses the same ids.
type Application struct {
	Cluster string
	ID      uint64
	User    string
}

// Logs is implemented by a Runtime that keeps what its containers write. Its
// methods are called from any goroutine.
type Logs interface {
	// LoggedApplications returns the ids of a cluster's applications that have logs.
	LoggedApplications(cluster string) []uint64
	// ListLogs returns all of an application's logs, in any order.
	ListLogs(app Application) []*heddlev1.KeptLog
	// ReadLog returns at most MaxLogRead bytes and where they start, which is later than
	// offset if that part has been dropped. A negative offset counts back from the end.
	ReadLog(app Application, container uint64, offset int64) (data []byte, start int64, err error)
}
