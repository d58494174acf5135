package manifest

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Read reads files and folders, and reads stdin for the path "-".
// A mistake inside a file becomes a Problem, and the other files are still read.
func Read(paths []string, stdin io.Reader, handle Handler) (Summary, error) {
	return newReader(handle).read(paths, stdin)
}

// ReadAll is Read for a caller that keeps every object, so each file must be within the limits of a whole one.
func ReadAll(paths []string) (items []Item, summary Summary, err error) {
	r := newReader(func(item Item) func() { return func() { items = append(items, item) } })
	r.keepsAll = true
	summary, err = r.read(paths, nil)
	return items, summary, err
}

func newReader(handle Handler) *reader {
	return &reader{handle: handle, done: map[string]bool{}, reported: map[Problem]bool{}}
}

func (r *reader) read(paths []string, stdin io.Reader) (Summary, error) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case path == "-":
			r.inputs = append(r.inputs, input{path: path, named: true})
		case err != nil:
			return r.Summary, err
		case info.IsDir():
			r.folder(path)
		case isKustomization(path):
			r.kustomizations = append(r.kustomizations, path)
		default:
			r.inputs = append(r.inputs, input{path: path, named: true})
		}
	}
	// These come first, since the files that they use are not objects by themselves.
	r.kustomize()
	for _, in := range r.inputs {
		if in.path == "-" {
			r.stream("(standard input)", stdin, true)
		} else {
			r.file(in)
		}
	}
	for _, path := range r.others {
		if r.isNew(path) {
			r.Skipped++
		}
	}
	return r.Summary, nil
}

// input is a file to read. Either the user named it, or it is in a folder.
type input struct {
	path  string
	named bool
}

type reader struct {
	Summary
	keepsAll       bool
	handle         Handler
	kustomizations []string
	inputs         []input
	// others are the files in folders that are not opened.
	others []string
	// done has the real paths of the files that were read.
	done     map[string]bool
	reported map[Problem]bool
}

// RealPath returns the absolute path without links, which is the same for every way to reach a file.
func RealPath(path string) string {
	// filepath.Abs would remove ".." before the links are resolved, and the working folder may itself be a link.
	if folder, err := os.Getwd(); err == nil && !filepath.IsAbs(path) && filepath.Separator == '/' {
		path = folder + "/" + path
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	absolute, _ := filepath.Abs(path)
	return absolute
}

// isNew returns true once for each file, by whatever path it is reached.
func (r *reader) isNew(path string) bool {
	path = RealPath(path)
	done := r.done[path]
	r.done[path] = true
	return !done
}

func (r *reader) report(problem Problem) {
	key := problem
	if key.Message == templateAdvice {
		// Once is enough for a template, however many documents it has.
		key.Source.Line = 0
	}
	if !r.reported[key] {
		r.reported[key] = true
		r.Problems = append(r.Problems, problem)
	}
}

func (r *reader) file(in input) {
	if !r.isNew(in.path) {
		return
	}
	opened, err := os.Open(in.path)
	if err != nil {
		r.report(unreadable(Source{in.path, 1}, err))
		return
	}
	defer opened.Close()
	if r.keepsAll {
		isManifest, err := checkFileLimits(opened)
		if err != nil && !isManifest && !in.named {
			r.Skipped++
			return
		}
		if err == nil {
			_, err = opened.Seek(0, io.SeekStart)
		}
		if err != nil {
			r.report(unreadable(Source{in.path, 1}, err))
			return
		}
	}
	r.stream(in.path, opened, in.named)
}

// stream skips a file that is not a manifest. If the user named the file, its syntax errors are still reported.
func (r *reader) stream(name string, in io.Reader, named bool) {
	result := readStream(name, in, r.handle)
	if result.objects == 0 && !result.isManifest && (!named || len(result.problems) == 0) {
		r.Skipped++
		return
	}
	r.Files++
	for _, problem := range result.problems {
		r.report(problem)
	}
}

func hasManifestName(path string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz")))
}

// folder finds files. Like kubectl, it follows no link to another folder.
func (r *reader) folder(root string) {
	entries, err := os.ReadDir(root)
	if err != nil {
		r.report(unreadable(Source{root, 1}, err))
	}
	for _, entry := range entries {
		name := entry.Name()
		path := join(root, name)
		switch {
		case entry.IsDir() && (strings.HasPrefix(name, ".") || name == "node_modules"):
		case entry.IsDir():
			r.folder(path)
		case !hasManifestName(name) && !isKustomization(name), isSpecial(path), strings.HasPrefix(name, "._"):
			// macOS keeps a file's attributes in a binary file whose name starts with "._".
			r.others = append(r.others, path)
		case isKustomization(name):
			r.kustomizations = append(r.kustomizations, path)
		default:
			r.inputs = append(r.inputs, input{path: path})
		}
	}
}

// isSpecial reports whether a path is a pipe, a device or a link to a folder. A dangling link is not special, and fails when it is opened.
func isSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}

// join keeps the folder as the user wrote it, unless ".." after a link would then lead to another place.
func join(folder, relative string) string {
	if filepath.IsAbs(relative) {
		return relative
	}
	path := filepath.Join(folder, relative)
	if strings.Contains(folder+relative, "..") {
		if actual := filepath.Join(RealPath(folder), relative); RealPath(actual) != RealPath(path) {
			return actual
		}
	}
	return path
}
