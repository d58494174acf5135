package manifest

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxSearchSteps is how many folders a search goes up and then down, in total, outside a repository.
	maxSearchSteps = 7
	// sharedDepth is how far a search goes down in the home and temporary folders, which contain many unrelated files.
	sharedDepth = 2
	anyDepth    = 1 << 10
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isRepository(folder string) bool { return exists(filepath.Join(folder, ".git")) }

// ancestors lists the folders above a real path, the nearest first.
func ancestors(path string) (folders []string) {
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

// repositoryOf returns the root of the Git repository that contains a real path, or nothing.
// For a submodule it returns the root of the outer repository.
func repositoryOf(path string) (root string) {
	for _, folder := range ancestors(path) {
		if isRepository(folder) && (root == "" || exists(filepath.Join(folder, ".gitmodules"))) {
			root = folder
		}
	}
	return root
}

// search visits the files that may belong to the same project as a given file.
type search struct {
	visit func(path string)
	// depths records how many levels of each folder were searched, and seen records the files.
	depths map[string]int
	seen   map[string]bool
}

func (s *search) around(file string) {
	if root := repositoryOf(file); root != "" {
		s.folder(root, anyDepth, true)
		return
	}
	home, _ := os.UserHomeDir()
	home, temporary := RealPath(home), RealPath(os.TempDir())
	for up, folder := range ancestors(file) {
		if up > maxSearchSteps || folder == filepath.Dir(folder) {
			return
		}
		if folder == home || folder == temporary {
			s.folder(folder, min(sharedDepth, maxSearchSteps-up), false)
			return
		}
		s.folder(folder, maxSearchSteps-up, false)
	}
}

// folder skips what it has no permission to read, since kustomize could not read that either.
func (s *search) folder(path string, depth int, withHidden bool) {
	if done, found := s.depths[path]; found && done >= depth {
		return
	}
	s.depths[path] = depth
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		name := entry.Name()
		child := filepath.Join(path, name)
		switch {
		case !entry.IsDir():
			if (hasManifestName(name) || isKustomization(name)) && !s.seen[child] && !isSpecial(child) {
				s.seen[child] = true
				s.visit(child)
			}
		case depth > 0 && name != ".git" && name != "node_modules" && (withHidden || !strings.HasPrefix(name, ".")):
			s.folder(child, depth-1, withHidden)
		}
	}
}
