package trace

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonStream reads a file of JSON one value at a time, and knows which line it is on.
type jsonStream struct {
	*jsontext.Decoder
	trace *Trace
	src   *source
	// lineEnds counts those that the decoder has been given.
	lineEnds int
}

// YARN repeats keys, and passes on whatever bytes a user gave.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func (t *Trace) newJSONStream(src *source) *jsonStream {
	s := &jsonStream{trace: t, src: src}
	s.Decoder = jsontext.NewDecoder(s, lenient)
	return s
}

// Read gives the decoder little at a time, so that finding a line never means counting far back.
func (s *jsonStream) Read(p []byte) (int, error) {
	n, err := s.src.Read(p[:min(len(p), 4096)])
	s.lineEnds += bytes.Count(p[:n], []byte{'\n'})
	return n, err
}

// lineOf returns the line on which the end of the decoder's buffer begins.
func (s *jsonStream) lineOf(rest []byte) int { return s.lineEnds + 1 - bytes.Count(rest, []byte{'\n'}) }

// fault gives a decoder's error its place.
func (s *jsonStream) fault(err error) error {
	if err == nil {
		return nil
	}
	unread := s.UnreadBuffer()
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		rest := unread[min(max(syntax.ByteOffset-s.InputOffset(), 0), int64(len(unread))):]
		return s.trace.at(s.lineOf(rest)).Errorf("not valid JSON: %w", syntax.Err)
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return s.trace.at(s.lineOf(unread)).Errorf("%.80s has the wrong kind of value", cmp.Or(semantic.JSONPointer.LastToken(), "an item"))
	}
	return s.trace.at(s.lineOf(unread)).Errorf("%w", err)
}

// nextLine returns the line on which the next value begins.
func (s *jsonStream) nextLine() int {
	s.src.nextRecord()
	s.PeekKind()
	return s.lineOf(bytes.TrimLeft(s.UnreadBuffer(), " \t\n,:"))
}

// decode reads the next value, and returns the line on which it begins.
func (s *jsonStream) decode(value any) (line int, err error) {
	line = s.nextLine()
	return line, s.fault(json.UnmarshalDecode(s.Decoder, value))
}

// all reads values that follow one another, and the items of those that are arrays.
func (s *jsonStream) all(read func() error) error {
	for s.PeekKind() != 0 {
		if err := s.oneOrEach(read); err != nil {
			return err
		}
	}
	if _, err := s.ReadToken(); !errors.Is(err, io.EOF) {
		return s.fault(err)
	}
	return nil
}

// oneOrEach reads the next value or, if that is an array, each of its items.
func (s *jsonStream) oneOrEach(read func() error) error {
	if s.PeekKind() != '[' {
		return read()
	}
	return s.within(']', read)
}

// members reads an object. read is given each name, and must consume its value.
func (s *jsonStream) members(read func(name string) error) error {
	if s.PeekKind() != '{' {
		return cmp.Or(s.fault(s.SkipValue()), s.fault(errors.New("expected an object")))
	}
	return s.within('}', func() error {
		name, err := s.ReadToken()
		if err != nil {
			return s.fault(err)
		}
		return read(name.String())
	})
}

// within consumes an opening bracket and its closing one, and calls read for as long as there is more between them.
func (s *jsonStream) within(closing jsontext.Kind, read func() error) error {
	if _, err := s.ReadToken(); err != nil {
		return s.fault(err)
	}
	for kind := s.PeekKind(); kind != closing && kind != 0; kind = s.PeekKind() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := s.ReadToken()
	return s.fault(err)
}
