// Release builds dormer's archives, with their checksums, a krew manifest and the configuration's schema.
// Run it from the top of the checkout, as `make dist` does.
package main

import (
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

const (
	program    = "./cmd/dormer"
	schemaFile = "dormer.schema.json"
)

func main() {
	out := flag.String("out", "dist", "A new or empty `FOLDER`")
	targets := flag.String("targets",
		"linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64,windows/arm64", "The `SYSTEMS` to build for")
	site := flag.String("url", "https://dormer.dev/releases", "The `URL` under which each version has its folder, for krew")
	flag.Parse()
	if err := release(*out, strings.Split(*targets, ","), *site); err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

// target is a platform and its archive.
type target struct{ os, arch, archive, sha256 string }

func (t target) program() string {
	if t.os == "windows" {
		return "dormer.exe"
	}
	return "dormer"
}

func (t target) goCommand(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.os, "GOARCH="+t.arch)
	cmd.Stderr = os.Stderr
	return cmd
}

func (t target) build(folder string) (path string, err error) {
	path = filepath.Join(folder, t.os+"-"+t.arch+"-"+t.program())
	return path, t.goCommand("build", "-buildvcs=true", "-ldflags=-s -w", "-o", path, program).Run()
}

// release writes nothing until every archive has been built.
func release(out string, platforms []string, site string) error {
	if entries, _ := os.ReadDir(out); len(entries) > 0 {
		return fmt.Errorf("%s is not empty; empty it, or choose another folder with -out", out)
	}
	scratch, err := os.MkdirTemp("", "dormer-release-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	// An empty target builds for this machine.
	native, err := target{}.build(scratch)
	if err != nil {
		return err
	}
	// Go takes the version from git: the tag, or else the commit and whether the tree differs from it.
	info, err := buildinfo.ReadFile(native)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(info.Main.Version, "v") {
		return errors.New("the version is not known; build in a git checkout")
	}
	common, err := commonFiles(native)
	if err != nil {
		return err
	}
	var targets []target
	results := files{schemaFile: common[schemaFile]}
	for _, platform := range platforms {
		var t target
		t.os, t.arch, _ = strings.Cut(platform, "/")
		fmt.Fprintln(os.Stderr, "Building", platform)
		content, err := t.pack(scratch, info.Main.Version, common)
		if err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
		results[t.archive] = content
		targets = append(targets, t)
	}
	results["krew-dormer.yaml"] = krewManifest(info.Main.Version, site, targets)
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(results)) {
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(results[name]), name)
	}
	results["SHA256SUMS"] = sums
	err = os.MkdirAll(out, 0o755)
	for name, content := range results {
		err = errors.Join(err, os.WriteFile(filepath.Join(out, name), content, 0o644))
	}
	return err
}

// pack builds the target's archive, and stores the archive's name and checksum in the target.
func (t *target) pack(scratch, version string, common files) (archive []byte, err error) {
	path, err := t.build(scratch)
	if err != nil {
		return nil, err
	}
	all := maps.Clone(common)
	all[t.program()], err = os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	all["NOTICES"], err = t.notices()
	if err != nil {
		return nil, err
	}
	write, extension := all.tarball, "tar.gz"
	if t.os == "windows" {
		write, extension = all.zip, "zip"
	}
	archive, err = write(t.program())
	t.archive = fmt.Sprintf("dormer_%s_%s_%s.%s", version, t.os, t.arch, extension)
	t.sha256 = fmt.Sprintf("%x", sha256.Sum256(archive))
	return archive, err
}

func krewManifest(version, site string, targets []target) []byte {
	text := fmt.Appendf(nil, `apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: dormer
spec:
  version: %q
  homepage: https://dormer.dev
  shortDescription: Add Windows nodes to an existing cluster
  description: |
    Adds Windows nodes to a cluster on EKS, kubeadm or Cluster API for Azure,
    keeps Linux workloads off them, diagnoses mixed clusters, and verifies with
    real pods that the result works.
  platforms:
`, version)
	for _, t := range targets {
		text = fmt.Appendf(text, "    - selector:\n        matchLabels: {os: %s, arch: %s}\n      uri: %q\n      sha256: %q\n      bin: %s\n",
			t.os, t.arch, strings.TrimSuffix(site, "/")+"/"+version+"/"+t.archive, t.sha256, t.program())
	}
	return text
}
