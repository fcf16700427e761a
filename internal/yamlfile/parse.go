// Package yamlfile reads the YAML files that people write, strictly: an unknown
// or repeated key, or a value of the wrong form, is an error that gives the
// file, the line and the likely fix. It also writes the same structs back.
// Syntax and encodings are left to the YAML library.
package yamlfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Limits on one file.
const (
	MaxBytes = 16 << 20
	// MaxAliased bounds the values that aliases add, counted as if written out.
	MaxAliased = 1_000_000
)

// ReadFile reads a file of at most MaxBytes.
func ReadFile(filename string) ([]byte, error) {
	file, err := os.Open(filename)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(file, MaxBytes+1))
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	if len(data) > MaxBytes {
		return nil, tooLarge(filename)
	}
	return data, nil
}

func tooLarge(filename string) error {
	return Position{File: filename}.Errorf("the file is larger than the limit of %d MiB", MaxBytes>>20)
}

// Parse reads one YAML document. The filename is only for messages.
func Parse(filename string, data []byte) (Node, error) {
	if len(data) > MaxBytes {
		return Node{}, tooLarge(filename)
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return Node{}, syntaxError(filename, data, err)
		}
		if len(document.Content) == 0 || isNull(document.Content[0]) {
			continue
		}
		if root != nil {
			return Node{}, Position{filename, document.Line}.Errorf("a second document starts here; remove the --- or split the file")
		}
		root = document.Content[0]
	}
	if root == nil {
		return Node{}, Position{File: filename}.Errorf("the file is empty")
	}
	e := expander{file: filename, sizes: map[*yaml.Node]int{}}
	if _, err := e.expand(root); err != nil {
		return Node{}, err
	}
	return Node{file: filename, yaml: root, line: root.Line}, nil
}

var libraryLine = regexp.MustCompile(`^line (\d+): `)

// slips are the causes of syntax errors that are hard to see, or that the library does not name.
var slips = []struct {
	pattern *regexp.Regexp
	hint    string
}{
	{regexp.MustCompile(`(?m)^ *\t+ *[^\s#]`), "is indented with a tab, and YAML needs spaces"},
	{regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`), "has a no-break space where YAML needs a plain one"},
	{regexp.MustCompile("(?m)^```"), "is a Markdown fence; remove it"},
}

func syntaxError(filename string, data []byte, err error) error {
	at, message := Position{File: filename}, strings.TrimPrefix(err.Error(), "yaml: ")
	if match := libraryLine.FindStringSubmatch(message); match != nil {
		at.Line, _ = strconv.Atoi(match[1])
		message = message[len(match[0]):]
	}
	for _, slip := range slips {
		if found := slip.pattern.FindIndex(data); found != nil {
			message += fmt.Sprintf("; line %d %s", 1+bytes.Count(data[:found[0]], []byte("\n")), slip.hint)
		}
	}
	if strings.Contains(message, "UTF-8") {
		message += "; save the file as UTF-8"
	}
	return at.Errorf("not valid YAML: %s", message)
}
