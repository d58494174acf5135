package manifest

import (
	"bytes"
	"fmt"
	"regexp"
	"sort"
	"strings"
)

const (
	curlyQuotes  = "‘’“”„"
	noBreakSpace = "\u00a0"
	invisible    = noBreakSpace + "\u200b" + byteOrderMark
	// notUTF8 is what Text puts in place of a byte that is not UTF-8.
	notUTF8 = "\ufffd"

	templateAdvice  = "this is an unrendered Helm template; check its output instead: helm template CHART | dormer check -"
	curlyAdvice     = "there is a curly quote here, which YAML reads as a letter; use a straight quote"
	invisibleAdvice = "this key starts with a no-break space or an invisible character; indent with ordinary spaces"
	curlyHint       = "; replace the curly quote with a straight one"
	noBreakHint     = "; replace the no-break space with an ordinary one"
	slashesHint     = "; neither YAML nor JSON has // comments"
	notUTF8Advice   = "this line has a character that is not UTF-8; save the file as UTF-8"
	encodingHint    = "; if the file is UTF-32, or UTF-16 without a byte order mark, save it as UTF-8"

	// These are errors of the YAML parser.
	openQuote         = "found unexpected end of stream"
	controlCharacters = "control characters are not allowed"
)

var (
	errorLine      = regexp.MustCompile(`^yaml: (?:line \d+: )?`)
	templateAction = regexp.MustCompile(`\{\{-?\s*(\.Values|\.Release|\.Chart|\$|include |template |if |range |with |toYaml |end\b)`)
	// helmAction matches only Helm's actions, and not those in the templates of alerts and dashboards.
	helmAction = regexp.MustCompile(`\{\{[^}]*(\.(Values|Release|Chart|Capabilities|Files)\b|\binclude "|\btoYaml\b)`)
	// bareAction matches a template action that is not inside quotes.
	bareAction = regexp.MustCompile(`^[^"'#]*\{\{`)
)

// templateLine returns the line of the first template action, or 0 if text is not a template. fault is the line that does not parse.
func templateLine(text []byte, fault int) int {
	lines := bytes.Split(text, []byte("\n"))
	isTemplate := helmAction.Match(text)
	for _, line := range lines[min(max(fault-2, 0), len(lines)):min(fault, len(lines))] {
		isTemplate = isTemplate || bareAction.Match(line)
	}
	if at := bytes.Index(text, []byte("{{")); isTemplate {
		return 1 + countLines(text[:at])
	}
	return 0
}

// SyntaxProblem says where and why text is not valid YAML. It also points out pasted characters that are hard to see in an editor.
// The text must come from Text.
func SyntaxProblem(text []byte, err error) (line int, message string) {
	if err := checkSize(text); err != nil {
		return 1, err.Error()
	}
	line, message = locateError(text, err)
	message = "not valid YAML: " + message
	if strings.HasSuffix(message, controlCharacters) {
		return line, message + encodingHint
	}
	if bytes.HasPrefix(text, []byte("//")) {
		return 1, message + slashesHint
	}
	lines := strings.Split(string(text), "\n")
	// The parser notices some errors one line late.
	for i := min(line, len(lines)) - 1; i >= max(line-2, 0); i-- {
		switch text, _, _ := strings.Cut(lines[i], "#"); {
		case strings.HasPrefix(strings.TrimLeft(text, " -"), "\t"):
			return i + 1, message + "; indent with spaces, not tabs"
		case strings.Contains(text, noBreakSpace):
			return i + 1, message + noBreakHint
		case strings.HasPrefix(text, "```"):
			return i + 1, message + "; remove the Markdown fence"
		case strings.HasPrefix(strings.TrimSpace(text), "//"):
			return i + 1, message + slashesHint
		case strings.ContainsAny(text, curlyQuotes):
			return i + 1, message + curlyHint
		case strings.Contains(text, notUTF8):
			return i + 1, message + "; " + notUTF8Advice
		case strings.Contains(text, `:\`) && (strings.Contains(message, "escape") || strings.Contains(message, "hexdecimal")):
			return i + 1, message + "; put a Windows path in single quotes"
		}
	}
	return line, message
}

// hasUnknownEncoding reports whether the parser refuses the very start of text, as it does for UTF-32.
func hasUnknownEncoding(text []byte) bool {
	_, err := Documents(text[:min(len(text), 16)])
	return err != nil && strings.HasSuffix(err.Error(), controlCharacters)
}

// invalidJSON describes the syntax error at an offset of text.
func invalidJSON(err error, text []byte, offset int) string {
	message := "not valid JSON: " + err.Error()
	line, _, _ := bytes.Cut(text[bytes.LastIndexByte(text[:offset], '\n')+1:], []byte("\n"))
	switch {
	case bytes.ContainsAny(line, curlyQuotes):
		return message + curlyHint
	case bytes.Contains(line, []byte(notUTF8)):
		return message + "; " + notUTF8Advice
	case bytes.HasPrefix(text[offset:], []byte("/")), bytes.HasPrefix(text[offset:], []byte("#")):
		return message + "; JSON has no comments"
	case bytes.HasPrefix(text[offset:], []byte(noBreakSpace)):
		return message + noBreakHint
	case strings.HasSuffix(message, "in string literal"):
		return message + "; a quote is not closed, or a string has a tab or a line break in it"
	}
	return message
}

// lineOf returns the line in an error of the parser, or 0.
func lineOf(err error) int {
	var line int
	_, _ = fmt.Sscanf(err.Error(), "yaml: line %d:", &line)
	return line
}

// locateError finds the first line at which the text so far fails with the same error as the whole text.
// The parser itself names only the start of the enclosing block, or no line.
func locateError(text []byte, err error) (line int, why string) {
	// The parser names no line for a block that starts on the first line.
	text = append([]byte("\n"), text...)
	var ends []int
	end := 0
	for line := range bytes.Lines(text) {
		end += len(line)
		ends = append(ends, end)
	}
	failure := func(line int) error {
		_, err := Documents(text[:ends[line]])
		return err
	}
	whole := failure(len(ends) - 1)
	if whole == nil {
		return max(lineOf(err), 1), errorLine.ReplaceAllString(err.Error(), "")
	}
	line = max(1, sort.Search(len(ends)-1, func(line int) bool {
		err := failure(line)
		return err != nil && err.Error() == whole.Error()
	}))
	// A quote that is not closed runs on to the next quote, and the parser fails only there.
	for _, err := range []error{whole, failure(line - 1)} {
		if err != nil && strings.HasSuffix(err.Error(), openQuote) && !strings.Contains(whole.Error(), "escape") {
			return max(lineOf(err)-1, 1), "a quote is not closed"
		}
	}
	return line, errorLine.ReplaceAllString(whole.Error(), "")
}
