package pin

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/words"
)

// overlay is an overlay outside the named paths, with the workloads that it builds from each file to edit.
type overlay struct {
	byFile map[string][]*Workload
	err    error
}

// analyzeOverlays analyzes only the workloads from the given files, so that no registry is asked about other images.
func analyzeOverlays(
	ctx context.Context, named []manifest.Item, uses map[string]manifest.Uses, options Options,
) (map[*manifest.Overlay]*overlay, error) {
	describesCluster := func(item manifest.Item) bool {
		return item.Kind == cluster.RuntimeClasses.Kind || item.Kind == cluster.Nodes.Kind
	}
	files, all := map[string]string{}, map[*manifest.Overlay]*overlay{}
	for file := range uses {
		files[manifest.RealPath(file)] = file
	}
	items := lists.Where(named, describesCluster)
	madeBy := map[int]*overlay{}
	for _, file := range slices.Sorted(maps.Keys(uses)) {
		for _, built := range uses[file].Overlays {
			if all[built] != nil {
				continue
			}
			o := &overlay{byFile: map[string][]*Workload{}, err: built.Err}
			all[built] = o
			for _, item := range built.Items {
				item.Source.File = files[manifest.RealPath(item.Source.File)]
				if item.Source.File == "" && !describesCluster(item) {
					continue
				}
				if _, err := Workloads([]manifest.Item{item}); err != nil {
					o.err = err
					continue
				}
				madeBy[len(items)] = o
				items = append(items, item)
			}
		}
	}
	_, workloads, err := NewAnalyzer(ctx, items, options)
	for _, w := range workloads {
		if o := madeBy[w.Item]; o != nil {
			o.byFile[w.Source.File] = append(o.byFile[w.Source.File], w)
		}
	}
	return all, err
}

// isUse reports whether a built workload was made from w. written has all workloads of the file of w.
func isUse(use, w *Workload, written []*Workload) bool {
	// Several objects may share a line.
	sharesLine := func(other *Workload) bool { return other != w && other.Source == w.Source }
	return use.Source == w.Source && (use.Ref == w.Ref || !slices.ContainsFunc(written, sharesLine))
}

// overlayReason says why the edit for w may break an overlay outside the named paths, or returns nothing.
func (e *editor) overlayReason(w *Workload, written, uses []*Workload) string {
	for _, built := range e.uses[w.Source.File].Overlays {
		o := e.overlays[built]
		if o.err != nil {
			return fmt.Sprintf("%s uses it and does not build (%s), so the effect of an edit is not known; fix that, or pin it by hand",
				built.Name, words.OneLine(o.err.Error()))
		}
		all := slices.Clone(uses)
		for _, use := range o.byFile[w.Source.File] {
			// A workload that a patch has renamed cannot be traced.
			// It may come from any workload of its kind, or from any workload at all if the patch changed its kind.
			isOfKind := func(other *Workload) bool { return other.Ref.Type == use.Ref.Type }
			isSource := func(other *Workload) bool { return isOfKind(other) && isUse(use, other, written) }
			if isSource(w) || isOfKind(w) && !slices.ContainsFunc(written, isSource) || !slices.ContainsFunc(written, isOfKind) {
				all = append(all, use)
			}
		}
		trial := *w
		e.analyzer.mergeUses(&trial, all)
		if trial.SkipReason != "" {
			return built.Name + " builds on it and places it differently; pin it in the patches of each overlay"
		}
	}
	return ""
}
