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
	draft  *draft
	// inPlace is set where a new file could not stand in for the old: that has other names, or attributes that cannot be copied.
	inPlace bool
}

// Write replaces each file in one step where it can, and none until all their successors are on disk.
func Write(files []File) error {
	var all, linked []*replacement
	defer func() {
		for _, r := range all {
			r.draft.discard()
		}
	}()
	swept := map[string]bool{}
	for _, file := range files {
		r := &replacement{File: file, target: manifest.RealPath(file.Path)}
		if folder := filepath.Dir(r.target); !swept[folder] {
			swept[folder] = true
			removeOldDrafts(folder)
		}
		all = append(all, r)
		err := r.prepare(len(all))
		if err == nil && r.inPlace {
			if slices.ContainsFunc(linked, func(other *replacement) bool {
				return os.SameFile(r.info, other.info) && !bytes.Equal(r.After, other.After)
			}) {
				err = errors.New("a hard link to it needs a different edit")
			}
			linked = append(linked, r)
		}
		if err != nil {
			return fmt.Errorf("no file was changed, because %s cannot be replaced: %w", file.Path, err)
		}
	}
	for i, r := range all {
		if err := r.commit(); err != nil {
			return fmt.Errorf("%s cannot be replaced, after %s had been; another run does the rest: %w", r.Path, words.Count(i, "file"), err)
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

var draftName = regexp.MustCompile(`^\.dormer-[0-9A-Z]+\.tmp$`)

// removeOldDrafts cleans up after a run that was killed.
func removeOldDrafts(folder string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type().IsRegular() && draftName.MatchString(entry.Name()) {
			_ = os.Remove(filepath.Join(folder, entry.Name()))
		}
	}
}

// prepare is told how many drafts there are with this one.
func (r *replacement) prepare(count int) (err error) {
	r.info, err = os.Stat(r.target)
	if err != nil {
		return err
	}
	if r.info.Mode().Perm()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	now, err := bounded.ReadFile(r.target, manifest.FileLimit)
	if err != nil {
		return err
	}
	if !bytes.Equal(now, r.Before) {
		return errors.New("it has changed since it was read")
	}
	r.draft, err = newDraft(filepath.Dir(r.target), count)
	if err != nil {
		return err
	}
	_, err = r.draft.file.Write(r.After)
	r.inPlace = hasHardLinks(r.target, r.info) || copyAttributes(r.draft.file, r.target) != nil
	if err == nil && r.inPlace {
		var file *os.File
		file, err = os.OpenFile(r.target, os.O_WRONLY, 0)
		if err == nil {
			err = file.Close()
		}
	}
	return errors.Join(err, r.draft.rest())
}

func (r *replacement) commit() error {
	if err := r.draft.publish(); err != nil {
		return err
	}
	if r.inPlace {
		return output.Overwrite(r.target, r.draft.file)
	}
	return output.Replace(r.target, r.draft.file)
}
