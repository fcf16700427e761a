package trace

import "io"

// Drain reads a file to its end under a limit of the test's choosing.
func Drain(r io.Reader, limit int64) error {
	src, err := newSource(r, limit)
	if err == nil {
		_, err = io.Copy(io.Discard, src)
	}
	return err
}
