package trace

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heddle-sched/heddle/internal/yamlfile"
	"github.com/heddle-sched/heddle/services/simulator/scenario"
)

// MaxBytes bounds a trace or a list of nodes, before and after it is unpacked.
const MaxBytes = 256 << 20

var (
	gzipMagic = []byte{0x1f, 0x8b}
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")

	openBHeader = regexp.MustCompile(`(?im)^.*\bcpu[_ -]milli\b.*$`)
	jsonStart   = regexp.MustCompile(`^\s*(\[\s*)?\{\s*("[^"]*"\s*:|\})`)
	swfStart    = regexp.MustCompile(`^\s*(;|[0-9]+\s)`)
	slsRack     = regexp.MustCompile(`"(node|num\.nodes)"\s*:`)
)

func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := readAll(path, file, MaxBytes)
	return data, errors.Join(err, file.Close())
}

func readAll(path string, r io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, int64(limit)+1))
	if err != nil {
		return nil, yamlfile.Position{File: path}.Errorf("%w", err)
	}
	if len(data) > limit {
		return nil, yamlfile.Position{File: path}.Errorf("the content is larger than the limit of %d MiB", limit>>20)
	}
	return data, nil
}

// decode returns a file's text, with one kind of line end.
func decode(path string, data []byte, limit int) (string, error) {
	at := yamlfile.Position{File: path}
	if bytes.HasPrefix(data, gzipMagic) {
		r, err := gzip.NewReader(bytes.NewReader(data))
		if err != nil {
			return "", at.Errorf("%w", err)
		}
		if data, err = readAll(path, r, limit); err != nil {
			return "", err
		}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", at.Errorf("%w", err)
	}
	return lineEnds.Replace(string(data)), nil
}

// opening is the part of a file that tells its format.
func opening(text string) string { return text[:min(len(text), 8<<10)] }

func formatOf(text string) Format {
	switch text = opening(text); {
	case jsonStart.MatchString(text):
		return SLS
	case openBHeader.MatchString(text):
		return OpenB
	case swfStart.MatchString(text):
		return SWF
	}
	return ""
}

// LoadNodes reads a list of nodes: SLS JSON, an openb CSV, or YAML as in a scenario.
// It also returns sentences on what it passed over.
func LoadNodes(path string) (nodes []scenario.Node, notes []string, err error) {
	data, err := readFile(path)
	if err != nil {
		return nil, nil, err
	}
	return ParseNodes(path, data)
}

// ParseNodes is LoadNodes for a file that has been read.
func ParseNodes(path string, data []byte) (nodes []scenario.Node, notes []string, err error) {
	text, err := decode(path, data, MaxBytes)
	if err != nil {
		return nil, nil, err
	}
	t := newTrace(path)
	switch format := formatOf(text); {
	case format == OpenB:
		err = t.readOpenBNodes(text)
	case format == SLS && slsRack.MatchString(opening(text)):
		err = t.readSLSNodes(text)
	default:
		t.Nodes, err = scenario.ParseNodes(path, []byte(text))
	}
	if err == nil && len(t.Nodes) == 0 {
		err = t.at(0).Errorf("the file lists no node")
	}
	return t.Nodes, t.Notes, err
}
