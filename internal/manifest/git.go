package manifest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

// git runs a Git command and returns its output.
func git(ctx context.Context, folder, input string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.Stdin = folder, strings.NewReader(input)
	// In a Git hook, the GIT_ variables point to the repository of the hook, which may be another one.
	cmd.Env = lists.Where(cmd.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, "GIT_") })
	out, err := cmd.Output()
	if failed, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("git %w: %s", failed, words.OneLine(string(failed.Stderr)))
	}
	return string(out), err
}

// generatedAttribute matches the attributes that mark a file as generated for GitHub and GitLab.
var generatedAttribute = regexp.MustCompile(`(linguist|gitlab)-generated`)

// GitAttributes is what the .gitattributes files say about a file.
type GitAttributes struct {
	// Generated is the attribute that marks it as generated, if any.
	Generated string
	// Err is set if some files are marked as generated, and Git could not tell which.
	Err error
}

// ReadGitAttributes returns the attributes of each file, keyed by the given path.
// It runs Git only where a .gitattributes file marks some file as generated.
func ReadGitAttributes(ctx context.Context, files []string) map[string]GitAttributes {
	roots, byRoot := map[string]string{}, map[string][]string{}
	for _, file := range files {
		path := RealPath(file)
		root, known := roots[filepath.Dir(path)]
		if !known {
			root = attributesRoot(path)
			roots[filepath.Dir(path)] = root
		}
		if root != "" {
			byRoot[root] = append(byRoot[root], file)
		}
	}
	all := map[string]GitAttributes{}
	for root, files := range byRoot {
		generated, err := generatedIn(ctx, root, files)
		for _, file := range files {
			all[file] = GitAttributes{generated[pathFrom(root, file)], err}
		}
	}
	return all
}

// attributesRoot returns the highest folder whose .gitattributes applies to a real path.
// It returns nothing if none of those files marks a file as generated.
func attributesRoot(path string) (root string) {
	marks := false
	for _, folder := range ancestors(path) {
		if file := filepath.Join(folder, ".gitattributes"); exists(file) && !isSpecial(file) {
			text, _ := ReadText(file)
			root = folder
			marks = marks || generatedAttribute.Match(text)
		}
		if isRepository(folder) {
			break
		}
	}
	if !marks {
		return ""
	}
	return root
}

func pathFrom(root, file string) string {
	relative, _ := filepath.Rel(root, RealPath(file))
	return filepath.ToSlash(relative)
}

// generatedIn returns the attribute of each generated file, keyed by its path from root. Git is given an empty repository.
// So it also works in an unpacked archive, and runs no program that a checkout configures.
func generatedIn(ctx context.Context, root string, files []string) (map[string]string, error) {
	empty, err := os.MkdirTemp("", "dormer-git-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(empty)
	if _, err := git(ctx, empty, "", "init", "--quiet", "--bare", "--template="); err != nil {
		return nil, err
	}
	var paths strings.Builder
	for _, file := range files {
		paths.WriteString("./" + pathFrom(root, file) + "\x00")
	}
	out, err := git(ctx, root, paths.String(), "--git-dir="+RealPath(empty), "--work-tree=.",
		"check-attr", "-z", "--stdin", "linguist-generated", "gitlab-generated")
	generated := map[string]string{}
	for fields := strings.Split(out, "\x00"); len(fields) >= 3; fields = fields[3:] {
		if value := fields[2]; value != "unspecified" && value != "unset" && value != "false" {
			generated[strings.TrimPrefix(fields[0], "./")] = fields[1]
		}
	}
	return generated, err
}
