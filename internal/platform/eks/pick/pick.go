// Package pick has the small functions on lists with which the EKS packages select and collect values.
package pick

import (
	"slices"
	"strings"

	"dormer.dev/dormer/internal/lists"
)

// Distinct maps items to sorted text, without repeats or empty strings.
func Distinct[T any](items []T, text func(T) string) []string {
	texts := lists.Where(lists.Map(items, text), func(t string) bool { return t != "" })
	slices.Sort(texts)
	return slices.Compact(texts)
}

// Unique sorts a copy of texts, and drops duplicates and empty strings.
func Unique(texts []string) []string {
	return Distinct(texts, func(text string) string { return text })
}

// First returns a pointer to the first item that matches, or nil.
func First[T any](items []T, match func(T) bool) *T {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return &items[i]
	}
	return nil
}

// If returns the text if the condition is true, and otherwise "".
func If(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}

// JoinSorted joins the sorted items with spaces.
func JoinSorted(items []string) string { return strings.Join(slices.Sorted(slices.Values(items)), " ") }
