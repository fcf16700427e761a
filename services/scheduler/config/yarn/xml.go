package yarn

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"strings"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

const (
	maxNesting      = 200
	maxIncludeDepth = 16
	maxElements     = 500_000
)

// element is an XML element, with includes replaced by what they name.
type element struct {
	setting
	attributes []xml.Attr
	children   []*element
}

// attribute returns an attribute as a setting of its own, or nil.
func (e *element) attribute(name string) *setting {
	for _, attribute := range e.attributes {
		if attribute.Name.Local == name {
			return &setting{im: e.im, name: e.name + " " + name, text: attribute.Value, at: e.at}
		}
	}
	return nil
}

func textOf(data []byte) io.Reader {
	return transform.NewReader(bytes.NewReader(data), unicode.BOMOverride(transform.Nop))
}

func declaredCharset(label string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(label), "utf-16") {
		return input, nil // the declaration was legible, so textOf has decoded it
	}
	return charset.NewReaderLabel(label, input)
}

// xmlParser reads one file.
type xmlParser struct {
	*xml.Decoder
	im       *importer
	file     string
	includes int // how many includes led here
}

func (im *importer) parseXML(file string, data []byte, includes int) (*element, error) {
	p := xmlParser{Decoder: xml.NewDecoder(textOf(data)), im: im, file: file, includes: includes}
	p.CharsetReader = declaredCharset
	var document element
	if err := p.fill(&document, 0); err != nil {
		return nil, err
	}
	switch len(document.children) {
	case 0:
		return nil, yamlfile.Position{File: file}.Errorf("the file has no XML element")
	case 1:
		return document.children[0], nil
	}
	second := document.children[1]
	return nil, second.at.Errorf("not valid XML: <%.80s> comes after the end of <%.80s>", second.name, document.children[0].name)
}

// fill reads an element's content, up to its end tag.
func (p *xmlParser) fill(parent *element, depth int) error {
	var text strings.Builder
	for {
		line, _ := p.InputPos()
		at := yamlfile.Position{File: p.file, Line: line}
		token, err := p.Token()
		if errors.Is(err, io.EOF) {
			return nil // within an element, the library reports a syntax error instead
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
			at.Line = syntax.Line
			return at.Errorf("not valid XML: %.200s", syntax.Msg)
		}
		if err != nil {
			return at.Errorf("not valid XML: %w", err)
		}
		switch token := token.(type) {
		case xml.CharData:
			text.Write(token)
		case xml.EndElement:
			parent.text = text.String()
			return nil
		case xml.StartElement:
			if p.im.elements++; depth >= maxNesting || p.im.elements > maxElements {
				return at.Errorf("the XML is past the limit of %d elements, or of %d levels", maxElements, maxNesting)
			}
			child := &element{setting: setting{im: p.im, name: token.Name.Local, at: at}, attributes: token.Attr}
			if err := p.fill(child, depth+1); err != nil {
				return err
			}
			children, err := p.inline(child)
			if err != nil {
				return err
			}
			parent.children = append(parent.children, children...)
		}
	}
}

// inline returns what an xi:include stands for, and any other element as it is.
func (p *xmlParser) inline(e *element) ([]*element, error) {
	if e.name != "include" {
		return []*element{e}, nil
	}
	href := e.attribute("href").word()
	if p.includes >= maxIncludeDepth {
		return nil, e.at.Errorf("includes nest more than %d deep; does %.200q include itself?", maxIncludeDepth, href)
	}
	path, data, err := p.im.files.read(p.file, href)
	for _, child := range e.children {
		if child.name == "fallback" && errors.Is(err, fs.ErrNotExist) {
			e.note(NoEffectInYARN, "%.200q does not exist, so the fallback is used", href)
			return child.children, nil
		}
	}
	if err != nil {
		return nil, e.at.Errorf("cannot include %.200q: %w", href, err)
	}
	root, err := p.im.parseXML(path, data, p.includes+1)
	if err != nil {
		return nil, err
	}
	return []*element{root}, nil
}
