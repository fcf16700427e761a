// Package procs reads the machine's table of processes.
package procs

// Table has the children of each process, as they were at about one instant.
type Table map[int][]Process

// Process is a row of the table.
type Process struct {
	PID int
	// Resident is its memory in bytes, with all that it shares.
	Resident int64
}

// Descendants returns the children of a process, theirs, and so on.
func (t Table) Descendants(pid int) []Process {
	all := append([]Process(nil), t[pid]...)
	// Ids that were used again while the table was read could make a cycle.
	seen := map[int]bool{pid: true}
	for i := 0; i < len(all); i++ {
		if next := all[i].PID; !seen[next] {
			seen[next] = true
			all = append(all, t[next]...)
		}
	}
	return all
}
