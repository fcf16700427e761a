package procs

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Self returns a path that starts this program.
func Self() (string, error) { return os.Executable() }

// AdoptOrphans reports that macOS cannot.
func AdoptOrphans() bool { return false }

// DieWithParent does nothing, since macOS cannot.
func DieWithParent(*syscall.SysProcAttr) {}

// Read returns the table.
func Read() (Table, error) {
	ps := exec.Command("/bin/ps", "-axo", "pid=,ppid=,rss=")
	out, err := ps.Output()
	table := Table{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		var kib int64
		if _, err := fmt.Sscan(line, &pid, &parent, &kib); err == nil && pid != ps.Process.Pid {
			table[parent] = append(table[parent], Process{pid, kib << 10})
		}
	}
	return table, err
}

// Own is Resident, since macOS tells no more.
func (p Process) Own() int64 { return p.Resident }

// WithVariable finds nothing on macOS.
func WithVariable(func(variable string) bool) []int { return nil }

// Memory returns the machine's, in bytes.
func Memory() (int64, error) {
	bytes, err := unix.SysctlUint64("hw.memsize")
	return int64(bytes), err
}
