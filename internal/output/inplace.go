package output

import (
	"errors"
	"fmt"
	"os"
)

// copySuffix names the file that holds the new content while a file is written in place.
const copySuffix = ".dormer-new"

// Overwrite closes a finished draft and writes its content into target, which so keeps its hard links and attributes.
// No system does that in one step, so the content stays beside target until the write is on disk.
func Overwrite(target string, draft *os.File) error {
	if err := errors.Join(draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return overwrite(target, draft.Name(), fill)
}

// CheckFinished refuses a file that was being written in place when a run was killed.
func CheckFinished(target string) error {
	if _, err := os.Lstat(target + copySuffix); err == nil {
		return unfinished(target)
	}
	return nil
}

func unfinished(target string) error {
	return fmt.Errorf("%s may be half written; its whole new content is in %s, so copy that into it and delete the copy", target, target+copySuffix)
}

func overwrite(target, draft string, fill func(*os.File, []byte) error) error {
	before, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	after, err := os.ReadFile(draft)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(target, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := os.Rename(draft, target+copySuffix); err != nil {
		return err
	}
	err = fill(file, after)
	if err != nil && fill(file, before) != nil {
		return errors.Join(err, unfinished(target))
	}
	return errors.Join(err, os.Remove(target+copySuffix))
}

// fill does not empty the file first, so that a full disk still has room for the old content.
func fill(file *os.File, content []byte) error {
	if _, err := file.WriteAt(content, 0); err != nil {
		return err
	}
	return errors.Join(file.Truncate(int64(len(content))), file.Sync())
}
