package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/words"
)

const maxFileSize = bounded.MiB

// Problem is one mistake in the file.
type Problem struct {
	Line    int
	Field   string
	Message string
}

// String leaves out the line, which helps only together with a file.
func (p Problem) String() string {
	if p.Field == "" {
		return p.Message
	}
	return p.Field + ": " + p.Message
}

// Error lists every mistake found in a file.
type Error struct {
	File     string
	Problems []Problem
}

func (e *Error) Error() string {
	lines := lists.Map(e.Problems, func(p Problem) string { return fmt.Sprintf("%s:%d: %s", e.File, p.Line, p) })
	return strings.Join(lines, "\n")
}

// Read reads a configuration file. It is separate from ParseFile because a pipe can be read only once,
// and callers must first check whether the bytes are an eksctl file.
func Read(path string) ([]byte, error) {
	data, err := bounded.ReadFile(path, maxFileSize)
	if bounded.Exceeded(err) {
		return nil, fmt.Errorf("%s is larger than 1 MiB, so it is not a dormer configuration", path)
	}
	return data, err
}

// ParseFile is like Parse, and also resolves relative paths against the file's folder.
func ParseFile(path string, data []byte, platforms ...string) (*Config, error) {
	c, err := Parse(path, data, platforms...)
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	c.SSH.resolvePaths(dir)
	c.Mirror.Folder = resolvePath(dir, c.Mirror.Folder)
	if created := c.Azure.New; created != nil {
		created.Kubeconfig = resolvePath(dir, created.WithDefaults(c.Azure.Cluster).Kubeconfig)
	}
	if created := c.EKS.New; created != nil {
		created.Kubeconfig = resolvePath(dir, created.Kubeconfig)
	}
	for _, pool := range c.Pools {
		for i := range pool.Hosts {
			pool.Hosts[i].SSH.resolvePaths(dir)
		}
	}
	return c, nil
}

// resolvePath puts dir before a relative path. An empty path stays empty.
func resolvePath(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (s *SSH) resolvePaths(dir string) {
	for _, path := range []*string{&s.IdentityFile, &s.KnownHostsFile, &s.ConfigFile} {
		if *path != "none" && !strings.HasPrefix(*path, "~") {
			*path = resolvePath(dir, *path)
		}
	}
}

// Parse reads a configuration from YAML or JSON. name is used in errors, and to find the files of extraCAs.
// platforms lists the values allowed for the field platform. With none, that field is not checked.
func Parse(name string, data []byte, platforms ...string) (*Config, error) {
	root, problem := onlyDocument(data)
	if problem != nil {
		return nil, &Error{File: name, Problems: []Problem{*problem}}
	}
	c := &Config{}
	r := &reader{lines: map[string]int{"": root.Line}, dir: filepath.Dir(name)}
	r.decode(root, reflect.ValueOf(c).Elem(), "")
	if wrong := r.wrongKind(c); wrong != nil {
		return nil, &Error{File: name, Problems: wrong}
	}
	if len(r.problems) == 0 {
		if len(platforms) > 0 {
			r.optional(isOneOf(platforms), "platform", c.Platform, "use "+words.Or(platforms)+", or leave it out")
		}
		r.validate(c)
	}
	if len(r.problems) > 0 {
		slices.SortStableFunc(r.problems, func(a, b Problem) int { return cmp.Compare(a.Line, b.Line) })
		return nil, &Error{File: name, Problems: r.problems}
	}
	c.setDefaults()
	return c, nil
}

// wrongKind detects another tool's file, so that the user gets one error and not one for each unknown field.
func (r *reader) wrongKind(c *Config) []Problem {
	switch {
	case c.Kind != "" && c.Kind != Kind:
		return []Problem{{r.line("kind"), "kind", fmt.Sprintf("%q is not allowed; use %s", c.Kind, Kind)}}
	case c.APIVersion != "" && c.APIVersion != APIVersion:
		return []Problem{{r.line("apiVersion"), "apiVersion", fmt.Sprintf("%q is not allowed; this dormer reads %s", c.APIVersion, APIVersion)}}
	}
	return nil
}

// onlyDocument parses a file that must contain exactly one YAML document.
func onlyDocument(data []byte) (*yaml.Node, *Problem) {
	text, err := manifest.Text(data)
	if err != nil {
		return nil, &Problem{Line: 1, Message: err.Error()}
	}
	roots, err := manifest.Documents(text)
	roots = slices.DeleteFunc(roots, isNull)
	switch {
	case len(roots) > 1:
		return nil, &Problem{Line: roots[1].Line, Message: "a second YAML document starts here; keep only one in the file"}
	case err != nil:
		line, message := manifest.SyntaxProblem(text, err)
		return nil, &Problem{Line: line, Message: message}
	case len(roots) == 0:
		return nil, &Problem{Line: 1, Message: "the file is empty; run `dormer init` to write a configuration"}
	}
	return roots[0], findInvalidText(roots[0])
}

// findInvalidText finds the first key or value with U+FFFD, which stands for a byte that was not UTF-8. Comments may contain it.
func findInvalidText(node *yaml.Node) *Problem {
	if before, _, found := strings.Cut(node.Value, string(utf8.RuneError)); found {
		line := node.Line
		if node.Style == yaml.LiteralStyle {
			line += 1 + strings.Count(before, "\n")
		}
		return &Problem{Line: line, Message: "the file has a character here that is not valid UTF-8; save it as UTF-8"}
	}
	for _, child := range node.Content {
		if problem := findInvalidText(child); problem != nil {
			return problem
		}
	}
	return nil
}
