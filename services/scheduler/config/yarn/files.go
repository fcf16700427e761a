package yarn

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/heddle-sched/heddle/internal/yamlfile"
)

// maxIncludes bounds the files that others bring in. Together they may hold yamlfile.MaxBytes.
const maxIncludes = 256

// localFiles reads the files that a configuration refers to, from the
// directories of the files that the operator named and from nowhere else.
type localFiles struct {
	directories []string
	reads, size int
}

func newLocalFiles(named ...string) *localFiles {
	files := &localFiles{}
	for _, path := range named {
		if directory, err := filepath.Abs(filepath.Dir(path)); path != "" && err == nil {
			files.directories = append(files.directories, directory)
		}
	}
	return files
}

// read returns the path and content of a file that the file at from refers to.
func (l *localFiles) read(from, reference string) (string, []byte, error) {
	path := strings.TrimPrefix(strings.TrimPrefix(reference, "file://"), "file:")
	if strings.Contains(path, "://") {
		return "", nil, errors.New("only local files are read; save a copy beside this file")
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", nil, err
	}
	for _, directory := range l.directories {
		if relative, err := filepath.Rel(directory, absolute); err == nil && filepath.IsLocal(relative) {
			data, err := l.readWithin(directory, relative)
			return path, data, err
		}
	}
	return "", nil, errors.New("only files beside those named on the command line are read; copy it there")
}

// readWithin follows no symbolic link out of the directory.
func (l *localFiles) readWithin(directory, name string) (data []byte, err error) {
	if l.reads++; l.reads > maxIncludes {
		return nil, fmt.Errorf("more than the limit of %d files are included", maxIncludes)
	}
	root, err := os.OpenRoot(directory)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, root.Close()) }()
	switch info, err := root.Stat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a regular file")
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	data, err = io.ReadAll(io.LimitReader(file, int64(yamlfile.MaxBytes-l.size+1)))
	if l.size += len(data); l.size > yamlfile.MaxBytes {
		err = fmt.Errorf("the included files are larger than the limit of %d MiB", yamlfile.MaxBytes>>20)
	}
	return data, errors.Join(err, file.Close())
}
