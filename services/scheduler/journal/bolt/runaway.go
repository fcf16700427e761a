package bolt

import (
	"runtime/metrics"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"go.etcd.io/bbolt"
)

// runawayBytes is far more than the heap grows by while a sound file yields one record.
const runawayBytes = 256 << 20

// stopRunaway ends a read that is caught in a loop of damaged pages, which a cursor
// follows until memory runs out. If the heap swells while steps stands still, it makes
// the mapped file unreadable, and the cursor faults as it does on other damage.
// The returned function ends the watch, and must be called before the file is closed.
func stopRunaway(tx *bbolt.Tx, steps *atomic.Int64) (done func()) {
	mapping, size, ended := tx.DB().Info().Data, uintptr(tx.Size()), make(chan struct{})
	var watch sync.WaitGroup
	watch.Go(func() {
		for seen, limit := int64(-1), uint64(0); ; {
			select {
			case <-ended:
				return
			case <-time.After(10 * time.Millisecond):
			}
			if now := steps.Load(); now != seen {
				seen, limit = now, heapBytes()+runawayBytes
			} else if heapBytes() > limit {
				_, _, _ = syscall.Syscall(syscall.SYS_MPROTECT, mapping, size, syscall.PROT_NONE)
			}
		}
	})
	return func() {
		close(ended)
		watch.Wait()
	}
}

func heapBytes() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
