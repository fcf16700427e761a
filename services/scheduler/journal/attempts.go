package journal

import "github.com/heddle-sched/heddle/services/scheduler/model"

type attemptRecord struct {
	Container uint64        `cbor:"1,keyasint,omitzero"`
	Request   string        `cbor:"2,keyasint,omitzero"`
	Task      int32         `cbor:"3,keyasint,omitzero"`
	Number    int32         `cbor:"4,keyasint,omitzero"`
	Node      string        `cbor:"5,keyasint,omitzero"`
	Started   int64         `cbor:"6,keyasint,omitzero"`
	Ended     int64         `cbor:"7,keyasint,omitzero"`
	Outcome   string        `cbor:"8,keyasint,omitzero"`
	Status    *statusRecord `cbor:"9,keyasint,omitzero"`
}

type statusRecord struct {
	Code    *int32 `cbor:"1,keyasint,omitzero"`
	Message string `cbor:"2,keyasint,omitzero"`
}

type startsRecord struct {
	Once  []rangeRecord `cbor:"1,keyasint,omitzero"`
	Again map[int]int   `cbor:"2,keyasint,omitzero"`
}

func recordAttempt(a model.Attempt) attemptRecord {
	return attemptRecord{
		Container: uint64(a.Container), Request: a.Request, Task: a.Task, Number: a.Number, Node: a.Node,
		Started: int64(a.Started), Ended: int64(a.Ended), Outcome: string(a.Outcome), Status: (*statusRecord)(a.Status),
	}
}

func (r attemptRecord) row() model.Attempt {
	return model.Attempt{
		Container: model.ContainerID(r.Container), Request: r.Request, Task: r.Task, Number: r.Number, Node: r.Node,
		Started: model.Time(r.Started), Ended: model.Time(r.Ended), Outcome: model.Outcome(r.Outcome), Status: (*model.ExitStatus)(r.Status),
	}
}

func recordStarts(s model.Starts) startsRecord {
	return startsRecord{Once: each(s.Once, recordRange), Again: s.Again.Map()}
}

func (r startsRecord) row() model.Starts {
	return model.Starts{Once: each(r.Once, rangeRecord.row), Again: model.ByTaskOf(r.Again)}
}
