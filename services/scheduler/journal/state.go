package journal

import (
	"encoding/binary"
	"maps"
	"slices"

	"github.com/heddle-sched/heddle/services/scheduler/config"
	"github.com/heddle-sched/heddle/services/scheduler/model"
)

// State is all that a journal holds.
type State struct {
	// Durable has its rows in key order. Its Config is nil for a new cluster.
	model.Durable
	// Cluster is a random id that is made with the journal.
	Cluster string
	// Epoch counts the times that the journal has been opened.
	Epoch uint64
	// FileConfig is the --config file as last seen. It is kept whole, because a
	// hash would not survive a release that writes the same settings differently.
	FileConfig *config.Config
}

// Decode reads a whole journal's records. The error is an ErrNewer or an ErrDamaged.
func Decode(records Records) (State, error) {
	if len(records) == 0 {
		return State{}, nil
	}
	// The header has the newest format of any record, and so comes first.
	var header headerRecord
	if err := read(records, keyHeader, &header); err != nil {
		return State{}, err
	}
	state := State{Cluster: header.Cluster, Epoch: header.Epoch}
	for _, key := range slices.Sorted(maps.Keys(records)) {
		if err := state.add(records, key); err != nil {
			return State{}, err
		}
	}
	if state.Config == nil && !state.Empty() {
		return State{}, Damaged("it has no configuration")
	}
	return state, nil
}

func (s *State) add(records Records, key string) (err error) {
	cut := min(1, len(key))
	switch prefix, name := key[:cut], key[cut:]; {
	case key == keyHeader:
	case key == keyConfig:
		s.Config, err = readConfig(records, key)
	case key == keyFileConfig:
		s.FileConfig, err = readConfig(records, key)
	case prefix == prefixApp && len(name) == 8:
		var app *model.App
		app, err = readApp(records, model.AppID(binary.BigEndian.Uint64([]byte(name))))
		s.Apps = append(s.Apps, app)
	case prefix == prefixSpec && records[prefixApp+name] != nil: // Read with its application.
	case prefix == prefixRequest && len(name) == 12 && records[prefixApp+name[:8]] != nil: // Likewise.
	case prefix == prefixHistory:
		historyKey, ok := parseHistoryName(name)
		if !ok {
			return Damaged("record %q names no queue or user", key)
		}
		var record historyRecord
		err = read(records, key, &record)
		s.Histories = append(s.Histories, record.row(historyKey))
	case key == keyUsageUntil:
		err = read(records, key, &s.UsageUntil)
	case prefix == prefixUsage:
		var usage *model.Usage
		usage, err = readUsage(records, name)
		s.Usage = append(s.Usage, usage)
	case prefix == prefixQueue:
		var record queueRecord
		err = read(records, key, &record)
		s.Queues = append(s.Queues, record.row(name))
	case prefix == prefixNode:
		var record nodeRecord
		err = read(records, key, &record)
		s.Nodes = append(s.Nodes, record.row(name))
	default:
		err = Damaged("record %q belongs to nothing", key)
	}
	return err
}

func read(records Records, key string, into any) error {
	sealed, ok := records[key]
	if !ok {
		return Damaged("record %q is missing", key)
	}
	return unseal(key, sealed, into)
}

func readConfig(records Records, key string) (*config.Config, error) {
	var yaml []byte
	if err := read(records, key, &yaml); err != nil {
		return nil, err
	}
	cfg, err := config.ParseStored(yaml)
	if err != nil {
		return nil, Damaged("%v", err)
	}
	return cfg, nil
}
