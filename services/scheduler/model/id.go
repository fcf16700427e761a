package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Time is nanoseconds since the Unix epoch, or since the start of a simulation.
type Time int64

// TimeOf converts a wall-clock time.
func TimeOf(t time.Time) Time { return Time(t.UnixNano()) }

// Add returns the time d later.
func (t Time) Add(d time.Duration) Time { return t + Time(d) }

// Sub returns the time that has passed since earlier.
func (t Time) Sub(earlier Time) time.Duration { return time.Duration(t - earlier) }

// Wall converts to a wall-clock time.
func (t Time) Wall() time.Time { return time.Unix(0, int64(t)).UTC() }

// An id is the leader's epoch above a serial number, so ids never repeat across
// restarts and sort by age. Zero is no id.
type (
	// AppID identifies an application, whose name may be used again.
	AppID uint64
	// ContainerID identifies a container.
	ContainerID uint64
	// PlanID identifies a plan.
	PlanID uint64
)

const serialBits = 40

// MaxEpoch is the highest epoch that an id can carry.
const MaxEpoch = 1<<(64-serialBits) - 1

// EpochBase returns the number that an epoch's ids count up from.
func EpochBase(epoch uint64) uint64 { return epoch << serialBits }

func (id AppID) String() string       { return formatID("a", uint64(id)) }
func (id ContainerID) String() string { return formatID("c", uint64(id)) }
func (id PlanID) String() string      { return formatID("p", uint64(id)) }

// formatID writes "c7" in epoch 0, which is a simulation's, and "c3-7" in epoch 3.
func formatID(prefix string, id uint64) string {
	if id == 0 {
		return ""
	}
	serial := strconv.FormatUint(id&(1<<serialBits-1), 10)
	if epoch := id >> serialBits; epoch != 0 {
		return prefix + strconv.FormatUint(epoch, 10) + "-" + serial
	}
	return prefix + serial
}

// ParseAppID reads what AppID.String writes.
func ParseAppID(text string) (AppID, error) {
	return parseID[AppID](text, "a", "an application id, such as a3-1")
}

// ParseContainerID reads what ContainerID.String writes.
func ParseContainerID(text string) (ContainerID, error) {
	return parseID[ContainerID](text, "c", "a container id, such as c3-7")
}

func parseID[ID ~uint64](text, prefix, what string) (ID, error) {
	numbers, ok := strings.CutPrefix(text, prefix)
	epochText, serialText, hasEpoch := strings.Cut(numbers, "-")
	if !hasEpoch {
		epochText, serialText = "0", numbers
	}
	epoch, epochErr := strconv.ParseUint(epochText, 10, 64-serialBits)
	serial, serialErr := strconv.ParseUint(serialText, 10, serialBits)
	if !ok || epochErr != nil || serialErr != nil || serial == 0 {
		return 0, fmt.Errorf("%q is not %s", text, what)
	}
	return ID(EpochBase(epoch) | serial), nil
}
