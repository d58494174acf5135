package pin

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/words"
)

// streamName is shown in place of a path for a stream.
const streamName = "(standard input)"

// File is a file that needs an edit.
type File struct {
	Path          string
	Before, After []byte
}

// Result has the workloads that were found, and the edits that fix them. Nothing has been written yet.
type Result struct {
	Workloads []*Workload
	Files     []File
	Notes     []string
}

// Stream pins the workloads of a stream, and leaves everything else unchanged.
func Stream(ctx context.Context, data []byte, options Options) ([]byte, *Result, error) {
	items, problems := manifest.Parse(streamName, data)
	r := &Result{}
	if err := r.checkProblems(problems); err != nil {
		return nil, nil, err
	}
	text, err := manifest.Text(data)
	if err != nil {
		return nil, nil, err
	}
	hidden := extractEncrypted(items, problems)
	a, workloads, err := NewAnalyzer(ctx, items, options)
	if err != nil {
		return nil, nil, err
	}
	r.Workloads = slices.Concat(workloads, hidden)
	r.Notes = append(r.Notes, a.Notes...)
	hasSOPS := isSOPS(text, items)
	for _, w := range workloads {
		// A stream joins many files, so only the documents that SOPS has marked are skipped. SOPS marks a list, and not its items.
		item := items[w.Item]
		if hasSOPS && (item.List != "" || hasSOPSKey(item)) {
			w.skipProtected(sopsReason)
		}
		r.skipPartial(w, partReason(w, item))
	}
	return edit(data, items, workloads), r, nil
}

// Files computes the edits for files and folders.
func Files(ctx context.Context, paths []string, options Options) (*Result, error) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
			return nil, fmt.Errorf("%s is neither a file nor a folder; `dormer pin -` filters a stream", path)
		}
	}
	items, summary, err := manifest.ReadAll(paths)
	if err != nil {
		return nil, err
	}
	if err := checkFinished(items, summary.Problems); err != nil {
		return nil, err
	}
	// A repository may contain charts next to its manifests.
	r, templates := &Result{}, map[string]bool{}
	for _, problem := range summary.Problems {
		if problem.IsTemplate() && !slices.Contains(paths, problem.Source.File) {
			templates[problem.Source.File] = true
		}
	}
	items = slices.DeleteFunc(items, func(item manifest.Item) bool { return templates[item.Source.File] })
	problems := slices.DeleteFunc(summary.Problems, func(p manifest.Problem) bool { return templates[p.Source.File] })
	if err := r.checkProblems(problems); err != nil {
		return nil, err
	}
	switch {
	case len(templates) > 0 && len(items) == 0:
		return nil, fmt.Errorf("%s contains only Helm templates; %s", words.List(paths), chartAdvice)
	case len(templates) > 0:
		skipped := words.List(slices.Sorted(maps.Keys(templates)))
		r.Notes = append(r.Notes, fmt.Sprintf("Helm templates were skipped (%s); %s.", skipped, chartAdvice))
	case len(items) == 0 && !slices.ContainsFunc(problems, manifest.Problem.IsEncrypted):
		return nil, fmt.Errorf("there is no Kubernetes object in %s; name YAML or JSON manifests", words.List(paths))
	}
	hidden := extractEncrypted(items, problems)
	e := &editor{Result: r, items: items}
	for _, path := range paths {
		e.named = append(e.named, manifest.RealPath(path))
	}
	if err := e.run(ctx, summary, options); err != nil {
		return nil, err
	}
	r.Workloads = append(r.Workloads, hidden...)
	return r, nil
}

const chartAdvice = "`dormer pin --chart CHART` prints the values that pin a chart"

// checkProblems refuses input that could be read only in part. It turns warnings into notes.
func (r *Result) checkProblems(problems []manifest.Problem) error {
	var errs []error
	for _, problem := range problems {
		switch {
		case problem.HidesWorkload:
			// It is listed among the workloads.
		case problem.Harmless:
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s.", problem.Source, problem.Message))
		case problem.IsTemplate():
			errs = append(errs, fmt.Errorf("%s: this is an unrendered Helm template; %s", problem.Source, chartAdvice))
		default:
			errs = append(errs, fmt.Errorf("%s: %s", problem.Source, problem.Message))
		}
	}
	return errors.Join(errs...)
}

// mergeUses gives a workload in a file the fix that all its built forms need. Patches may have made those forms differ.
func (a *Analyzer) mergeUses(w *Workload, uses []*Workload) {
	w.Fix = uses[max(slices.IndexFunc(uses, (*Workload).IsNeeded), 0)].Fix
	if !w.IsNeeded() {
		return
	}
	own := placement.FixFor(a.known, w.Workload, a.options)
	differs := func(use *Workload) bool {
		// A built form that needs no fix may still select another build.
		mustMatch := use.IsNeeded() || w.SelectsBuild()
		lacksOther := mustMatch && !use.AddsSame(w.Fix)
		// A patch that sets the field may replace it whole.
		patched := len(w.Selector) > 0 && !maps.Equal(use.Pod.NodeSelector, w.Pod.NodeSelector) ||
			len(w.Builds) > 0 && !equality.Semantic.DeepEqual(use.Pod.Affinity, w.Pod.Affinity) ||
			len(w.Tolerations) > 0 && !equality.Semantic.DeepEqual(use.Pod.Tolerations, w.Pod.Tolerations)
		return use.OS != w.OS || lacksOther || use.IsNeeded() && patched
	}
	if !own.IsNeeded() || own.OS != w.OS && len(w.Selector) > 0 || slices.ContainsFunc(uses, differs) {
		w.SkipReason = "the kustomizations that use it place it in different ways; fix it in their patches"
	}
}

// edit returns data with the fixes added. It marks each workload that it cannot fix.
func edit(data []byte, items []manifest.Item, workloads []*Workload) []byte {
	var insertions []manifest.Insertion
	for _, w := range workloads {
		if w.awaitsEdit() {
			spec := manifest.At(items[w.Item].JSON, w.Path...)
			insertions = append(insertions, manifest.Insertion{Item: w.Item, Path: w.Path, Alternatives: w.Alternatives(w.Pod, spec)})
		}
	}
	if insertions == nil {
		return data
	}
	edited, failed, err := manifest.Insert(data, insertions)
	if err != nil {
		for _, w := range workloads {
			w.skip("its file was not changed, because " + err.Error())
		}
		return data
	}
	for _, w := range workloads {
		if slices.Contains(failed, w.Item) {
			w.SkipReason = "an edit would also change something else, for example through a YAML anchor; edit it by hand"
		}
	}
	return edited
}
