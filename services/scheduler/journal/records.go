package journal

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"

	"github.com/fxamacker/cbor/v2"
)

// Format is the version of the records that this release writes. It reads
// that version and every earlier one.
const Format = 2

// The errors that callers tell apart.
var (
	// ErrDamaged means that what is stored is not what was written.
	ErrDamaged = errors.New("the journal is damaged")
	// ErrNewer means that a later release wrote it.
	ErrNewer = errors.New("the journal is from a newer release of Heddle")
	// ErrInUse means that another process has it open.
	ErrInUse = errors.New("the journal is in use")
	// ErrFull means that a write failed for want of space.
	ErrFull = errors.New("the journal has no space left")
	// ErrDeposed means that another scheduler leads, and no write can succeed again.
	ErrDeposed = errors.New("this scheduler no longer leads")
)

// Damaged returns an ErrDamaged that says what was found.
func Damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// Backend stores records for one goroutine at a time.
type Backend interface {
	// Load returns every record.
	Load(ctx context.Context) (Records, error)
	// Write makes the changes durable, all or none. After an error it may have done either.
	Write(ctx context.Context, changes Records) error
}

// Records are values by key. As a set of changes, a nil value is a removal.
// They are also a Backend that lives in memory.
type Records map[string][]byte

// Load returns a copy of r.
func (r Records) Load(context.Context) (Records, error) { return maps.Clone(r), nil }

// Write applies the changes to r.
func (r Records) Write(_ context.Context, changes Records) error {
	r.Apply(changes)
	return nil
}

// Apply applies the changes to r.
func (r Records) Apply(changes Records) {
	for key, value := range changes {
		if value == nil {
			delete(r, key)
		} else {
			r[key] = value
		}
	}
}

// Pack returns the records as one checksummed value that is valid only under key.
func (r Records) Pack(key string) []byte { return seal(key, map[string][]byte(r)) }

// Unpack reads what Pack returned.
func Unpack(key string, packed []byte) (Records, error) {
	var records Records
	err := unseal(key, packed, &records)
	return records, err
}

// Strings are stored as bytes, since a key or a user's text need not be UTF-8.
// The decoder's default limits are below the size of a large cluster.
var (
	encoding = must(cbor.EncOptions{Sort: cbor.SortBytewiseLexical, String: cbor.StringToByteString}.EncMode())
	decoding = must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		MaxArrayElements:   math.MaxInt32,
		MaxMapPairs:        math.MaxInt32,
	}.DecMode())
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
)

// seal encodes a value: a byte for the format, CBOR, and a CRC-32C of the key
// and both. Later formats must keep the first and the last of these, so that
// this release can tell a newer journal from a damaged one.
func seal(key string, value any) []byte { return frame(key, Format, must(encoding.Marshal(value))) }

func frame(key string, format byte, body []byte) []byte {
	sealed := append(append(make([]byte, 0, 1+len(body)+crc32.Size), format), body...)
	return binary.BigEndian.AppendUint32(sealed, checksum(key, sealed))
}

func unseal(key string, sealed []byte, into any) error {
	end := len(sealed) - crc32.Size
	if end < 1 || binary.BigEndian.Uint32(sealed[end:]) != checksum(key, sealed[:end]) {
		return Damaged("record %q fails its checksum", key)
	}
	if format := sealed[0]; format > Format {
		return fmt.Errorf("%w: it has format %d, and this release reads up to %d", ErrNewer, format, Format)
	}
	if err := decoding.Unmarshal(sealed[1:end], into); err != nil {
		return Damaged("record %q: %v", key, err)
	}
	return nil
}

func checksum(key string, value []byte) uint32 {
	return crc32.Update(crc32.Checksum([]byte(key), castagnoli), castagnoli, value)
}

// must is for calls that fail only on a type or an option that CBOR does not have.
func must[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Errorf("journal: %w", err))
	}
	return value
}
