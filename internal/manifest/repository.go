package manifest

import (
	"os"
	"path/filepath"
	"strings"
)

const (
	// looseSteps is how many folders up and then down a search goes outside a repository.
	looseSteps = 7
	// sharedDepth is how far it goes down in the home and temporary folders, which hold much that is unrelated.
	sharedDepth = 2
	anyDepth    = 1 << 10
)

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ancestors lists the folders above a real path, the nearest first.
func ancestors(path string) (folders []string) {
	for folder := filepath.Dir(path); folder != path; path, folder = folder, filepath.Dir(folder) {
		folders = append(folders, folder)
	}
	return folders
}

// repositoryOf gives the root of the Git repository of a real path, or of the one that has it as a submodule. It may be empty.
func repositoryOf(path string) (root string) {
	for _, folder := range ancestors(path) {
		if exists(filepath.Join(folder, ".git")) && (root == "" || exists(filepath.Join(folder, ".gitmodules"))) {
			root = folder
		}
	}
	return root
}

// search visits the files that may belong to the same project as some others.
type search struct {
	visit func(path string)
	// depths holds how many levels of each folder were searched, and seen the files.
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
		if up > looseSteps || folder == filepath.Dir(folder) {
			return
		}
		if folder == home || folder == temporary {
			s.folder(folder, min(sharedDepth, looseSteps-up), false)
			return
		}
		s.folder(folder, looseSteps-up, false)
	}
}

// folder skips what it may not read, as kustomize could not read that either.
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
