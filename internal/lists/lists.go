// Package lists has the functions on slices that the standard library lacks. None of them changes its input.
package lists

import "slices"

// Where returns the items that match, or nil if none does.
func Where[T any](items []T, match func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if match(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// Find returns the first item that matches, or nil. It copies no item, since Kubernetes objects are large.
func Find[T any](items []T, match func(*T) bool) *T {
	for i := range items {
		if match(&items[i]) {
			return &items[i]
		}
	}
	return nil
}

// Map converts each item. It returns nil if there are none.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for _, item := range items {
		converted = append(converted, convert(item))
	}
	return converted
}

// GroupBy splits items by a key, in the order in which each key first appears.
func GroupBy[T any, K comparable](items []T, keyOf func(T) K) [][]T {
	var groups [][]T
	index := map[K]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}

// Unique keeps the first of equal items, in their order.
func Unique[T comparable](items []T) []T {
	var unique []T
	seen := map[T]bool{}
	for _, item := range items {
		if !seen[item] {
			seen[item] = true
			unique = append(unique, item)
		}
	}
	return unique
}

// SortedSet sorts a copy of texts, and drops duplicates and empty strings.
func SortedSet(texts []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(Without(texts, ""))))
}

// Distinct returns the SortedSet of the items' texts. An item is left out if its text is empty.
func Distinct[T any](items []T, text func(T) string) []string { return SortedSet(Map(items, text)) }

// Without returns the items that are not among dropped, or nil if there are none.
func Without[T comparable](items []T, dropped ...T) []T {
	return Where(items, func(item T) bool { return !slices.Contains(dropped, item) })
}

// Lookup returns a copy of the first item that matches, and whether there is one.
func Lookup[T any](items []T, match func(T) bool) (item T, found bool) {
	if i := slices.IndexFunc(items, match); i >= 0 {
		return items[i], true
	}
	return item, false
}

// First is Lookup for items whose zero value means none, such as pointers.
func First[T any](items []T, match func(T) bool) T {
	item, _ := Lookup(items, match)
	return item
}

// AppendNew is like append, but does nothing if items contains the item already.
func AppendNew[T comparable](items []T, item T) []T {
	if slices.Contains(items, item) {
		return items
	}
	return append(items, item)
}
