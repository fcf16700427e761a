package yarn

import (
	"bufio"
	"encoding/xml"
	"io"
	"regexp"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// These start each form of a file. None matches a configuration of Heddle's own, which may be JSON too.
var (
	xmlStart   = regexp.MustCompile(`^\s*<[^<]`) // << starts YAML
	linesStart = regexp.MustCompile(`^(?:\s*[#!].*\n)*\s*[\w.*/-]+[ \t]*=`)
	jsonStart  = regexp.MustCompile(`(?is)^\s*(?:\[|\{.*?"(?:configurations|classification|capacity-scheduler|yarn-site|yarn\.(?:scheduler|resource|acl)[^"]*)"\s*:)`)
)

func starts(form *regexp.Regexp, data []byte) bool {
	return form.MatchReader(bufio.NewReader(textOf(data)))
}

// Recognizes reports whether data is YARN's settings, in any form that Load reads.
func Recognizes(data []byte) bool {
	return starts(xmlStart, data) || starts(linesStart, data) || starts(jsonStart, data)
}

// parse returns the XML that a file stands for. Of JSON, which holds many of Hadoop's files, it takes the named ones.
func (im *importer) parse(path string, data []byte, sections ...string) (*element, error) {
	isJSON, isLines := starts(jsonStart, data), starts(linesStart, data)
	if !isJSON && !isLines {
		return im.parseXML(path, data, 0)
	}
	text, err := io.ReadAll(textOf(data))
	if err != nil {
		return nil, yamlfile.Position{File: path}.Errorf("%w", err)
	}
	root := &element{setting: setting{im: im, name: "configuration", at: yamlfile.Position{File: path, Line: 1}}}
	if isJSON {
		return root, root.addJSON(text, sections)
	}
	return root, root.addLines(string(text), root.at, 1)
}

func (e *element) addProperty(at yamlfile.Position, name, value string) error {
	if e.im.elements++; e.im.elements > maxElements {
		return at.Errorf("the file is past the limit of %d settings", maxElements)
	}
	e.children = append(e.children, &element{
		setting:    setting{im: e.im, name: "property", at: at},
		attributes: []xml.Attr{{Name: xml.Name{Local: "name"}, Value: name}, {Name: xml.Name{Local: "value"}, Value: value}},
	})
	return nil
}

var quoted = regexp.MustCompile(`^\s*(?:".*"|'.*')\s*$`)

// addLines reads key=value lines, each of which is step lines of the file after the last. They are
// not read as Java's properties, which would lose the leading space that tells an ACL's groups from its users.
func (e *element) addLines(text string, first yamlfile.Position, step int) error {
	next := first
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		at := next
		next.Line += step
		if line = strings.TrimLeft(line, " \t"); line == "" || line[0] == '#' || line[0] == '!' {
			continue
		}
		padded, value, ok := strings.Cut(line, "=")
		if !ok {
			return at.Errorf("%.80q is not key=value; each setting takes one line", line)
		}
		name := strings.TrimSpace(padded)
		if name != padded && value != "" && strings.ContainsRune(" \t", rune(value[0])) {
			value = value[1:] // "key = value"
		}
		if quoted.MatchString(value) {
			return at.Errorf("%.300s: quotes would be part of the value; remove them", name)
		}
		// An empty value would set nothing, and so open the queue.
		if value == "" && (strings.HasSuffix(name, "."+submitACLKey) || strings.HasSuffix(name, "."+adminACLKey)) {
			value = " "
			(&setting{im: e.im, name: name, at: at}).note(Assumed, "an empty ACL is taken as a single space, which admits nobody, since editors drop a space at the end of a line")
		}
		if err := e.addProperty(at, name, value); err != nil {
			return err
		}
	}
	return nil
}
