package export

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/output"
	"dormer.dev/dormer/internal/words"
)

// recordName is hidden and has no manifest's extension, so kubectl, Flux, Argo CD and Helm skip it.
const (
	recordName = ".dormer-export"
	fileLimit  = 16 * bounded.MiB
)

// record says which files of a folder dormer wrote.
type record struct {
	// Subject says what they were exported for.
	Subject string `json:"subject"`
	// Files maps the path of each file to its digest.
	Files map[string]string `json:"files"`
}

// digest ignores the line ends, which Git changes on Windows.
func digest(content []byte) string {
	return fmt.Sprintf("sha256:%x", sha256.Sum256(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\n"))))
}

// readRecord returns nil for a folder that is new or empty.
func readRecord(folder string) (*record, error) {
	name := filepath.Join(folder, recordName)
	if _, err := os.Lstat(name); err != nil || folder == "" {
		return nil, CheckFolder(folder)
	}
	data, err := bounded.ReadFile(name, fileLimit)
	if err != nil {
		return nil, err
	}
	var r record
	leadsOut := func(file string) bool { return !filepath.IsLocal(file) }
	if json.Unmarshal(data, &r) != nil || r.Subject == "" || slices.ContainsFunc(slices.Collect(maps.Keys(r.Files)), leadsOut) {
		return nil, fmt.Errorf("%s is damaged; restore it, or name another folder with --out", name)
	}
	return &r, nil
}

// CheckRefresh refuses a folder that is neither new, nor empty, nor an earlier export.
func CheckRefresh(folder string) error {
	_, err := readRecord(folder)
	return err
}

// Refresh writes files into a folder that CheckRefresh accepts, and returns the earlier files that it deletes.
// It replaces or deletes a file only if dormer wrote it for the same subject, such as a cluster, and nobody has edited it since.
func Refresh(folder, subject string, files []File) (deleted []string, err error) {
	earlier, err := readRecord(folder)
	if err != nil {
		return nil, err
	}
	next := record{subject, map[string]string{}}
	for _, file := range files {
		next.Files[file.Path] = digest([]byte(file.Content))
	}
	if earlier == nil {
		return nil, WriteFolder(folder, append(slices.Clone(files), next.file()))
	}
	if earlier.Subject != subject {
		return nil, fmt.Errorf("%s contains the export for %s, and this one is for %s; name another folder with --out",
			folder, earlier.Subject, subject)
	}
	for name, sum := range earlier.Files {
		// An applied patch is no longer exported. Its file is kept, because the user's kustomization may be what applies it.
		if path.Base(path.Dir(name)) == patchFolder && next.Files[name] == "" {
			next.Files[name] = sum
		}
	}
	deleted = lists.Where(slices.Sorted(maps.Keys(earlier.Files)), func(name string) bool { return next.Files[name] == "" })
	// A run that was killed may have written some of the new files already.
	isOwn := func(name, sum string) bool { return sum == earlier.Files[name] || sum == next.Files[name] }
	touched := slices.Clone(deleted)
	for _, file := range files {
		touched = append(touched, file.Path)
	}
	found, err := ownDigests(folder, touched, isOwn)
	if err != nil {
		return nil, err
	}
	changed := lists.Where(files, func(file File) bool { return found[file.Path] != next.Files[file.Path] })
	deleted = slices.DeleteFunc(deleted, func(name string) bool { return found[name] == "" })
	return deleted, replace(folder, changed, deleted, next.file())
}

func (r record) file() File {
	data, _ := json.MarshalIndent(r, "", "  ")
	return File{recordName, string(data) + "\n"}
}

// ownDigests gives the digests of those files that exist, and fails unless dormer wrote them all.
func ownDigests(folder string, names []string, isOwn func(name, sum string) bool) (map[string]string, error) {
	found := map[string]string{}
	var foreign []string
	for _, name := range names {
		file := filepath.Join(folder, name)
		info, err := os.Lstat(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		var data []byte
		if err == nil && info.Mode().IsRegular() {
			data, err = bounded.ReadFile(file, fileLimit)
		}
		if err != nil {
			return nil, err
		}
		found[name] = digest(data)
		if !isOwn(name, found[name]) {
			foreign = append(foreign, file)
		}
	}
	if foreign != nil {
		return nil, fmt.Errorf("nothing was written, because this would overwrite or delete what dormer did not write in %s; "+
			"move those changes to an overlay and delete the files, or name another folder with --out", words.List(foreign))
	}
	return found, nil
}

// replace changes nothing until all new content is on disk. The record comes last, so that another run can finish this one.
func replace(folder string, changed []File, deleted []string, record File) error {
	var drafts []*output.TempFile
	defer func() {
		for _, draft := range drafts {
			draft.Discard()
		}
	}()
	for _, file := range append(changed, record) {
		name := filepath.Join(folder, file.Path)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		draft, err := output.NewTempFile(name, []byte(file.Content))
		if err != nil {
			return fmt.Errorf("no file was changed: %w", err)
		}
		drafts = append(drafts, draft)
	}
	var err error
	for _, draft := range drafts[:len(changed)] {
		err = errors.Join(err, draft.Commit())
	}
	for _, name := range deleted {
		if err == nil {
			err = os.Remove(filepath.Join(folder, name))
		}
	}
	if err == nil {
		err = drafts[len(changed)].Commit()
	}
	if err != nil {
		return fmt.Errorf("%s was only partly refreshed; run the command again to finish: %w", folder, err)
	}
	return nil
}
