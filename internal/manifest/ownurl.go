package manifest

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
)

// ownURLs finds the URLs by which a kustomization names a part of its own repository.
// It holds what each repository is called at its remotes, by its root.
type ownURLs map[string][]string

// urlParts splits the host and the path of a URL in any of Git's forms.
func urlParts(url string) []string {
	url, _, _ = strings.Cut(url, "?")
	return strings.FieldsFunc(url, func(r rune) bool { return strings.ContainsRune(`/\:`, r) })
}

func repositoryName(part string) string { return strings.TrimSuffix(strings.ToLower(part), ".git") }

// namesOf leaves out hosts and owners, which differ between a repository, its forks and its mirrors.
func (o ownURLs) namesOf(ctx context.Context, root string) []string {
	if _, asked := o[root]; !asked {
		o[root] = nil
		// Without an answer the repository has no known name, and more URLs count as its own.
		out, _ := git(ctx, root, "", "config", "--local", "--get-regexp", `^remote\..*\.url$`)
		for line := range strings.Lines(out) {
			if parts := urlParts(strings.TrimSpace(line)); len(parts) > 0 {
				o[root] = append(o[root], repositoryName(parts[len(parts)-1]))
			}
		}
	}
	return o[root]
}

// resolve gives the real path of the file or folder that a URL in a kustomization may lead to, or nothing.
// That is the longest end of the URL that exists here and follows the repository's name, or any name if that is not known.
func (o ownURLs) resolve(ctx context.Context, kustomization, url string) string {
	parts, roots := urlParts(url), ancestors(kustomization)
	var names []string
	if i := slices.IndexFunc(roots, func(folder string) bool { return exists(filepath.Join(folder, ".git")) }); i >= 0 {
		roots, names = roots[i:i+1], o.namesOf(ctx, roots[i])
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
