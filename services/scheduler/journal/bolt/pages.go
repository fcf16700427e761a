package bolt

import (
	"encoding/binary"
	"errors"
	"io"

	"go.etcd.io/bbolt"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// In bbolt's file format, a page has a header, and a branch then has an element for each child.
type (
	pageHeader struct {
		_            uint64
		Flags, Count uint16
		_            uint32
	}
	branchElement struct{ _, Child uint64 }
)

const branchPage, leafPage = 1, 2

// checkTree makes sure that a bucket's pages form a tree. bbolt follows a loop
// among them until the heap or the stack is spent, and no program survives that.
func checkTree(file io.ReaderAt, b *bbolt.Bucket) error {
	broken := journal.Damaged("%s has pages that do not form a tree", FileName)
	if b.Root() == 0 { // Its one page is inside its parent's, and counts as in use only if it is a leaf.
		if b.Stats().InlineBucketInuse == 0 {
			return broken
		}
		return nil
	}
	size, pageSize := b.Tx().Size(), int64(b.Tx().DB().Info().PageSize)
	seen := make([]bool, size/pageSize)
	for next := []branchElement{{Child: uint64(b.Root())}}; len(next) > 0; {
		id := next[0].Child
		if next = next[1:]; id >= uint64(len(seen)) || seen[id] {
			return broken
		}
		seen[id] = true
		start := int64(id) * pageSize
		page := io.NewSectionReader(file, start, size-start)
		var header pageHeader
		if err := binary.Read(page, binary.NativeEndian, &header); err != nil {
			return err
		}
		if header.Flags == leafPage {
			continue
		}
		children := make([]branchElement, header.Count)
		if header.Flags != branchPage || len(children) == 0 || len(next)+len(children) > len(seen) {
			return broken
		}
		if err := binary.Read(page, binary.NativeEndian, children); errors.Is(err, io.ErrUnexpectedEOF) {
			return broken
		} else if err != nil {
			return err
		}
		next = append(next, children...)
	}
	return nil
}
