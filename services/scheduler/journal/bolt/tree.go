package bolt

import (
	"encoding/binary"
	"io"

	"github.com/heddle-sched/heddle/services/scheduler/journal"
)

// These are from version 2 of bbolt's file format, in the machine's byte order.
type (
	pageHeader struct {
		ID           uint64
		Flags, Count uint16
		Overflow     uint32
	}
	branchElement struct {
		KeyOffset, KeySize uint32
		Child              uint64
	}
)

const branchPage, leafPage = 1, 2

// checkTree requires the pages under root to form a tree. bbolt would follow a
// loop until memory ran out, which is the one failure that cannot be recovered from.
func checkTree(file io.ReaderAt, pageSize int, root uint64) error {
	seen := map[uint64]bool{}
	for next := []uint64{root}; len(next) > 0; next = next[1:] {
		id := next[0]
		page := io.NewSectionReader(file, int64(id)*int64(pageSize), int64(pageSize))
		var header pageHeader
		err := binary.Read(page, binary.NativeEndian, &header)
		if err != nil || seen[id] || header.ID != id || (header.Flags != branchPage && header.Flags != leafPage) {
			return journal.Damaged("%s has a broken link to page %d", FileName, id)
		}
		if seen[id] = true; header.Flags == leafPage {
			continue
		}
		children := make([]branchElement, header.Count)
		if err := binary.Read(page, binary.NativeEndian, children); err != nil || len(children) == 0 {
			return journal.Damaged("%s has a broken page %d", FileName, id)
		}
		for _, element := range children {
			next = append(next, element.Child)
		}
	}
	return nil
}
