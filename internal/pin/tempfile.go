package pin

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// tempFile has the new content of a file. On Linux it has no name until it is published, so a killed run leaves nothing behind.
type tempFile struct {
	file    *os.File
	unnamed bool
}

// newTempFile takes the number of temporary files, including this one, since each unnamed file must stay open.
func newTempFile(folder string, count int) (*tempFile, error) {
	path := filepath.Join(folder, ".dormer-"+rand.Text()+".tmp")
	if file := openUnnamed(path, count); file != nil {
		return &tempFile{file, true}, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &tempFile{file: file}, nil
}

// flush writes the content to disk. It closes a file that has a name, since that can be opened again.
func (d *tempFile) flush() error {
	if d.unnamed {
		return d.file.Sync()
	}
	return errors.Join(d.file.Sync(), d.file.Close())
}

// publish makes sure that the file has its name and is open.
func (d *tempFile) publish() error {
	if d.unnamed {
		return giveName(d.file)
	}
	file, err := os.OpenFile(d.file.Name(), os.O_WRONLY, 0)
	if err == nil {
		d.file = file
	}
	return err
}

// discard deletes the temporary file. It is safe to call on nil, and after the file was renamed.
func (d *tempFile) discard() {
	if d != nil {
		_ = d.file.Close()
		_ = os.Remove(d.file.Name())
	}
}
