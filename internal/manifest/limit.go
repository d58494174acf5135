package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v3"

	"dormer.dev/dormer/internal/bounded"
)

const (
	// smallFileLimit is the size up to which a person may have edited a dump. It is also the size of the read buffer.
	smallFileLimit = 64 << 10
	// wholeLimit is the size up to which a list is parsed in one piece.
	wholeLimit = 2 * bounded.MiB
	// pieceLimit bounds what cannot be cut up. No object is this large.
	pieceLimit = 16 * bounded.MiB
	// FileLimit bounds a file that is held in memory whole, once it is unpacked.
	FileLimit = 64 * bounded.MiB

	// A parser's memory goes by the number of values, at several hundred bytes each, and a value can be two bytes of text.
	pieceValues = 500_000
	fileValues  = 1_000_000
	// mostProblems and mostWaiting bound what is remembered of a file that is read as a stream.
	mostProblems = 100_000
	mostWaiting  = 1_000_000

	// maxExpansion is roughly how many bytes aliases may add to a document, where each node counts as nodeCost bytes.
	maxExpansion = 8 << 20
	nodeCost     = 8
	maxDepth     = 1000
	// maxListDepth limits lists inside lists, each of which is decoded again.
	maxListDepth = 16

	endless  = "it nests too deep, or its aliases expand without end"
	tooLarge = "this is too large for one object, which may have 16 MiB and about 500,000 values; " +
		"save a list as kubectl get -o yaml or -o json writes it"
)

var (
	// errAbandoned ends the reading of a file that is far past a limit, since it may never end by itself.
	errAbandoned     = errors.New("it is too large, so the rest of it is not read")
	errTooManyValues = errors.New("it is too large to be held in memory whole: the limit is about 1,000,000 values")
)

// countValues estimates the values of YAML or JSON by their punctuation, before a parser allocates them.
func countValues(text []byte) int {
	count := 0
	for i, b := range text {
		switch b {
		case ',', ':', '[', '{':
			count++
		case '-', '?':
			if i+1 == len(text) || text[i+1] <= ' ' {
				count++
			}
		}
	}
	return count
}

func isTooLarge(piece []byte) bool {
	return len(piece) > pieceLimit || len(piece) > pieceValues && countValues(piece) > pieceValues
}

// checkSize applies the limits of an object to each document of text, and those of a file to the whole.
func checkSize(text []byte) error {
	start, end := 0, 0
	for line := range bytes.Lines(text) {
		if isMarker(line, "---") {
			if isTooLarge(text[start:end]) {
				break
			}
			start = end
		}
		end += len(line)
	}
	if isTooLarge(text[start:end]) {
		return fmt.Errorf("the document at line %d is too large: the limit is 16 MiB and about 500,000 values", 1+countLines(text[:start]))
	}
	if countValues(text) > fileValues {
		return errTooManyValues
	}
	return nil
}

// measure applies the limits of a whole file before any of it is parsed, and tells whether it looks like a manifest.
// Any other fault is left for the parser to report.
func measure(in io.Reader) (resembles bool, err error) {
	decoded, err := decode(in)
	var text []byte
	if err == nil {
		text, err = io.ReadAll(bounded.Reader(decoded, FileLimit))
	}
	switch {
	case bounded.Exceeded(err):
		return resemblesManifest(text), err
	case countValues(text) > fileValues:
		return resemblesManifest(text), errTooManyValues
	}
	return false, nil
}

// CheckLimits refuses YAML or JSON that another library must not be given, because of its size or its aliases.
func CheckLimits(text []byte) error {
	if err := checkSize(text); err != nil {
		return err
	}
	// The other library reports what does not parse.
	roots, _ := documents(text)
	return checkExpansion(roots, len(text))
}

// checkExpansion refuses documents that are too deep or too large once their aliases are expanded. size is that of their text.
func checkExpansion(roots []*yaml.Node, size int) error {
	budget := maxExpansion + 2*nodeCost*size
	var fits func(nodes []*yaml.Node, depth int) bool
	fits = func(nodes []*yaml.Node, depth int) bool {
		for _, node := range nodes {
			node = resolve(node)
			budget -= nodeCost + len(node.Value)
			if budget < 0 || depth > maxDepth || !fits(node.Content, depth+1) {
				return false
			}
		}
		return true
	}
	if !fits(roots, 0) {
		return errors.New(endless)
	}
	return nil
}
