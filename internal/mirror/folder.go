package mirror

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/output"
)

const (
	folderKind    = "Mirror"
	folderVersion = 1

	markerFile       = "mirror.json"
	filesFolder      = "files"
	draftsFolder     = ".dormer-drafts"
	checksumSuffix   = ".sha256"
	maxChecksumBytes = 1024
)

// Folder is a mirror on disk. Its subfolder "files" has the downloads and their checksums, and "images" is an OCI image layout.
type Folder struct{ path string }

type marker struct {
	Kind    string `json:"kind"`
	Version int    `json:"version"`
}

// maxJSONBytes limits the size of the marker file, the index and each manifest. Registries have the same limit for a manifest.
const maxJSONBytes = 4 * bounded.MiB

// ErrNoFolder means that no mirror was saved at a path.
var ErrNoFolder = errors.New("is not a mirror folder, because it has no " + markerFile)

// Open opens an existing mirror folder, and fails if this release of dormer cannot read it.
func Open(path string) (Folder, error) {
	f := Folder{path}
	data, err := bounded.ReadFile(f.pathOf(markerFile), maxJSONBytes)
	if errors.Is(err, fs.ErrNotExist) {
		return f, fmt.Errorf("%s %w", path, ErrNoFolder)
	} else if err != nil {
		return f, err
	}
	var is marker
	switch err := json.Unmarshal(asText(data), &is); {
	case err != nil || is.Kind != folderKind || is.Version < 1:
		return f, fmt.Errorf("%s is damaged, or dormer did not write it; save the mirror into a new folder", f.pathOf(markerFile))
	case is.Version > folderVersion:
		return f, fmt.Errorf("%s is a mirror of format version %d, and this dormer reads up to %d; use the dormer that saved it",
			path, is.Version, folderVersion)
	}
	return f, nil
}

// Create opens a folder, and first makes a mirror of one that is empty or missing.
func Create(path string) (Folder, error) {
	f := Folder{path}
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return f, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return entry.Name() == name })
	}
	switch {
	case has(markerFile):
		return Open(path)
	case len(entries) > 1 || len(entries) == 1 && !has(draftsFolder):
		return f, fmt.Errorf("%s contains other files; name a new or empty folder, or one that `dormer mirror --save` made", path)
	}
	return f, writeJSON(f, markerFile, marker{folderKind, folderVersion})
}

func (f Folder) pathOf(name string) string { return filepath.Join(f.path, filepath.FromSlash(name)) }

func writeJSON[T any](f Folder, name string, document T) error {
	data, err := json.MarshalIndent(document, "", "  ")
	if err != nil {
		return err
	}
	return f.write(name, strings.NewReader(string(data)+"\n"), "")
}

// write saves a file atomically. Unless want is empty, it saves the file only if the content has that checksum.
func (f Folder) write(name string, content io.Reader, want string) error {
	if err := os.MkdirAll(f.pathOf(draftsFolder), 0o755); err != nil {
		return err
	}
	draft, err := os.CreateTemp(f.pathOf(draftsFolder), "")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(draft.Name()) }()
	defer draft.Close()
	got, _, err := v1.SHA256(io.TeeReader(content, draft))
	if err := errors.Join(err, draft.Chmod(0o644)); err != nil {
		return err
	}
	if want != "" && got.Hex != want {
		return fmt.Errorf("it has the checksum %s, but %s was expected; it was not saved", got.Hex, want)
	}
	if err := os.MkdirAll(filepath.Dir(f.pathOf(name)), 0o755); err != nil {
		return err
	}
	return output.Replace(f.pathOf(name), draft)
}

func (f Folder) open(name string) (*os.File, error) {
	file, err := os.Open(f.pathOf(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("%s is missing", f.pathOf(name))
	}
	return file, err
}

// verify returns an error that names the file, unless the file has that checksum.
func (f Folder) verify(name, want string) error {
	file, err := f.open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	got, _, err := v1.SHA256(file)
	if err == nil && got.Hex != want {
		err = fmt.Errorf("%s is corrupt: it has the checksum %s, but %s was expected", f.pathOf(name), got.Hex, want)
	}
	return err
}

// checkFile compares a download with the checksum beside it, and with the pinned one unless that is empty.
func (f Folder) checkFile(path, pinned string) error {
	name := filesFolder + "/" + path
	if _, err := os.Stat(f.pathOf(name)); errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing", f.pathOf(name))
	}
	beside, err := f.open(name + checksumSuffix)
	if err != nil {
		return err
	}
	defer beside.Close()
	want, err := readChecksum(beside)
	if err != nil {
		return fmt.Errorf("%s: %w", beside.Name(), err)
	} else if pinned != "" && want != pinned {
		return fmt.Errorf("%s says %s, but the configuration pins %s", beside.Name(), want, pinned)
	}
	return f.verify(name, want)
}

// asText decodes a file that a Windows editor or PowerShell has saved with a byte order mark.
func asText(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data)
	return text
}

var (
	checksumLine  = regexp.MustCompile(`^\s*([0-9a-fA-F]{64})(\s|$)`)
	errNoChecksum = errors.New("it contains no SHA-256 checksum")
)

func readChecksum(from io.Reader) (string, error) {
	data, err := io.ReadAll(io.LimitReader(from, maxChecksumBytes))
	if err != nil {
		return "", err
	}
	if match := checksumLine.FindSubmatch(asText(data)); match != nil {
		return strings.ToLower(string(match[1])), nil
	}
	return "", errNoChecksum
}

// Inventory is the result of Check.
type Inventory struct {
	Files    int      `json:"files"`
	Images   int      `json:"images"`
	Problems []string `json:"problems"`
}

// Check verifies the checksum of every file and image in the folder.
func (f Folder) Check() (Inventory, error) {
	found := Inventory{Problems: []string{}}
	note := func(err error) {
		if err != nil {
			found.Problems = append(found.Problems, err.Error())
		}
	}
	var paths []string
	err := fs.WalkDir(os.DirFS(f.pathOf(filesFolder)), ".", func(path string, entry fs.DirEntry, err error) error {
		// A file manager leaves hidden files of its own.
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, strings.TrimSuffix(path, checksumSuffix))
		}
		return err
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return found, err
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		found.Files++
		note(f.checkFile(path, ""))
	}
	index, err := f.index()
	if blobs, _ := os.ReadDir(f.pathOf("images/blobs")); err == nil && len(index.Manifests) == 0 && len(blobs) > 0 {
		err = fmt.Errorf("%s is missing or lists no image, although there are layers", f.pathOf(indexFile))
	}
	note(err)
	for _, image := range index.Manifests {
		found.Images++
		note(f.checkImage(image))
	}
	return found, nil
}
