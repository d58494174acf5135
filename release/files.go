package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

// files maps paths, which have forward slashes, to contents.
type files map[string][]byte

// commonFiles returns the files that every archive contains besides the program.
func commonFiles(dormer string) (files, error) {
	all, checkout := files{}, os.DirFS(".")
	for _, top := range []string{"README.md", "CHANGELOG.md", "LICENSE", schemaFile, "deploy", "docs", "examples"} {
		err := fs.WalkDir(checkout, top, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				all[path], err = fs.ReadFile(checkout, path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	for shell, name := range map[string]string{"bash": "dormer.bash", "zsh": "_dormer", "fish": "dormer.fish", "powershell": "dormer.ps1"} {
		script, err := exec.Command(dormer, "completion", shell).Output()
		if err != nil {
			return nil, fmt.Errorf("the completion for %s: %w", shell, err)
		}
		all["completions/"+name] = script
	}
	return all, nil
}

var licenceFile = regexp.MustCompile(`(?i)^(licen[cs]e|unlicense|copying|notice)`)

// notices returns the licence of each module that the program is linked with, and of Go itself.
func (t target) notices() ([]byte, error) {
	const format = "{{if .Standard}}Go\t{{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Version}}\t{{.Module.Dir}}{{end}}"
	listing, err := t.goCommand("list", "-deps", "-f", format, program).Output()
	if err != nil {
		return nil, err
	}
	text := []byte("dormer includes the following, unmodified. The source of each module is at its path.\n")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(listing)))) {
		module, folder, _ := strings.Cut(strings.TrimSpace(line), "\t")
		entries, err := os.ReadDir(folder)
		entries = slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return entry.IsDir() || !licenceFile.MatchString(entry.Name()) })
		if len(entries) == 0 {
			return nil, errors.Join(fmt.Errorf("%s has no licence file", module), err)
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(folder, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s\n\n%s", module, entry.Name(), licence)
		}
	}
	return text, nil
}

// modTime is the time of every file, so that one commit always gives the same archive. zip cannot store a time before 1980.
var modTime = time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)

func (f files) tarball(program string) ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	archive := tar.NewWriter(compressed)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		header := &tar.Header{Name: name, Mode: 0o644, Size: int64(len(f[name])), ModTime: modTime}
		if name == program {
			header.Mode = 0o755
		}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(f[name]); err != nil {
			return nil, err
		}
	}
	err := errors.Join(archive.Close(), compressed.Close())
	return out.Bytes(), err
}

func (f files) zip(string) ([]byte, error) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(f)) {
		file, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: modTime})
		if err == nil {
			_, err = file.Write(f[name])
		}
		if err != nil {
			return nil, err
		}
	}
	err := archive.Close()
	return out.Bytes(), err
}
