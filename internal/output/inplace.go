package output

import (
	"errors"
	"fmt"
	"os"
)

// copySuffix names the file that has the new content while a file is written in place.
const copySuffix = ".dormer-new"

// Overwrite closes a finished temporary file and copies its content into target, which keeps its hard links and attributes.
// That write is not atomic, so a copy of the content stays next to target until the write is on disk.
func Overwrite(target string, temp *os.File) error {
	if err := errors.Join(temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return overwrite(target, temp.Name(), fill)
}

// CheckFinished refuses a file that was being written in place when a run was killed.
func CheckFinished(target string) error {
	if _, err := os.Lstat(target + copySuffix); err == nil {
		return unfinished(target)
	}
	return nil
}

func unfinished(target string) error {
	return fmt.Errorf("%s may be half written; copy its new content from %s, and then delete that file", target, target+copySuffix)
}

func overwrite(target, temp string, fill func(*os.File, []byte) error) error {
	before, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	after, err := os.ReadFile(temp)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Rename(temp, target+copySuffix); err != nil {
		return err
	}
	err = fill(file, after)
	if err != nil && fill(file, before) != nil {
		return errors.Join(err, unfinished(target))
	}
	return errors.Join(err, os.Remove(target+copySuffix))
}

// fill does not truncate the file first, so that the old content can be restored even on a full disk.
func fill(file *os.File, content []byte) error {
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
