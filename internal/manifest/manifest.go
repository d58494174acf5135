// Package manifest reads Kubernetes objects from files as people save them:
// YAML or JSON in UTF-8 or UTF-16, dumps of any size, folders and kustomizations.
package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"
)

const (
	cutOff    = "it ends early; was it cut off?"
	encrypted = "this object is encrypted with SOPS, so it is not read"
)

// Source is a place in a file.
type Source struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

func (s Source) String() string { return fmt.Sprintf("%s:%d", s.File, s.Line) }

// Item is one object.
type Item struct {
	APIVersion, Kind string
	JSON             []byte
	Source           Source
	// List is the kind of the list that held it, or empty.
	List string
}

// Problem is something wrong with a file itself.
type Problem struct {
	Source  Source
	Message string
	// Harmless is set where the object was read all the same, or is not meant to be.
	Harmless bool
	// Duplicate marks a repeated key.
	Duplicate bool
	// Appended marks one that repeats because another object starts.
	Appended bool
	// HidesWorkload marks an encrypted object whose keys are those of a workload.
	HidesWorkload bool
	// Unbuilt is the folder of a kustomization that does not build. Its files were read as they stand.
	Unbuilt string
}

// Summary is what was read.
type Summary struct {
	Files int
	// Skipped counts the files in folders that are not manifests.
	Skipped  int
	Problems []Problem
	// built holds the real folders of the kustomizations.
	built map[string]bool
}

// Handler is called on several goroutines. The functions that it returns are
// called on one, in the order of the input.
type Handler func(Item) func()

// chunk is text that parses by itself: a document, or one item of a large list.
type chunk struct {
	text   []byte
	source Source
	json   bool
	// smallFile is set for JSON in a file that is small enough for a person to have edited it.
	smallFile bool
	// depth counts the lists around it that were not cut up by the splitter of the file.
	depth int
	// list is set for an item. Its kind is not known where the list names it last.
	list *header
	// fault is set where the text could not be cut out. The text then only shows what sort of file this is.
	fault string
}

// header is an object's or a list's type.
type header struct {
	APIVersion string
	Kind       string
	// truncated is set for a list that ends before its kind.
	truncated bool
}

// set takes a member of a list, if it is one of these two.
func (h *header) set(key, value string) {
	switch key {
	case "apiVersion":
		h.APIVersion = value
	case "kind":
		h.Kind = value
	}
}

// mayBeList is false for a custom resource that has items of its own.
func (h *header) mayBeList() bool { return h.Kind == "" || strings.HasSuffix(h.Kind, "List") }

// parsed is what came of a chunk.
type parsed struct {
	items    []Item
	problems []Problem
	// nodes holds the node of each item of one YAML chunk.
	nodes []*yaml.Node
	// resembles is set for text that fails to parse, but speaks of Kubernetes.
	resembles bool
	// strays are the documents and items that are something other than objects.
	strays []Source
}

func (p *parsed) add(more parsed) {
	p.items, p.nodes = append(p.items, more.items...), append(p.nodes, more.nodes...)
	p.problems = append(p.problems, more.problems...)
	p.resembles = p.resembles || more.resembles
	p.strays = append(p.strays, more.strays...)
}

func unreadable(err error) string {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return cutOff
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	return "it cannot be read: " + err.Error()
}

func (c chunk) parse() parsed {
	if c.fault == "" && isTooLarge(c.text) {
		c.fault = tooLarge
	}
	switch {
	case c.fault != "" && hasUnknownEncoding(c.text):
		return c.failure(c.source, "not valid YAML: "+controlCharacters+encodingHint)
	case c.fault != "":
		return parsed{problems: []Problem{{Source: c.source, Message: c.fault}}, resembles: bytes.Contains(c.text, []byte("apiVersion"))}
	case c.json:
		return c.parseJSON()
	}
	return c.parseYAML()
}

// at turns a line of the chunk into a line of its file.
func (c chunk) at(line int) Source { return Source{c.source.File, c.source.Line + line - 1} }

func (c chunk) failure(at Source, message string) parsed {
	return parsed{problems: []Problem{{Source: at, Message: message}}, resembles: c.list != nil || resemblesManifest(c.text)}
}

func countLines(text []byte) int { return bytes.Count(text, []byte("\n")) }

// resemblesManifest tells a broken manifest from a broken file of another kind. Text that cannot be read at all may be a manifest.
func resemblesManifest(text []byte) bool {
	return bytes.Contains(text, []byte("apiVersion")) && bytes.Contains(text, []byte("kind")) || hasUnknownEncoding(text)
}

// Parse reads the objects of a file that is in memory.
func Parse(name string, data []byte) (items []Item, problems []Problem) {
	if _, err := measure(bytes.NewReader(data)); err != nil {
		return nil, []Problem{{Source: Source{name, 1}, Message: unreadable(err)}}
	}
	result := readStream(name, bytes.NewReader(data), func(item Item) func() { return func() { items = append(items, item) } })
	return items, result.problems
}

// IsError reports whether the problem is more than a warning.
func (p Problem) IsError() bool { return !p.Harmless }

// IsEncrypted reports whether the problem is that SOPS has encrypted even the object's type.
func (p Problem) IsEncrypted() bool { return p.Message == encrypted }

// IsTemplate reports whether the problem is that the file is a Helm template.
func (p Problem) IsTemplate() bool { return p.Message == templateAdvice }
