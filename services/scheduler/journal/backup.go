package journal

import (
	"bytes"
	"context"
	"errors"
	"time"
)

const (
	backupMagic = "heddle backup\n"

	// restoreEpochs is the least by which a restore raises the epoch.
	restoreEpochs = 1000
)

// ErrNotEmpty means that a restore would overwrite a journal.
var ErrNotEmpty = errors.New("it already holds a journal: restore into a new directory or etcd prefix")

type backupRecord struct {
	Taken   int64   `cbor:"1,keyasint"`
	Records Records `cbor:"2,keyasint"`
}

// Backup returns the contents of a backup file, which suits either backend,
// and the state that it holds.
func Backup(records Records, now time.Time) ([]byte, State, error) {
	if len(records) == 0 {
		return nil, State{}, errors.New("there is no journal")
	}
	state, err := Decode(records)
	if err != nil {
		return nil, State{}, err
	}
	return append([]byte(backupMagic), seal(backupMagic, backupRecord{now.UnixNano(), records})...), state, nil
}

// ReadBackup returns the records to restore from a backup file, and their state.
//
// The cluster has had leaders since the backup, and its agents refuse an epoch
// below the last that they saw. So the epoch leaps, and by one more for each
// minute of the backup's age, which puts a second restore above the first.
func ReadBackup(file []byte, now time.Time) (Records, State, error) {
	sealed, ok := bytes.CutPrefix(file, []byte(backupMagic))
	if !ok {
		return nil, State{}, errors.New("this is not a file from `heddle backup`")
	}
	var backup backupRecord
	if err := unseal(backupMagic, sealed, &backup); err != nil {
		return nil, State{}, err
	}
	state, err := Decode(backup.Records)
	if err != nil {
		return nil, State{}, err
	}
	if state.Cluster == "" {
		return nil, State{}, Damaged("the backup is empty")
	}
	age := max(0, now.Sub(time.Unix(0, backup.Taken)))
	header, err := state.advance(restoreEpochs + uint64(age/time.Minute))
	if err != nil {
		return nil, State{}, err
	}
	backup.Records.Apply(header)
	return backup.Records, state, nil
}

// Restore writes records to a backend that has none, or returns ErrNotEmpty.
func Restore(ctx context.Context, backend Backend, records Records) error {
	existing, err := backend.Load(ctx)
	if err != nil {
		return err
	}
	if len(existing) > 0 {
		return ErrNotEmpty
	}
	return backend.Write(ctx, records)
}
