package pin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"dormer.dev/dormer/internal/bounded"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/words"
)

// editor traces workloads back to their files, and edits the files that are safe to edit.
type editor struct {
	*Result
	// named has the real paths that the user named, and items has the objects that were read from them.
	named    []string
	items    []manifest.Item
	analyzer *Analyzer
	// uses and attributes have an entry for each file with a workload that needs a fix or a decision.
	uses       map[string]manifest.Uses
	attributes map[string]manifest.GitAttributes
	overlays   map[*manifest.Overlay]*overlay
	// rendered counts the edited files that helm template wrote.
	rendered int
}

func (e *editor) run(ctx context.Context, summary manifest.Summary, options Options) error {
	analyzer, built, err := NewAnalyzer(ctx, e.items, options)
	if err != nil {
		return err
	}
	e.analyzer = analyzer
	e.Notes = append(e.Notes, analyzer.Notes...)
	byFile := groupByFile(built)
	paths := slices.Sorted(maps.Keys(byFile))
	lacking := lists.Where(paths, func(path string) bool {
		return slices.ContainsFunc(byFile[path], func(w *Workload) bool { return w.IsNeeded() || w.NeedsDecision })
	})
	e.uses = summary.UsesOf(ctx, lacking)
	e.attributes = manifest.ReadGitAttributes(ctx, lacking)
	e.overlays, err = analyzeOverlays(ctx, e.items, e.uses, options)
	if err != nil {
		return err
	}
	for _, path := range paths {
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if err := e.file(path, byFile[path]); err != nil {
			return err
		}
	}
	if e.rendered > 0 {
		const note = "The edits include the output of `helm template` in %s, and rendering again would undo them; %s."
		e.Notes = append(e.Notes, fmt.Sprintf(note, words.Count(e.rendered, "file"), chartAdvice))
	}
	return nil
}

// groupByFile uses one path for each file, however many links lead to it.
func groupByFile(workloads []*Workload) map[string][]*Workload {
	byFile, realPaths, spellings := map[string][]*Workload{}, map[string]string{}, map[string]string{}
	for _, w := range workloads {
		path := w.Source.File
		if realPaths[path] == "" {
			realPaths[path] = manifest.RealPath(path)
		}
		if spellings[realPaths[path]] == "" {
			spellings[realPaths[path]] = path
		}
		w.Source.File = spellings[realPaths[path]]
		byFile[w.Source.File] = append(byFile[w.Source.File], w)
	}
	return byFile
}

// outsideReason returns a reason to skip a file that is not under a path that the user named. Others may depend on such a file.
func (e *editor) outsideReason(path string) string {
	target := manifest.RealPath(path)
	if slices.ContainsFunc(e.named, func(folder string) bool { return manifest.IsInside(target, folder) }) {
		return ""
	}
	return "a kustomization or a link includes it from outside the paths that you named; name " + target + " or its folder too"
}

// file computes the edit for one file. built has its workloads as they are after any kustomizations.
func (e *editor) file(path string, built []*Workload) error {
	var patch string
	if uses, searched := e.uses[path]; searched {
		patch = patchReason(path, uses)
	}
	for _, w := range built {
		e.skipPartial(w, cmp.Or(patch, partReason(w, e.items[w.Item])))
	}
	needsEdit := slices.ContainsFunc(built, (*Workload).awaitsEdit)
	if !needsEdit && !slices.ContainsFunc(built, func(w *Workload) bool { return w.NeedsDecision }) {
		e.Workloads = append(e.Workloads, built...)
		return nil
	}
	data, err := bounded.ReadFile(path, manifest.FileLimit)
	if err != nil {
		return err
	}
	text, err := manifest.Text(data)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	items, _ := manifest.Parse(path, data)
	if reason := ownerReason(path, text, items, e.attributes[path]); reason != "" || !needsEdit {
		for _, w := range built {
			w.skipProtected(reason)
		}
		e.Workloads = append(e.Workloads, built...)
		return nil
	}
	written, err := Workloads(items)
	if err != nil {
		return err
	}
	edited := edit(data, items, e.trace(path, written, built))
	if !slices.Equal(edited, data) {
		e.Files = append(e.Files, File{path, data, edited})
		if bytes.HasPrefix(text, []byte("# Source: ")) || bytes.Contains(text, []byte("\n# Source: ")) {
			e.rendered++
		}
	}
	return nil
}

// trace gives each workload that is written in a file the fix that its built forms need.
// It returns the written workloads that have a built form.
func (e *editor) trace(path string, written, built []*Workload) (used []*Workload) {
	outside := e.outsideReason(path)
	for _, w := range written {
		isOwn := func(use *Workload) bool { return isUse(use, w, written) }
		uses := lists.Where(built, isOwn)
		if len(uses) == 0 {
			continue
		}
		built = slices.DeleteFunc(built, isOwn)
		used = append(used, w)
		e.analyzer.mergeUses(w, uses)
		if w.IsNeeded() && outside != "" {
			w.SkipReason = outside
		}
		for _, use := range uses {
			w.SkipReason = cmp.Or(use.SkipReason, w.SkipReason)
		}
		if w.awaitsEdit() {
			w.SkipReason = e.overlayReason(w, written, uses)
		}
	}
	for _, w := range built {
		w.skip("a kustomization generates it; pipe the output of kustomize build through `dormer pin -`")
	}
	e.Workloads = append(append(e.Workloads, used...), built...)
	return used
}
