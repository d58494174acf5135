package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/types"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
)

const fluxGroup, argoGroup = "kustomize.toolkit.fluxcd.io/", "argoproj.io/"

// gitOpsApp is a Flux Kustomization or an Argo CD Application that changes the objects it takes from a folder.
// Both tools add their changes to the kustomization of the folder, and then build it.
type gitOpsApp struct {
	// name is its kind and name.
	name   string
	source Source
	folder string
	types.Kustomization
}

// changes are the fields that Flux and Argo CD have in common.
type changes struct {
	Patches    []types.Patch
	Components []string
}

func fluxApps(spec json.RawMessage) []gitOpsApp {
	var flux struct {
		changes
		Path                  string
		Images                []types.Image
		PatchesStrategicMerge []json.RawMessage
		PatchesJSON6902       []struct {
			Patch  json.RawMessage
			Target *types.Selector
		}
	}
	// A field of the wrong type is ignored, since Flux would refuse it.
	_ = json.Unmarshal(spec, &flux)
	for _, patch := range flux.PatchesStrategicMerge {
		flux.Patches = append(flux.Patches, types.Patch{Patch: string(patch)})
	}
	for _, patch := range flux.PatchesJSON6902 {
		flux.Patches = append(flux.Patches, types.Patch{Patch: string(patch.Patch), Target: patch.Target})
	}
	added := types.Kustomization{Patches: flux.Patches, Components: flux.Components, Images: flux.Images}
	return []gitOpsApp{{folder: flux.Path, Kustomization: added}}
}

func argoApps(spec json.RawMessage) (all []gitOpsApp) {
	type source struct {
		Path      string
		Kustomize struct {
			changes
			Images []string
		}
	}
	var argo struct {
		Source  source
		Sources []source
	}
	_ = json.Unmarshal(spec, &argo)
	for _, s := range append(argo.Sources, argo.Source) {
		k := s.Kustomize
		added := types.Kustomization{Patches: k.Patches, Components: k.Components, Images: lists.Map(k.Images, argoImage)}
		all = append(all, gitOpsApp{folder: s.Path, Kustomization: added})
	}
	return all
}

// argoImage reads [OLD=]NAME[:TAG][@DIGEST], as `kustomize edit set image` does.
func argoImage(text string) types.Image {
	var image types.Image
	if old, rest, renamed := strings.Cut(text, "="); renamed {
		image.Name, text = old, rest
	}
	image.NewName, image.Digest, _ = strings.Cut(text, "@")
	if colon := strings.LastIndex(image.NewName, ":"); colon > strings.LastIndex(image.NewName, "/") {
		image.NewName, image.NewTag = image.NewName[:colon], image.NewName[colon+1:]
	}
	image.Name = cmp.Or(image.Name, image.NewName)
	return image
}

// gitOpsAppsIn returns the apps that the file at a real path defines.
func gitOpsAppsIn(path string) (all []gitOpsApp) {
	data, _ := bounded.ReadFile(path, objectLimit)
	text, _ := Text(data)
	if !bytes.Contains(text, []byte(fluxGroup)) && !bytes.Contains(text, []byte(argoGroup)) {
		return nil
	}
	items, _ := Parse(path, data)
	for _, item := range items {
		var found []gitOpsApp
		switch {
		case item.Kind == "Kustomization" && strings.HasPrefix(item.APIVersion, fluxGroup):
			found = fluxApps(At(item.JSON, "spec"))
		case item.Kind == "Application" && strings.HasPrefix(item.APIVersion, argoGroup):
			found = argoApps(At(item.JSON, "spec"))
		case item.Kind == "ApplicationSet" && strings.HasPrefix(item.APIVersion, argoGroup):
			found = fillPaths(argoApps(At(item.JSON, "spec", "template", "spec")), At(item.JSON, "spec", "generators"))
		}
		for _, d := range found {
			if len(d.Patches)+len(d.Components)+len(d.Images) == 0 {
				continue
			}
			d.name = fmt.Sprintf("the %s %s", item.Kind, bytes.Trim(At(item.JSON, "metadata", "name"), `"`))
			for _, folder := range sourceFolders(path, d.folder) {
				d.source, d.folder = item.Source, folder
				all = append(all, d)
			}
		}
	}
	return all
}

var (
	// placeholder matches a parameter of an ApplicationSet, or a variable that Flux substitutes.
	placeholder = regexp.MustCompile(`\{\{.*?\}\}|\$\{.*?\}`)
	jsonValue   = regexp.MustCompile(`:\s*"([^"]+)"`)
)

// fillPaths fills in each path that starts with a parameter. It tries every value of the generators, which may be a folder pattern.
func fillPaths(templates []gitOpsApp, generators json.RawMessage) (all []gitOpsApp) {
	for _, d := range templates {
		at := placeholder.FindStringIndex(d.folder)
		if at == nil || at[0] > 0 {
			all = append(all, d)
			continue
		}
		rest := d.folder[at[1]:]
		for _, value := range jsonValue.FindAllSubmatch(generators, -1) {
			d.folder = string(value[1])
			if hasManifestName(d.folder) {
				// Argo CD's file generator passes on the folder of each file.
				d.folder = filepath.Dir(d.folder)
			}
			d.folder += rest
			all = append(all, d)
		}
	}
	return all
}

// sourceFolders finds the folders for a path that is relative to the root of a file's repository.
// If the root is not known, it tries each folder above the file. A placeholder in the path matches any name.
func sourceFolders(file, relative string) (folders []string) {
	pattern := path.Join(".", filepath.ToSlash(placeholder.ReplaceAllString(relative, "*")))
	roots := ancestors(file)
	if root := repositoryOf(file); root != "" && strings.Contains(pattern, "*") {
		roots = []string{root}
	} else if root != "" {
		roots = slices.Insert(roots, 0, root)
	}
	for _, root := range roots {
		matches, _ := fs.Glob(os.DirFS(root), pattern)
		for _, match := range matches {
			folder := filepath.Join(root, match)
			if info, err := os.Stat(folder); err == nil && info.IsDir() {
				folders = append(folders, RealPath(folder))
			}
		}
		if folders != nil {
			break
		}
	}
	return folders
}

// kustomizationIn returns the path of a folder's kustomization file, or nothing.
func kustomizationIn(folder string) string {
	for _, name := range konfig.RecognizedKustomizationFileNames() {
		if path := filepath.Join(folder, name); exists(path) {
			return path
		}
	}
	return ""
}

// resourcesIn lists what Flux puts into the kustomization that it makes for a folder without one.
func resourcesIn(folder string) (paths []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && kustomizationIn(path) != "":
			paths = append(paths, path)
		case entry.IsDir():
			paths = append(paths, resourcesIn(path)...)
		case slices.Contains([]string{".yaml", ".yml"}, filepath.Ext(path)) && !isSpecial(path):
			if text, _ := ReadText(path); resemblesManifest(text) {
				paths = append(paths, path)
			}
		}
	}
	return paths
}
