package pin

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/words"
)

// replacement is a file whose new content is on disk.
type replacement struct {
	File
	// target is the file itself, so that a symbolic link stays a link.
	target string
	info   os.FileInfo
	temp   *tempFile
	// inPlace is set if a new file cannot replace the old one, because that has hard links or attributes that cannot be copied.
	inPlace bool
}

// Write replaces each file, atomically where possible. It changes no file until the new content of all files is on disk.
func Write(files []File) error {
	var all, linked []*replacement
	defer func() {
		for _, r := range all {
			r.temp.discard()
		}
	}()
	swept := map[string]bool{}
	for _, file := range files {
		r := &replacement{File: file, target: manifest.RealPath(file.Path)}
		if folder := filepath.Dir(r.target); !swept[folder] {
			swept[folder] = true
			removeOldTempFiles(folder)
		}
		all = append(all, r)
		err := r.prepare(len(all))
		if err == nil && r.inPlace {
			conflicts := func(other *replacement) bool {
				return os.SameFile(r.info, other.info) && !bytes.Equal(r.After, other.After)
			}
			if slices.ContainsFunc(linked, conflicts) {
				err = errors.New("a hard link to it needs a different edit; edit it by hand")
			}
			linked = append(linked, r)
		}
		if err != nil {
			return fmt.Errorf("no file was changed, because %s cannot be replaced: %w", file.Path, err)
		}
	}
	for i, r := range all {
		if err := r.commit(); err != nil {
			return fmt.Errorf("%s cannot be replaced: %w; dormer edited %s before it, so run it again for the rest",
				r.Path, err, words.Count(i, "file"))
		}
	}
	return nil
}

// checkFinished refuses the files that a killed run may have left half written, whether or not they still parse.
func checkFinished(items []manifest.Item, problems []manifest.Problem) error {
	read := map[string]bool{}
	for _, item := range items {
		read[item.Source.File] = true
	}
	for _, problem := range problems {
		read[problem.Source.File] = true
	}
	var unfinished []error
	for _, path := range slices.Sorted(maps.Keys(read)) {
		unfinished = append(unfinished, output.CheckFinished(manifest.RealPath(path)))
	}
	return errors.Join(unfinished...)
}

var tempFileName = regexp.MustCompile(`^\.dormer-[0-9A-Z]+\.tmp$`)

// removeOldTempFiles cleans up after a run that was killed.
func removeOldTempFiles(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type().IsRegular() && tempFileName.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// prepare writes the new content to a temporary file. count is the number of temporary files, including this one.
func (r *replacement) prepare(count int) (err error) {
	r.info, err = os.Stat(r.target)
	if err != nil {
		return err
	}
	if r.info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only; make it writable")
	}
	now, err := bounded.ReadFile(r.target, manifest.FileLimit)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, r.Before) {
		return errors.New("it has changed since it was read; run `dormer pin` again")
	}
	r.temp, err = newTempFile(filepath.Dir(r.target), count)
	if err != nil {
		return err
	}
	_, err = r.temp.file.Write(r.After)
	r.inPlace = hasHardLinks(r.target, r.info) || copyAttributes(r.temp.file, r.target) != nil
	if err == nil && r.inPlace {
		// This finds a missing permission before any file is changed.
		var file *os.File
		file, err = os.OpenFile(r.target, os.O_WRONLY, 0)
		if err == nil {
			err = file.Close()
		}
	}
	return errors.Join(err, r.temp.flush())
}

func (r *replacement) commit() error {
	if err := r.temp.publish(); err != nil {
		return err
	}
	if r.inPlace {
		return output.Overwrite(r.target, r.temp.file)
	}
	return output.Replace(r.target, r.temp.file)
}
