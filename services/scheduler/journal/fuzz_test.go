package journal

import (
	"errors"
	"hash/crc32"
	"maps"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// FuzzDecode replaces one record of a real journal. It mends the checksum,
// which would otherwise keep every input from the code behind it.
func FuzzDecode(f *testing.F) {
	golden := stored(f, everyField(""))
	for key, sealed := range golden {
		f.Add(key, sealed[0], sealed[1:len(sealed)-crc32.Size])
	}
	f.Fuzz(func(t *testing.T, key string, format byte, body []byte) {
		records := maps.Clone(golden)
		records[key] = frame(key, format, body)
		state, err := Decode(records)
		if err != nil {
			require.True(t, errors.Is(err, ErrDamaged) || errors.Is(err, ErrNewer), "%v", err)
			return
		}
		rewritten := stored(t, state.Durable)
		again, err := Decode(rewritten)
		require.NoError(t, err)
		// Records are compared and not rows, in which a NaN would not equal itself.
		twice := stored(t, again.Durable)
		twice[keyHeader] = rewritten[keyHeader]
		require.Equal(t, rewritten, twice)
	})
}

func FuzzReadBackup(f *testing.F) {
	file := goldenFile(f)
	f.Add(file[len(backupMagic)+1 : len(file)-crc32.Size])
	f.Fuzz(func(t *testing.T, body []byte) {
		records, state, err := ReadBackup(append([]byte(backupMagic), frame(backupMagic, Format, body)...), time.Time{})
		if err == nil {
			restored, err := Decode(records)
			require.NoError(t, err)
			require.Equal(t, state, restored)
		}
	})
}
