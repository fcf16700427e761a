package results

import (
	"encoding/json"
	"fmt"
	"io"

	"github.com/heddle-sched/heddle/internal/report"
	"github.com/heddle-sched/heddle/services/scheduler/rpc/wire"
	"github.com/heddle-sched/heddle/services/simulator"
)

// EventLog returns an observer that writes each event as a line of JSON.
func EventLog(w io.Writer) simulator.Observer {
	encoder, converter := json.NewEncoder(w), &wire.Converter{}
	return func(step simulator.Step) error {
		for _, e := range step.Events {
			if err := encoder.Encode(report.EventOf(converter.Event(e))); err != nil {
				return fmt.Errorf("write the event log: %w", err)
			}
		}
		return nil
	}
}
