package cli

import (
	"errors"
	"fmt"
	"io"
)

const (
	exitDone     = 0
	exitFailed   = 1
	exitBadInput = 2
)

// errReported fails a command that has already said why.
var errReported = errors.New("failed")

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// badInput marks an error as the fault of a flag, an argument or a file.
func badInput(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

func badInputf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

func exitStatus(err error) int {
	if errors.As(err, new(inputError)) {
		return exitBadInput
	}
	return exitFailed
}

// checkedWriter remembers a failed write, so that a result cut short by a full disk is not taken for success.
type checkedWriter struct {
	w   io.Writer
	err error
}

func (c *checkedWriter) Write(p []byte) (n int, err error) {
	if c.err == nil {
		n, c.err = c.w.Write(p)
	}
	return n, c.err
}
