package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxBytes bounds a trace or a list of nodes, once it is unpacked.
	MaxBytes = 4 << 30
	// maxRecordBytes bounds a row or an object, which is all of a file that is held at once.
	maxRecordBytes = 32 << 20
	// openingBytes is how much of a file tells its format.
	openingBytes = 64 << 10
)

var gzipMagic = []byte{0x1f, 0x8b}

// source is a file's text as a stream, unpacked and with one kind of line end.
type source struct {
	*bufio.Reader
	opening string
	meter   *meter
}

func newSource(r io.Reader, limit int64) (*source, error) {
	raw := bufio.NewReader(r)
	r = raw
	if magic, _ := raw.Peek(len(gzipMagic)); bytes.Equal(magic, gzipMagic) {
		var err error
		if r, err = gzip.NewReader(raw); err != nil {
			return nil, err
		}
	}
	m := &meter{r: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), limit: limit}
	s := &source{Reader: bufio.NewReaderSize(&lineEnds{r: m}, openingBytes), meter: m}
	opening, err := s.Peek(openingBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	s.opening = string(opening)
	return s, nil
}

// nextRecord says that what has been read so far is no longer held.
func (s *source) nextRecord() { s.meter.recordStart = s.meter.read }

// line returns the next line without its end, or else io.EOF.
func (s *source) line() (string, error) {
	s.nextRecord()
	line, err := s.ReadString('\n')
	switch {
	case err == nil:
		return line[:len(line)-1], nil
	case line != "" && errors.Is(err, io.EOF):
		return line, nil
	}
	return "", err
}

// meter enforces the limits on a file and on one record of it.
type meter struct {
	r                        io.Reader
	read, recordStart, limit int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.r.Read(p)
	switch m.read += int64(n); {
	case m.read > m.limit:
		return 0, fmt.Errorf("the content is larger than the limit of %d MiB", m.limit>>20)
	case m.read-m.recordStart > maxRecordBytes:
		return 0, fmt.Errorf("a row or an object is larger than the limit of %d MiB", maxRecordBytes>>20)
	}
	return n, err
}

// lineEnds turns "\r\n" and "\r" into "\n".
type lineEnds struct {
	r       io.Reader
	afterCR bool
}

func (l *lineEnds) Read(p []byte) (int, error) {
	n, err := l.r.Read(p)
	if !l.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	kept := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			kept = append(kept, '\n')
		} else if b != '\n' || !l.afterCR {
			kept = append(kept, b)
		}
		l.afterCR = b == '\r'
	}
	return len(kept), err
}
