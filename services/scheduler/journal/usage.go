package journal

import (
	"time"

	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// The stored format of use and of waits. The rules of format.go hold.

type useRecord struct {
	Ran       float64 `cbor:"1,keyasint,omitzero"`
	Lost      float64 `cbor:"2,keyasint,omitzero"`
	Preempted int     `cbor:"3,keyasint,omitzero"`
	Exited    int     `cbor:"4,keyasint,omitzero"`
}

func recordUse(u model.Use) useRecord {
	return useRecord{Ran: u.Ran, Lost: u.Lost, Preempted: u.Preempted, Exited: u.Exited}
}

func (r useRecord) row() model.Use {
	return model.Use{Ran: r.Ran, Lost: r.Lost, Preempted: r.Preempted, Exited: r.Exited}
}

type waitPartRecord struct {
	Cause   string `cbor:"1,keyasint,omitzero"`
	Queue   string `cbor:"2,keyasint,omitzero"`
	PerUser bool   `cbor:"3,keyasint,omitzero"`
	Time    int64  `cbor:"4,keyasint,omitzero"`
}

func recordWaitPart(p model.WaitPart) waitPartRecord {
	return waitPartRecord{Cause: string(p.Cause), Queue: p.Queue, PerUser: p.PerUser, Time: int64(p.Time)}
}

func (r waitPartRecord) row() model.WaitPart {
	return model.WaitPart{Hindrance: model.Hindrance{Cause: model.Cause(r.Cause), Queue: r.Queue, PerUser: r.PerUser}, Time: time.Duration(r.Time)}
}

// usageNameRecord is what follows prefixUsage.
type usageNameRecord struct {
	_           struct{} `cbor:",toarray"`
	From, To    int64
	Queue, User string
}

func usageName(k model.UsageKey) string {
	return string(must(encoding.Marshal(usageNameRecord{From: int64(k.From), To: int64(k.To), Queue: k.Queue, User: k.User})))
}

type usageRecord struct {
	Used []workRecord `cbor:"1,keyasint,omitzero"`
	Lost []workRecord `cbor:"2,keyasint,omitzero"`
}

// workRecord is in cores, devices or bytes, times seconds.
type workRecord struct {
	_     struct{} `cbor:",toarray"`
	Name  string
	Value float64
}

func recordWork(w model.ResourceSeconds) workRecord { return workRecord{Name: w.Name, Value: w.Value} }

func (r workRecord) row() model.ResourceSeconds {
	return model.ResourceSeconds{Name: r.Name, Value: r.Value}
}

func recordUsage(u *model.Usage) usageRecord {
	return usageRecord{Used: each(u.Used, recordWork), Lost: each(u.Lost, recordWork)}
}

func readUsage(records Records, name string) (*model.Usage, error) {
	var parts usageNameRecord
	err := decoding.Unmarshal([]byte(name), &parts)
	key := model.UsageKey{Period: model.Period{From: model.Time(parts.From), To: model.Time(parts.To)}, Queue: parts.Queue, User: parts.User}
	if err != nil || usageName(key) != name {
		return nil, Damaged("record %q names no period", prefixUsage+name)
	}
	var record usageRecord
	err = read(records, prefixUsage+name, &record)
	return &model.Usage{UsageKey: key, Used: each(record.Used, workRecord.row), Lost: each(record.Lost, workRecord.row)}, err
}
