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

// streamName stands for a stream where a file would have its path.
const streamName = "(standard input)"

// File is one that needs an edit.
type File struct {
	Path          string
	Before, After []byte
}

// Result is what was found, and the edits that mend it. Nothing has been written.
type Result struct {
	Workloads []*Workload
	Files     []File
	Notes     []string
}

// Stream pins the workloads of a stream, and passes on all else as it is.
func Stream(ctx context.Context, data []byte, options Options) ([]byte, *Result, error) {
	items, problems := manifest.Parse(streamName, data)
	r := &Result{}
	if err := r.weigh(problems); err != nil {
		return nil, nil, err
	}
	text, err := manifest.Text(data)
	if err != nil {
		return nil, nil, err
	}
	hidden := setAsideEncrypted(items, problems)
	j, workloads, err := NewAnalyzer(ctx, items, options)
	if err != nil {
		return nil, nil, err
	}
	r.Workloads, r.Notes = slices.Concat(workloads, hidden), append(r.Notes, j.Notes...)
	hasSOPS := isSOPS(text, items)
	for _, w := range workloads {
		// A stream joins many files, so only the documents that SOPS marked count. It marks a list, and not its items.
		item := items[w.Item]
		if hasSOPS && (item.List != "" || manifest.At(item.JSON, "sops") != nil) {
			w.leaveToOwner(sopsReason)
		}
		r.leavePart(w, partReason(w, item))
	}
	return edit(data, items, workloads), r, nil
}

// Files works out the edits for files and folders.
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
	// A repository may hold charts beside its manifests.
	r, templates := &Result{}, map[string]bool{}
	for _, problem := range summary.Problems {
		if problem.IsTemplate() && !slices.Contains(paths, problem.Source.File) {
			templates[problem.Source.File] = true
		}
	}
	items = slices.DeleteFunc(items, func(item manifest.Item) bool { return templates[item.Source.File] })
	problems := slices.DeleteFunc(summary.Problems, func(p manifest.Problem) bool { return templates[p.Source.File] })
	if err := r.weigh(problems); err != nil {
		return nil, err
	}
	switch {
	case len(templates) > 0 && len(items) == 0:
		return nil, fmt.Errorf("%s holds only Helm templates; %s", words.List(paths), chartAdvice)
	case len(templates) > 0:
		r.Notes = append(r.Notes, fmt.Sprintf("Helm templates were skipped (%s); %s.", words.List(slices.Sorted(maps.Keys(templates))), chartAdvice))
	case len(items) == 0 && !slices.ContainsFunc(problems, manifest.Problem.IsEncrypted):
		return nil, fmt.Errorf("there is no Kubernetes object in %s", words.List(paths))
	}
	hidden := setAsideEncrypted(items, problems)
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

const chartAdvice = "`dormer pin --chart CHART` works out a chart's values"

// weigh refuses input of which a part was not understood.
func (r *Result) weigh(problems []manifest.Problem) error {
	var faults []error
	for _, problem := range problems {
		switch {
		case problem.HidesWorkload:
			// It is listed among the workloads.
		case problem.Harmless:
			r.Notes = append(r.Notes, fmt.Sprintf("%s: %s.", problem.Source, problem.Message))
		case problem.IsTemplate():
			faults = append(faults, fmt.Errorf("%s: this is an unrendered Helm template; %s", problem.Source, chartAdvice))
		default:
			faults = append(faults, fmt.Errorf("%s: %s", problem.Source, problem.Message))
		}
	}
	return errors.Join(faults...)
}

// settle gives a workload in a file what every use of it lacks. Patches may have changed those.
func (j *Analyzer) settle(w *Workload, uses []*Workload) {
	w.Fix = uses[max(slices.IndexFunc(uses, func(use *Workload) bool { return use.IsNeeded() }), 0)].Fix
	if !w.IsNeeded() {
		return
	}
	own := placement.FixFor(j.known, w.Workload, j.wish)
	differs := func(use *Workload) bool {
		// A use that lacks nothing may select another build.
		judged := use.IsNeeded() || w.SelectsBuild()
		lacksOther := judged && !use.AddsSame(w.Fix)
		// A patch that sets the field may replace it whole.
		patched := len(w.Selector) > 0 && !maps.Equal(use.Pod.NodeSelector, w.Pod.NodeSelector) ||
			len(w.Builds) > 0 && !equality.Semantic.DeepEqual(use.Pod.Affinity, w.Pod.Affinity) ||
			len(w.Tolerations) > 0 && !equality.Semantic.DeepEqual(use.Pod.Tolerations, w.Pod.Tolerations)
		return use.OS != w.OS || lacksOther || use.IsNeeded() && patched
	}
	if !own.IsNeeded() || own.OS != w.OS && len(w.Selector) > 0 || slices.ContainsFunc(uses, differs) {
		w.SkipReason = "the kustomizations that use it place it in different ways; mend it in their patches"
	}
}

// edit returns data with the fixes added. It marks each workload that it cannot fix.
func edit(data []byte, items []manifest.Item, workloads []*Workload) []byte {
	var growths []manifest.Insertion
	for _, w := range workloads {
		if w.IsNeeded() && w.SkipReason == "" {
			growths = append(growths, manifest.Insertion{Item: w.Item, Path: w.Path, Alternatives: w.Alternatives(w.Pod, manifest.At(items[w.Item].JSON, w.Path...))})
		}
	}
	if growths == nil {
		return data
	}
	edited, failed, err := manifest.Insert(data, growths)
	if err != nil {
		for _, w := range workloads {
			w.leave("its file was not changed, because " + err.Error())
		}
		return data
	}
	for _, w := range workloads {
		if slices.Contains(failed, w.Item) {
			w.SkipReason = "no insertion mends it without changing something else, as when an anchor shares its fields; edit it by hand"
		}
	}
	return edited
}
