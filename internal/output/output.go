// Package output writes the files that commands create. A file is written completely or not at all, and never overwrites an input.
// It is readable only by those who could read the file that it replaces.
package output

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Input is a file that a command depends on.
type Input struct {
	Path string
	// Role names it in an error, such as "the kubeconfig".
	Role string
}

// Kind is a kind of output.
type Kind struct {
	// Name is its noun in an error, such as "a saved plan".
	Name string
	// Recognizes reports whether a file that starts with this text may be replaced. If it is nil, no file may be replaced.
	Recognizes func(start []byte) bool
	// Private makes a new file readable by its owner alone.
	Private bool
}

// File is a path that has been checked for an output.
type File struct {
	Path string
	kind Kind
}

// Prepare refuses a path that the output must not or cannot be written to. It leaves no file behind, so call it before any other work.
func Prepare(path string, kind Kind, inputs []Input) (*File, error) {
	for _, input := range inputs {
		if input.Path != "" && isSame(path, input.Path) {
			return nil, fmt.Errorf("%s is %s, and dormer does not overwrite its input; name another file", path, input.Role)
		}
	}
	file := &File{path, kind}
	target, err := file.target()
	if err != nil || target == "" {
		return file, err
	}
	temp, err := createTemp(target, 0o600)
	if err != nil {
		return nil, file.failure(err)
	}
	return file, errors.Join(temp.Close(), os.Remove(temp.Name()))
}

// Check refuses an existing file at a path, as Prepare does. It writes nothing, and the folder need not exist yet.
func (k Kind) Check(path string) error {
	_, err := (&File{path, k}).target()
	return err
}

// isSame reports whether two paths lead to the same file, which need not exist yet.
func isSame(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil || errB == nil {
		// A terminal or the null device can be read and written at once.
		return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	folderA, errA := os.Stat(folderOf(a) + ".")
	folderB, errB := os.Stat(folderOf(b) + ".")
	return errA == nil && errB == nil && filepath.Base(a) == filepath.Base(b) && os.SameFile(folderA, folderB)
}

// folderOf does not clean the path as filepath.Dir does, since "link/.." is not the folder of the link.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	return folder
}

// target returns the path to rename the temporary file to. It is empty for a device or a pipe, which is written to directly.
func (f *File) target() (string, error) {
	if _, err := os.Lstat(f.Path); errors.Is(err, fs.ErrNotExist) && f.Path != "" {
		return f.Path, nil
	}
	info, err := os.Stat(f.Path)
	switch {
	case err != nil:
		return "", f.failure(err)
	case info.IsDir():
		return "", fmt.Errorf("%s is a folder; name a file", f.Path)
	case f.kind.Recognizes == nil:
		return "", fmt.Errorf("%s exists; delete it, or name another file", f.Path)
	case info.Mode()&(fs.ModeCharDevice|fs.ModeNamedPipe) != 0:
		return "", nil
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("%s is not a regular file; name another file", f.Path)
	case info.Mode().Perm()&0o200 == 0:
		return "", fmt.Errorf("%s is read-only; make it writable, or name another file", f.Path)
	}
	start, err := readStart(f.Path)
	if err != nil {
		return "", f.failure(err)
	}
	if len(bytes.TrimSpace(start)) > 0 && !f.kind.Recognizes(start) {
		return "", fmt.Errorf("%s exists and is not %s, so dormer does not overwrite it; delete it, or name another file", f.Path, f.kind.Name)
	}
	// A link stays a link.
	return filepath.EvalSymlinks(f.Path)
}

// readStart returns the start of a file as UTF-8, also for a file that Windows PowerShell has re-encoded.
func readStart(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	const enough = 1 << 20
	return io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), enough))
}

// Write replaces the content of the file.
func (f *File) Write(content []byte) error {
	return f.Stream(func(out io.Writer) error {
		_, err := out.Write(content)
		return f.failure(err)
	})
}

// Stream replaces the content of the file with what write writes. If anything fails, an existing file stays as it was.
func (f *File) Stream(write func(io.Writer) error) error {
	target, err := f.target()
	if err != nil {
		return err
	}
	if target == "" {
		device, err := os.OpenFile(f.Path, os.O_WRONLY, 0)
		if err != nil {
			return f.failure(err)
		}
		return errors.Join(write(device), device.Close())
	}
	temp, err := f.temp(target)
	if err != nil {
		return err
	}
	defer temp.Discard()
	if err := write(temp.content); err != nil {
		return err
	}
	return temp.Commit()
}

// TempFile is the new content of a file, before it replaces that file.
type TempFile struct {
	file    *File
	target  string
	content *os.File
}

// NewTempFile writes content to a temporary file next to path. The caller must have checked that a file at path may be replaced.
func NewTempFile(path string, content []byte) (*TempFile, error) {
	file := &File{path, Kind{Recognizes: func([]byte) bool { return true }}}
	target, err := file.target()
	if err != nil {
		return nil, err
	}
	temp, err := file.temp(target)
	if err != nil {
		return nil, err
	}
	if _, err := temp.content.Write(content); err != nil {
		temp.Discard()
		return nil, file.failure(err)
	}
	return temp, nil
}

func (f *File) temp(target string) (*TempFile, error) {
	mode := fs.FileMode(0o644)
	if _, err := os.Stat(target); err == nil || f.kind.Private {
		mode = 0o600
	}
	content, err := createTemp(target, mode)
	if err != nil {
		return nil, f.failure(err)
	}
	return &TempFile{f, target, content}, nil
}

// Commit replaces the file.
func (d *TempFile) Commit() error {
	// Another file may have appeared there while this one was written.
	if _, err := d.file.target(); err != nil {
		return err
	}
	return d.file.failure(Replace(d.target, d.content))
}

// Discard deletes the temporary file. It is safe to call after Commit.
func (d *TempFile) Discard() {
	_ = d.content.Close()
	_ = os.Remove(d.content.Name())
}

// createTemp lets the umask restrict the mode, which os.CreateTemp with a later Chmod would not.
func createTemp(target string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(folderOf(target)+".dormer-"+rand.Text()+".tmp", os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// Replace closes a finished temporary file and renames it to target. The new file keeps the permissions of the one it replaces.
func Replace(target string, temp *os.File) error {
	old, err := os.Stat(target)
	if err == nil {
		err = inherit(temp, target, old)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	err = os.Rename(temp.Name(), target)
	if !errors.Is(err, syscall.EBUSY) {
		return err
	}
	// A single file that is mounted into a container can only be written in place.
	return overwrite(target, temp.Name(), fill)
}

// failure names the user's file in place of the temporary file.
func (f *File) failure(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write %s: %w; create its folder first", f.Path, err)
	}
	return fmt.Errorf("cannot write %s: %w", f.Path, err)
}
