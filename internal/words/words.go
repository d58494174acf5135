// Package words phrases counts and lists for messages.
package words

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Count gives "1 pod" or "3 pods".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List gives "a, b and c", and shortens a long list to its first items.
func List(items []string) string {
	const maxItems = 5
	switch last := len(items) - 1; {
	case last <= 0:
		return strings.Join(items, "")
	case last > maxItems:
		return fmt.Sprintf("%s and %d more", strings.Join(items[:maxItems], ", "), len(items)-maxItems)
	default:
		return strings.Join(items[:last], ", ") + " and " + items[last]
	}
}

// Or gives "a, b or c". Unlike List, it names every choice.
func Or(choices []string) string {
	last := len(choices) - 1
	if last <= 0 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}

// If returns the text if the condition is true, and otherwise "".
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// JoinSorted joins the sorted items with spaces. Stored digests depend on its result.
func JoinSorted(items []string) string { return strings.Join(slices.Sorted(slices.Values(items)), " ") }

// OneLine joins text that was written over several lines.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Sentence starts text with a capital, and ends it with a full stop, unless it
// ends in a question or in a command that reads standard input.
func Sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	text = string(unicode.ToUpper(first)) + text[size:]
	if strings.HasSuffix(text, "?") || strings.HasSuffix(text, " -") {
		return text
	}
	return strings.TrimSuffix(text, ".") + "."
}

// Capital starts text with a capital letter, unless its first word is a program's name.
func Capital(text string) string {
	if text == "" || strings.HasPrefix(text, "eksctl") || strings.HasPrefix(text, "dormer") {
		return text
	}
	return strings.ToUpper(text[:1]) + text[1:]
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Shell quotes untrusted text as one argument of a printed command, for both sh and PowerShell.
// They escape quotes differently, so a quote in the text is replaced by "?".
func Shell(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.Map(func(r rune) rune {
		if strings.ContainsRune("'‘’‚‛`", r) || unicode.IsControl(r) {
			return '?'
		}
		return r
	}, text) + "'"
}

// Arguments is Shell for several words.
func Arguments(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = Shell(text)
	}
	return strings.Join(quoted, " ")
}
