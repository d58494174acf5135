package export

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// CheckFolder refuses a folder that is neither new nor empty, so that nothing is overwritten and no stale file is mixed in.
func CheckFolder(folder string) error {
	if folder == "" {
		return errors.New("--out is empty; name a new or empty folder")
	}
	// The path is cleaned because the files' paths will be, which turns "missing/.." into the working folder.
	entries, err := os.ReadDir(filepath.Clean(folder))
	switch {
	case len(entries) > 0:
		return fmt.Errorf("%s is not empty; name another folder with --out, or delete it", folder)
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("--out must name a new or empty folder: %w", err)
	}
	return nil
}

// WriteFolder writes all files or none, into a folder that CheckFolder accepts.
func WriteFolder(folder string, files []File) (err error) {
	if err := CheckFolder(folder); err != nil {
		return err
	}
	folder = filepath.Clean(folder)
	_, err = os.Lstat(folder)
	existed := err == nil
	defer func() {
		if err == nil {
			return
		}
		for _, file := range files {
			top, _, _ := strings.Cut(file.Path, "/")
			_ = os.RemoveAll(filepath.Join(folder, top))
		}
		if !existed {
			_ = os.Remove(folder)
		}
	}()
	for _, file := range files {
		path := filepath.Join(folder, filepath.FromSlash(file.Path))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Content), 0o644); err != nil {
			return err
		}
	}
	return nil
}
