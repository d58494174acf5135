package manifest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	yamlv3 "go.yaml.in/yaml/v3"
	"sigs.k8s.io/kustomize/api/konfig"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/words"
)

func isKustomization(path string) bool {
	return slices.Contains(konfig.RecognizedKustomizationFileNames(), filepath.Base(path))
}

// build is one run of kustomize. It acts as kustomize's file system, so that it can record which files are used and prevent downloads.
type build struct {
	filesys.FileSystem
	path string
	// added is what Flux or Argo CD adds to the kustomization at path. If it is set, that file need not exist.
	added *types.Kustomization
	// local maps a URL to the file or folder in this repository that replaces it.
	local map[reference]string
	// used has the content of each file that was read, keyed by its real path.
	used           map[string][]byte
	kustomizations map[string]*types.Kustomization
	originals      map[string][]original
	items          []Item
	// size and values count everything that was read, since kustomize keeps all of it in memory.
	size, values int
	// problems are those of the files whose objects were built.
	problems []Problem
	// err is why the build failed, and at is where.
	// Only the first error is kept, because kustomize then reports an unreadable kustomization as a missing one.
	err error
	at  Source
}

var remote = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+]*://|[\w.-]+@.*[:/]|(?i:https?:|git::|github\.com[:/]))`)

// patchFiles lists the files that contain only parts of objects.
func patchFiles(k *types.Kustomization) []string {
	var paths []string
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // The field is deprecated, but still in use.
		paths = append(paths, patch.Path)
	}
	for _, patch := range k.PatchesStrategicMerge { //nolint:staticcheck // The field is deprecated, but still in use.
		paths = append(paths, string(patch))
	}
	return paths
}

// remoteReference finds a file or base that kustomize would download.
func remoteReference(k *types.Kustomization) string {
	paths := slices.Concat(k.Resources, k.Components, k.Crds, k.Configurations,
		k.Generators, k.Transformers, k.Validators, []string{k.OpenAPI["path"]})
	paths = append(paths, patchFiles(k)...)
	for _, replacement := range k.Replacements {
		paths = append(paths, replacement.Path)
	}
	var sources []types.KvPairSources
	for _, generator := range k.ConfigMapGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, generator := range k.SecretGenerator {
		sources = append(sources, generator.KvPairSources)
	}
	for _, source := range sources {
		for _, file := range slices.Concat(source.FileSources, source.EnvSources) {
			paths = append(paths, file, file[strings.Index(file, "=")+1:])
		}
	}
	return lists.First(paths, remote.MatchString)
}

var (
	builtinPlugin = regexp.MustCompile(`(?i)"apiVersion":"/?builtin"`)
	download      = regexp.MustCompile(`(?i)"([^"=]*=)?https?:`)
)

// validateForKustomize refuses text that is not safe to give to kustomize: text that is too large, aliases that expand without end,
// objects that kustomize would lose, and settings of its built-in plugins that name a URL.
func validateForKustomize(text []byte) error {
	roots, err := documentsWithinLimits(text)
	if err != nil {
		return err
	}
	for _, root := range roots {
		data, err := nodeToJSON(root)
		switch {
		case err != nil && slices.ContainsFunc(roots, hasBuiltinVersion):
			return err
		case appendedObjects(root) != nil:
			return errors.New("objects follow each other here with no --- between them; add it")
		case builtinPlugin.Match(data) && download.Match(data):
			return errors.New("a plugin here may download a file, and dormer downloads nothing")
		}
	}
	return nil
}

// hasBuiltinVersion finds the apiVersion of a built-in plugin at any depth, in YAML that cannot be converted to JSON.
func hasBuiltinVersion(node *yamlv3.Node) bool {
	return strings.EqualFold(strings.TrimPrefix(node.Value, "/"), "builtin") || slices.ContainsFunc(node.Content, hasBuiltinVersion)
}

// inlined lists the entries that may contain YAML in place of a file name.
func inlined(k *types.Kustomization) []string {
	texts := slices.Concat(k.Generators, k.Transformers, k.Validators, patchFiles(k))
	for _, patch := range slices.Concat(k.Patches, k.PatchesJson6902) { //nolint:staticcheck // The field is deprecated, but still in use.
		texts = append(texts, patch.Patch)
	}
	return texts
}

func (b *build) fail(at Source, err error) error {
	if b.err == nil {
		b.at, b.err = at, err
	}
	return err
}

// displayPath writes a real path in the way that the user wrote the path of the kustomization.
func (b *build) displayPath(path string) string {
	relative, err := filepath.Rel(RealPath(folderOf(b.path)), path)
	if err != nil {
		return path
	}
	return join(folderOf(b.path), relative)
}

// folderOf keeps "..", which filepath.Dir would resolve without regard to links.
func folderOf(path string) string {
	folder, _ := filepath.Split(path)
	return cmp.Or(folder, ".")
}

// readForKustomize decodes manifests, and leaves the files of generators as they are.
func readForKustomize(path string) ([]byte, error) {
	switch {
	case isSpecial(path):
		return nil, fmt.Errorf("%s is not a regular file", path)
	case hasManifestName(path) || isKustomization(path):
		return ReadText(path)
	}
	return bounded.ReadFile(path, FileLimit)
}

func (b *build) ReadFile(path string) ([]byte, error) {
	at := Source{b.displayPath(path), 1}
	data, err := readForKustomize(path)
	isExtended := b.added != nil && path == b.path
	if isExtended && !exists(path) {
		data, err = []byte("kind: Kustomization"), nil
	}
	if bounded.Exceeded(err) {
		return nil, b.fail(at, errors.Unwrap(err))
	}
	if err != nil {
		return nil, err
	}
	b.used[RealPath(path)] = data
	if err := validateForKustomize(data); err != nil {
		return nil, b.fail(at, err)
	}
	b.size += len(data)
	b.values += countValues(data)
	if b.size > FileLimit || b.values > maxFileValues {
		return nil, b.fail(at, errors.New("together, its files are too large: the limit is 64 MiB and about 1,000,000 values"))
	}
	if !isKustomization(path) {
		return data, nil
	}
	if _, err := Documents(data); err != nil {
		line, message := SyntaxProblem(data, err)
		return nil, b.fail(Source{at.File, line}, errors.New(message))
	}
	k := &types.Kustomization{}
	if err := k.Unmarshal(data); err != nil {
		return nil, b.fail(at, err)
	}
	k.FixKustomization()
	if isExtended {
		k.Resources = append(k.Resources, b.added.Resources...)
		k.Components = append(k.Components, b.added.Components...)
		k.Patches = append(k.Patches, b.added.Patches...)
		k.Images = append(k.Images, b.added.Images...)
	}
	b.replaceURLs(filepath.Dir(path), k.Resources)
	b.replaceURLs(filepath.Dir(path), k.Components)
	b.kustomizations[path] = k
	if url := remoteReference(k); url != "" {
		at.Line += countLines(data[:max(bytes.Index(data, []byte(url)), 0)])
		return nil, b.fail(at, fmt.Errorf("it uses %s, and dormer downloads nothing", url))
	}
	for _, text := range inlined(k) {
		if err := validateForKustomize([]byte(text)); err != nil {
			return nil, b.fail(at, err)
		}
	}
	k.BuildMetadata = append(k.BuildMetadata, types.OriginAnnotations)
	return yaml.Marshal(k)
}

func (b *build) replaceURLs(folder string, entries []string) {
	for i, entry := range entries {
		if path := b.local[reference{folder, entry}]; path != "" {
			// Kustomize does not accept an absolute path for a folder.
			entries[i], _ = filepath.Rel(folder, path)
		}
	}
}

// CleanedAbs is called by kustomize before it reads a file.
// A kustomization that is a link must keep its name, since ReadFile recognizes it by that name.
func (b *build) CleanedAbs(path string) (filesys.ConfirmedDir, string, error) {
	if isKustomization(path) && !b.IsDir(path) {
		folder, _, err := b.FileSystem.CleanedAbs(filepath.Dir(path))
		return folder, filepath.Base(path), err
	}
	return b.FileSystem.CleanedAbs(path)
}

func runKustomize(path string, added *types.Kustomization, local map[reference]string) *build {
	b := &build{
		FileSystem: filesys.MakeFsOnDisk(), path: path, added: added, local: local,
		used: map[string][]byte{}, kustomizations: map[string]*types.Kustomization{}, originals: map[string][]original{},
	}
	err := b.run()
	if b.err == nil {
		b.at, b.err = Source{path, 1}, err
	}
	if b.err != nil {
		b.items, b.problems = nil, nil
	}
	return b
}

func (b *build) run() (err error) {
	defer func() {
		// Kustomize panics on some malformed patches.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("kustomize failed: %v", cause)
		}
	}()
	options := krusty.MakeDefaultOptions()
	// Flux builds with this setting too. It is safe here, since the files are the user's own and are only read.
	options.LoadRestrictions = types.LoadRestrictionsNone
	all, err := krusty.MakeKustomizer(options).Run(b, RealPath(folderOf(b.path)))
	if err != nil {
		return err
	}
	for _, built := range all.Resources() {
		item := Item{APIVersion: built.GetApiVersion(), Kind: built.GetKind(), Source: b.sourceOf(built)}
		if isEncrypted(item.Kind) || isEncrypted(item.APIVersion) {
			// sourceOf has already reported this object.
			continue
		}
		if err := built.SetOrigin(nil); err != nil {
			return err
		}
		item.JSON, err = built.MarshalJSON()
		if err != nil {
			return fmt.Errorf("%s: %w", item.Source, err)
		}
		b.items = append(b.items, item)
	}
	return nil
}

// kustomize reads what each kustomization builds, unless another builds on it.
func (r *reader) kustomize() {
	var builds []*build
	r.built = map[string]bool{}
	for _, path := range r.kustomizations {
		if folder := RealPath(folderOf(path)); !r.built[folder] {
			r.built[folder] = true
			builds = append(builds, runKustomize(path, nil, nil))
		}
	}
	for _, b := range builds {
		own := filepath.Join(RealPath(folderOf(b.path)), filepath.Base(b.path))
		isBase := func(other *build) bool { return other != b && other.err == nil && other.kustomizations[own] != nil }
		if slices.ContainsFunc(builds, isBase) {
			continue
		}
		// A component is not meant to build alone.
		if k := b.kustomizations[own]; b.err != nil && (k == nil || k.Kind != types.ComponentKind) {
			r.report(Problem{Source: b.at, Message: "it does not build: " + words.OneLine(b.err.Error()), Unbuilt: filepath.Dir(b.path)})
		}
		for _, problem := range b.problems {
			r.report(problem)
		}
		for _, item := range b.items {
			r.handle(item)()
		}
	}
	for _, b := range builds {
		for _, path := range r.finishBuild(b) {
			if r.isNew(path) {
				r.Files++
			}
		}
	}
}

// finishBuild returns the files that need not be read again. If the build failed, it queues the resources to be read as plain files.
func (r *reader) finishBuild(b *build) []string {
	if b.err == nil {
		return slices.Collect(maps.Keys(b.used))
	}
	finished := []string{b.path}
	for _, path := range slices.Sorted(maps.Keys(b.kustomizations)) {
		files := func(names []string) (paths []string) {
			for _, name := range names {
				if file := join(filepath.Dir(path), name); b.Exists(file) && !isSpecial(file) {
					paths = append(paths, b.displayPath(file))
				}
			}
			return paths
		}
		// A patch would look like an object with most fields missing, so only its syntax is checked.
		for _, patch := range files(patchFiles(b.kustomizations[path])) {
			data, err := ReadText(patch)
			if err == nil {
				err = checkSize(data)
			}
			if err != nil {
				r.report(unreadable(Source{patch, 1}, err))
			} else if _, err := Documents(data); err != nil {
				line, message := SyntaxProblem(data, err)
				r.report(Problem{Source: Source{patch, line}, Message: message})
			}
			finished = append(finished, patch)
		}
		for _, file := range files(b.kustomizations[path].Resources) {
			r.inputs = append(r.inputs, input{path: file, named: true})
		}
		finished = append(finished, path)
	}
	return finished
}

// sourceOf finds the object that a built one was made from. Its name may have
// gained a prefix or a suffix, and its namespace may have changed.
func (b *build) sourceOf(built *resource.Resource) Source {
	origin, err := built.GetOrigin()
	switch {
	case err != nil || origin == nil:
		return Source{b.path, 1}
	case origin.Path == "":
		return Source{join(folderOf(b.path), cmp.Or(origin.ConfiguredIn, filepath.Base(b.path))), 1}
	}
	source, best := Source{join(folderOf(b.path), origin.Path), 1}, 0
	kind, name, namespace := built.GetKind(), built.GetName(), built.GetNamespace()
	for _, o := range b.originalsIn(source.File) {
		score := 2 * len(o.Metadata.Name)
		if o.Metadata.Namespace == namespace {
			score++
		}
		if o.Kind == kind && strings.Contains(name, o.Metadata.Name) && score > best {
			source, best = o.source, score
		}
	}
	return source
}

type original struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	source   Source
}

func (b *build) originalsIn(file string) []original {
	if _, read := b.originals[file]; !read {
		b.originals[file] = nil
		result := readStream(file, bytes.NewReader(b.used[RealPath(file)]), func(item Item) func() {
			o := original{Kind: item.Kind, source: item.Source}
			_ = json.Unmarshal(item.JSON, &o)
			return func() { b.originals[file] = append(b.originals[file], o) }
		})
		b.problems = append(b.problems, result.problems...)
	}
	return b.originals[file]
}
