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
	// splitSize is the size above which a YAML list is cut into its items before it is parsed.
	splitSize = 2 * bounded.MiB
	// objectLimit limits text that cannot be cut into smaller parts. No Kubernetes object is this large.
	objectLimit = 16 * bounded.MiB
	// FileLimit limits the unpacked size of a file that is kept in memory whole.
	FileLimit = 64 * bounded.MiB

	// A parser needs several hundred bytes for each value, and a value can be two bytes of text. So values are limited too.
	maxObjectValues = 500_000
	maxFileValues   = 1_000_000
	// maxProblems and maxWaiting limit what is kept in memory for a file that is read as a stream.
	maxProblems = 100_000
	maxWaiting  = 1_000_000

	// maxExpansion is roughly how many bytes aliases may add to a document, where each node counts as nodeCost bytes.
	maxExpansion = 8 << 20
	nodeCost     = 8
	maxDepth     = 1000
	// maxListDepth limits lists inside lists, each of which is decoded again.
	maxListDepth = 16

	tooDeep  = "the document is nested too deeply, or its aliases expand without end"
	tooLarge = "this is too large for one object, which may have 16 MiB and about 500,000 values; " +
		"save a list as kubectl get -o yaml or -o json writes it"
)

var (
	// errAbandoned stops the reading of a file that is far over a limit, since a stream may never end.
	errAbandoned     = errors.New("it is too large, so the rest of it is not read")
	errTooManyValues = errors.New("it is too large: the limit is about 1,000,000 values; split it into smaller files")
)

// countValues estimates the number of values in YAML or JSON from the punctuation, before a parser allocates them.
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
	return len(piece) > objectLimit || len(piece) > maxObjectValues && countValues(piece) > maxObjectValues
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
	if countValues(text) > maxFileValues {
		return errTooManyValues
	}
	return nil
}

// checkFileLimits applies the limits of a whole file before it is parsed.
// For a file that is too large, it also reports whether it looks like a manifest. The parser reports any other error.
func checkFileLimits(in io.Reader) (isManifest bool, err error) {
	decoded, err := decode(in)
	var text []byte
	if err == nil {
		text, err = bounded.ReadStart(decoded, FileLimit)
	}
	switch {
	case bounded.Exceeded(err):
		return resemblesManifest(text), err
	case countValues(text) > maxFileValues:
		return resemblesManifest(text), errTooManyValues
	}
	return false, nil
}

// CheckLimits refuses YAML or JSON whose size or aliases would make another library run out of memory.
func CheckLimits(text []byte) error {
	_, err := documentsWithinLimits(text)
	return err
}

// documentsWithinLimits leaves syntax errors for the other library to report.
func documentsWithinLimits(text []byte) ([]*yaml.Node, error) {
	if err := checkSize(text); err != nil {
		return nil, err
	}
	roots, _ := Documents(text)
	return roots, checkExpansion(roots, len(text))
}

// checkExpansion refuses documents that are too deep or too large once their aliases are expanded. size is that of their text.
func checkExpansion(roots []*yaml.Node, size int) error {
	budget := maxExpansion + 2*nodeCost*size
	var fits func(nodes []*yaml.Node, depth int) bool
	fits = func(nodes []*yaml.Node, depth int) bool {
		for _, node := range nodes {
			node = Resolve(node)
			budget -= nodeCost + len(node.Value)
			if budget < 0 || depth > maxDepth || !fits(node.Content, depth+1) {
				return false
			}
		}
		return true
	}
	if !fits(roots, 0) {
		return errors.New(tooDeep)
	}
	return nil
}
