package manifest

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/lists"
)

// ownURLs resolves the URLs that refer to a part of a kustomization's own repository.
// It maps the root of each repository to the names that the repository has at its remotes.
type ownURLs map[string][]string

// urlParts splits the host and the path of a URL in any of Git's forms.
func urlParts(url string) []string {
	url, _, _ = strings.Cut(url, "?")
	return strings.FieldsFunc(url, func(r rune) bool { return strings.ContainsRune(`/\:`, r) })
}

func repositoryName(part string) string { return strings.TrimSuffix(strings.ToLower(part), ".git") }

// namesOf returns a repository's names without host and owner, which differ between its forks and mirrors.
func (o ownURLs) namesOf(ctx context.Context, root string) []string {
	if _, asked := o[root]; !asked {
		o[root] = nil
		// If Git fails, the name is unknown, and more URLs are treated as the repository's own.
		out, _ := git(ctx, root, "", "config", "--local", "--get-regexp", `^remote\..*\.url$`)
		for line := range strings.Lines(out) {
			if parts := urlParts(strings.TrimSpace(line)); len(parts) > 0 {
				o[root] = append(o[root], repositoryName(parts[len(parts)-1]))
			}
		}
	}
	return o[root]
}

// resolve returns the real path of the file or folder that a URL in a kustomization may refer to, or nothing.
// That path is the longest end of the URL that exists locally and comes after the repository's name.
// If the name is unknown, any end of the URL is tried.
func (o ownURLs) resolve(ctx context.Context, kustomization, url string) string {
	parts, roots := urlParts(url), ancestors(kustomization)
	var names []string
	if root, found := lists.Lookup(roots, isRepository); found {
		roots, names = []string{root}, o.namesOf(ctx, root)
	}
	for _, root := range roots {
		followsName := names == nil
		for i, part := range parts {
			isName := slices.Contains(names, repositoryName(part)) || repositoryName(part) == repositoryName(filepath.Base(root))
			followsName = followsName || isName
			rest := filepath.Join(parts[i+1:]...)
			path := filepath.Join(root, rest)
			isResource := kustomizationIn(path) != "" || hasManifestName(path) && exists(path)
			if isResource && (isName || followsName && rest != "") {
				return RealPath(path)
			}
		}
	}
	return ""
}
