package manifest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// freeTextKeys contain the user's own text, in which curly quotes and template actions are not mistakes.
var freeTextKeys = []string{"annotations", "data", "status", "stringData"}

// lint finds what is valid YAML but is not what its author meant: repeated keys, and the first mistake that changes a key or a value.
func (c chunk) lint(root *yaml.Node) (problems []Problem) {
	failed := false
	report := func(node *yaml.Node, message string) {
		if message != "" && !failed {
			problems = append(problems, Problem{Source: c.at(node.Line), Message: message})
			failed = true
		}
	}
	var walk func(node *yaml.Node, freeText bool)
	walk = func(node *yaml.Node, freeText bool) {
		if node.Kind != yaml.MappingNode {
			if !freeText {
				report(node, quotingMistake(node))
			}
			for _, item := range node.Content {
				walk(item, freeText)
			}
			return
		}
		problems = append(problems, c.duplicateKeys(node)...)
		for pair := range slices.Chunk(node.Content, 2) {
			key, value := Resolve(pair[0]), pair[1]
			switch {
			case key.Kind != yaml.ScalarNode:
				// YAML reads {{ x }} as a mapping whose key is a mapping.
				report(key, templateAdvice)
			case freeText && key.Value == "values.yaml" && value.Style == yaml.LiteralStyle:
				problems = append(problems, c.duplicatesInValues(value)...)
			case !freeText && (key.Value == "name" || key.Value == "image") && templateAction.MatchString(value.Value):
				report(value, templateAdvice)
			case key.Style == 0 && startsWithAny(key.Value, invisible):
				report(key, invisibleAdvice)
			case key.Style == 0 && startsWithAny(key.Value, notUTF8):
				report(key, notUTF8Advice)
			}
			walk(key, freeText)
			walk(value, freeText || slices.Contains(freeTextKeys, key.Value))
		}
	}
	walk(root, false)
	return problems
}

func (c chunk) duplicateKeys(mapping *yaml.Node) (problems []Problem) {
	lines := map[string]int{}
	for pair := range slices.Chunk(mapping.Content, 2) {
		key, at := Resolve(pair[0]), c.at(pair[0].Line)
		if earlier, repeats := lines[key.Value]; repeats && key.Kind == yaml.ScalarNode && key.Tag != "!!merge" {
			problems = append(problems, duplicateKey(key.Value, at, earlier))
		}
		lines[key.Value] = at.Line
	}
	return problems
}

// duplicatesInValues finds the repeated keys of Helm values that are kept in a ConfigMap.
func (c chunk) duplicatesInValues(text *yaml.Node) (problems []Problem) {
	roots, _ := Documents([]byte(text.Value))
	values := chunk{source: c.at(text.Line + 1)}
	for _, root := range roots {
		problems = append(problems, values.lint(root)...)
	}
	return slices.DeleteFunc(problems, Problem.IsError)
}

// quotingMistake describes a scalar that is enclosed in something that only looks like quotes. Otherwise it returns nothing.
func quotingMistake(node *yaml.Node) string {
	last, _ := utf8.DecodeLastRuneInString(node.Value)
	switch {
	case node.Style != 0:
	case startsWithAny(node.Value, curlyQuotes) && strings.ContainsRune(curlyQuotes+`"'`, last):
		return curlyAdvice
	case startsWithAny(node.Value, notUTF8) && strings.ContainsRune(notUTF8+`"'`, last):
		// Curly quotes look like this if the file was saved in a Windows code page.
		return notUTF8Advice
	}
	return ""
}

func startsWithAny(text, letters string) bool {
	first, size := utf8.DecodeRuneInString(text)
	return size > 1 && strings.ContainsRune(letters, first)
}
