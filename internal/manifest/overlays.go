package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/words"
)

// Overlay is something that builds on a file: a kustomization, a Flux Kustomization or an Argo CD Application.
type Overlay struct {
	// Name describes the overlay and its location for a message.
	Name string
	// Items are the objects that it builds. Err is set if it does not build.
	Items []Item
	Err   error
}

// Uses describes how the rest of a repository uses a file.
type Uses struct {
	// PatchIn is the path of a kustomization that lists the file as a patch, even if only in a comment.
	PatchIn    string
	IsResource bool
	// Overlays lists what builds on the file, except for the kustomizations that were already read.
	Overlays []*Overlay
}

// graph records which kustomization refers to which path. All paths are real paths, and a kustomization is keyed by its folder.
type graph struct {
	kustomizations map[string]kustomization
	// users lists the kustomizations that take objects from a file or a folder.
	users     map[string][]string
	patchIn   map[string]string
	commented map[string]string
	apps      []gitOpsApp
	urls      ownURLs
	// local maps a URL to the file or folder in this repository that it refers to.
	local map[reference]string
}

type kustomization struct {
	file string
	// isComponent is set if it does not build alone, and alters if it may change a pod.
	isComponent, alters bool
}

// reference is an entry of the kustomization in a folder.
type reference struct{ folder, entry string }

// UsesOf searches the whole repository of each file, and not only the paths that were read. The result is keyed by the given paths.
func (s Summary) UsesOf(ctx context.Context, files []string) map[string]Uses {
	g := &graph{
		kustomizations: map[string]kustomization{}, users: map[string][]string{},
		patchIn: map[string]string{}, commented: map[string]string{}, urls: ownURLs{}, local: map[reference]string{},
	}
	everywhere := &search{visit: func(path string) { g.add(ctx, path) }, depths: map[string]int{}, seen: map[string]bool{}}
	for _, file := range files {
		everywhere.around(RealPath(file))
		// The file may be a link into another tree.
		everywhere.around(filepath.Join(RealPath(folderOf(file)), filepath.Base(file)))
	}
	all, built := map[string]Uses{}, map[string]*Overlay{}
	for _, file := range files {
		path := RealPath(file)
		uses := Uses{PatchIn: g.patchIn[path], IsResource: len(g.users[path]) > 0}
		if !uses.IsResource {
			uses.PatchIn = cmp.Or(uses.PatchIn, g.commented[path])
		}
		add := func(name string, run func() *build) {
			if built[name] == nil {
				built[name] = overlayOf(name, run())
			}
			uses.Overlays = append(uses.Overlays, built[name])
		}
		reached := g.above(path)
		for _, folder := range slices.Sorted(maps.Keys(reached)) {
			k, isBase := g.kustomizations[folder], g.isBase(folder)
			if k.file == "" || k.isComponent {
				continue
			}
			// An overlay may be deployed by itself, even if another builds on it and undoes its changes.
			if isBase && k.alters || !isBase && !s.built[folder] {
				add("the kustomization "+ShortPath(folder), func() *build { return runKustomize(k.file, nil, g.local) })
			}
		}
		for _, d := range g.apps {
			if d.takesFrom(reached) {
				name := fmt.Sprintf("%s (%s:%d, for %s)", d.name, ShortPath(d.source.File), d.source.Line, ShortPath(d.folder))
				add(name, func() *build { return d.build(g.local) })
			}
		}
		all[file] = uses
	}
	return all
}

func overlayOf(name string, b *build) *Overlay {
	overlay := &Overlay{Name: name, Items: b.items}
	if b.err != nil {
		overlay.Err = fmt.Errorf("%s: %s", Source{ShortPath(b.at.File), b.at.Line}, words.OneLine(b.err.Error()))
	}
	return overlay
}

// ShortPath makes a real path relative to the working folder, if it is inside that folder.
func ShortPath(path string) string {
	folder, _ := os.Getwd()
	if relative, err := filepath.Rel(RealPath(folder), path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}

// add records a manifest or a kustomization.
// It ignores most errors, since a kustomization that does not build still shows which files it is meant to use.
func (g *graph) add(ctx context.Context, path string) {
	if !isKustomization(path) {
		g.apps = append(g.apps, gitOpsAppsIn(path)...)
		return
	}
	text, err := ReadText(path)
	if err != nil || CheckLimits(text) != nil {
		return
	}
	var k types.Kustomization
	if yaml.Unmarshal(text, &k) != nil && len(k.Resources) == 0 {
		k.Resources = pathInText.FindAllString(string(text), -1)
	}
	k.FixKustomization()
	folder := filepath.Dir(path)
	g.kustomizations[folder] = kustomization{file: path, isComponent: k.Kind == types.ComponentKind, alters: alteringKey.Match(text)}
	for _, name := range slices.Concat(k.Resources, k.Components) {
		// On Windows, kustomize also accepts backslashes.
		used := RealPath(join(folder, strings.ReplaceAll(name, `\`, "/")))
		if remote.MatchString(name) {
			used = g.urls.resolve(ctx, path, name)
			if used == "" || used == folder {
				continue
			}
			g.local[reference{folder, name}] = used
		}
		g.users[used] = append(g.users[used], folder)
	}
	for _, name := range slices.Concat(patchFiles(&k), transformerPatches(folder, k.Transformers)) {
		g.patchIn[RealPath(join(folder, name))] = ShortPath(path)
	}
	for _, name := range commentedPatches(string(text)) {
		g.commented[RealPath(join(folder, name))] = ShortPath(path)
	}
}

var (
	alteringKey   = regexp.MustCompile(`\b(patches\w*|images|imageTags|components|replacements|transformers)["']?\s*:`)
	listOfFiles   = regexp.MustCompile(`^[#\s]*(patches\w*|resources|bases|components|crds|generators|transformers|\w+Generator):`)
	pathInText    = regexp.MustCompile(`[^\s"',\[\]{}]*/[^\s"',\[\]{}]*`)
	fileInComment = regexp.MustCompile(`[^\s"',:#\[{]+\.(?:ya?ml|json)\b`)
)

// transformerPatches lists the files that kustomize's own transformers apply as patches. An entry is a file or the YAML itself.
func transformerPatches(folder string, transformers []string) (names []string) {
	for _, entry := range transformers {
		text := []byte(entry)
		if path := join(folder, entry); exists(path) && !isSpecial(path) {
			text, _ = bounded.ReadFile(path, objectLimit)
		}
		items, _ := Parse(entry, text)
		for _, item := range items {
			var patch struct {
				Path  string
				Paths []string
			}
			if strings.HasPrefix(item.Kind, "Patch") && json.Unmarshal(item.JSON, &patch) == nil {
				names = append(append(names, patch.Path), patch.Paths...)
			}
		}
	}
	return names
}

// commentedPatches lists the files that are commented out in a list of patches. The key of the list may be commented out too.
func commentedPatches(text string) (names []string) {
	inPatches := false
	for line := range strings.Lines(text) {
		if match := listOfFiles.FindStringSubmatch(line); match != nil {
			inPatches = strings.HasPrefix(match[1], "patches")
		}
		if _, comment, found := strings.Cut(line, "#"); found && inPatches {
			names = append(names, fileInComment.FindAllString(comment, -1)...)
		}
	}
	return names
}

// above returns a file and every kustomization that builds on it, directly or through others.
func (g *graph) above(file string) map[string]bool {
	reached := map[string]bool{file: true}
	for queue := []string{file}; len(queue) > 0; queue = queue[1:] {
		for _, user := range g.users[queue[0]] {
			if !reached[user] {
				reached[user] = true
				queue = append(queue, user)
			}
		}
	}
	return reached
}

// isBase reports whether a kustomization other than a component builds on a folder.
func (g *graph) isBase(folder string) bool {
	return slices.ContainsFunc(g.users[folder], func(user string) bool { return !g.kustomizations[user].isComponent })
}

func (d gitOpsApp) takesFrom(reached map[string]bool) bool {
	if slices.ContainsFunc(d.Components, func(name string) bool { return reached[RealPath(join(d.folder, name))] }) {
		return true
	}
	if kustomizationIn(d.folder) != "" {
		return reached[d.folder]
	}
	for path := range reached {
		if IsInside(path, d.folder) {
			return true
		}
	}
	return false
}

func (d gitOpsApp) build(local map[reference]string) *build {
	path := kustomizationIn(d.folder)
	if path == "" {
		path = filepath.Join(d.folder, konfig.DefaultKustomizationFileName())
		for _, resource := range resourcesIn(d.folder) {
			// Kustomize does not accept an absolute path for a folder.
			relative, _ := filepath.Rel(d.folder, resource)
			d.Resources = append(d.Resources, relative)
		}
	}
	return runKustomize(path, &d.Kustomization, local)
}

// IsInside reports whether a path is a folder or is inside it. It does not resolve links.
func IsInside(path, folder string) bool {
	relative, err := filepath.Rel(folder, path)
	return err == nil && filepath.IsLocal(relative)
}
