package procs

import (
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// Self returns a path that starts this program, even after its file has been replaced.
func Self() (string, error) { return "/proc/self/exe", nil }

// AdoptOrphans makes this process the parent of any descendant whose own parent ends, and reports whether it is.
func AdoptOrphans() bool { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil }

// DieWithParent has the kernel kill a child when the process that started it ends.
func DieWithParent(child *syscall.SysProcAttr) { child.Pdeathsig = syscall.SIGKILL }

// Read returns the table.
func Read() (Table, error) {
	all, err := procfs.AllProcs()
	table := Table{}
	for _, p := range all {
		if stat, err := p.Stat(); err == nil { // otherwise it has ended
			table[stat.PPID] = append(table[stat.PPID], Process{p.PID, int64(stat.ResidentMemory())})
		}
	}
	return table, err
}

// Own returns the process's share of the memory that no file backs. It is slower to read than Resident, and never more.
func (p Process) Own() int64 {
	proc, err := procfs.NewProc(p.PID)
	if err != nil {
		return 0
	}
	maps, err := proc.ProcSMapsRollup()
	if err != nil {
		return p.Resident
	}
	return int64(min(maps.Pss, maps.Anonymous))
}

// WithVariable returns the processes that were started with a variable, as NAME=value, that matches.
func WithVariable(matches func(variable string) bool) (pids []int) {
	all, _ := procfs.AllProcs() // Read reports that
	for _, p := range all {
		if variables, _ := p.Environ(); slices.ContainsFunc(variables, matches) {
			pids = append(pids, p.PID)
		}
	}
	return pids
}

// Memory returns the machine's, in bytes.
func Memory() (int64, error) {
	var info unix.Sysinfo_t
	err := unix.Sysinfo(&info)
	return int64(info.Totalram) * int64(info.Unit), err
}
