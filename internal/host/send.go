package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"

	"github.com/pkg/sftp"
)

// send copies a file of the mirror that the script has asked for. The script waits for the checksum file, so that is copied last.
func (j job) send(files *sftp.Client, name string) error {
	if j.Files == "" || !fs.ValidPath(name) {
		return fmt.Errorf("the script asks for %q, which is not a file in the mirror", name)
	}
	source, target := os.DirFS(j.Files), path.Join(j.folder, "files", name)
	checksum, err := fs.ReadFile(source, name+".sha256")
	if err == nil {
		err = files.MkdirAll(path.Dir(target))
	}
	if err == nil {
		err = stream(files, target, source, name)
	}
	if err == nil {
		err = upload(files, target+".draft", checksum)
	}
	if err == nil {
		err = files.Rename(target+".draft", target+".sha256")
	}
	if err != nil {
		return fmt.Errorf("copying %s from %s: %w", name, j.Files, err)
	}
	return nil
}

func stream(files *sftp.Client, target string, source fs.FS, name string) error {
	in, err := source.Open(name)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := files.Create(target)
	if err != nil {
		return err
	}
	// Without concurrency, each 32 KB would wait for its answer.
	_, err = out.ReadFromWithConcurrency(in, 0)
	return errors.Join(err, out.Close())
}
