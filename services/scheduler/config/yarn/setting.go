package yarn

import (
	"fmt"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// setting is a property or an element, as written. A nil setting is one that
// was left out: it reads as the fallback, and takes no notes.
type setting struct {
	im         *importer
	name, text string
	at         yamlfile.Position
	// viaGetters means that YARN reads it with Hadoop's getInt, getBoolean and the like, which
	// take hexadecimal and pass over a bad boolean. The rest go straight to Java's own parsers.
	viaGetters bool
	// used means that it was applied or has a note.
	used            bool
	failed, trapped bool
}

// maxRead bounds the text that a conversion reads. A default counts again for each queue that takes it.
const maxRead = 4 * yamlfile.MaxBytes

// read counts the setting as applied.
func (s *setting) read() *setting {
	if s != nil {
		s.used = true
		if s.im.bytesRead += len(s.text); s.im.bytesRead > maxRead {
			s.fail("written out for every queue, the settings are larger than the limit of %d MiB", maxRead>>20)
			s.text = ""
		}
	}
	return s
}

func (s *setting) note(fate Fate, format string, args ...any) {
	if s != nil {
		s.used = true
		s.im.Notes = append(s.im.Notes, Note{s.at, s.name, fate, fmt.Sprintf(format, args...)})
	}
}

func (s *setting) trap(name, queue, consequence, fix string) {
	if !s.trapped { // a default is read once for each queue
		s.trapped = true
		s.im.Traps = append(s.im.Traps, Trap{s.at, name, queue, consequence, fix})
	}
}

// fail records a setting's first fault.
func (s *setting) fail(format string, args ...any) {
	if s != nil && !s.failed {
		s.failed = true
		err := fmt.Errorf("%.300s: %s", s.name, fmt.Sprintf(format, args...))
		s.im.faults = append(s.im.faults, &yamlfile.Error{Position: s.at, Err: err})
	}
}

func (s *setting) expected(form string) { s.fail("%.80q is not %s", s.word(), form) }

func (s *setting) word() string {
	if s == nil {
		return ""
	}
	return strings.TrimSpace(s.text)
}
