package pin

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
)

// draft holds the new content of a file. Where the system allows, it has no name until it is published, so a kill leaves nothing behind.
type draft struct {
	file    *os.File
	unnamed bool
}

// newDraft is told how many drafts there are with this one, since each without a name stays open.
func newDraft(folder string, count int) (*draft, error) {
	path := filepath.Join(folder, ".dormer-"+rand.Text()+".tmp")
	if file := openUnnamed(path, count); file != nil {
		return &draft{file, true}, nil
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	return &draft{file: file}, nil
}

// rest puts the content on disk, and closes a draft that can be opened again.
func (d *draft) rest() error {
	if d.unnamed {
		return d.file.Sync()
	}
	return errors.Join(d.file.Sync(), d.file.Close())
}

// publish leaves the file open, and under its name.
func (d *draft) publish() error {
	if d.unnamed {
		return giveName(d.file)
	}
	file, err := os.OpenFile(d.file.Name(), os.O_WRONLY, 0)
	if err == nil {
		d.file = file
	}
	return err
}

// discard does no harm to a draft that is nil, or has become the file.
func (d *draft) discard() {
	if d != nil {
		_ = d.file.Close()
		_ = os.Remove(d.file.Name())
	}
}
