// Package pin fixes the placement of workloads in files, folders and streams of manifests.
package pin

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/registry"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/windows"
)

// Options is what the user asked for.
type Options struct {
	placement.FixOptions
	AskRegistries bool
}

// Workload is a workload that was read, with the fix that it needs.
type Workload struct {
	snapshot.Workload
	placement.Fix
	Source manifest.Source
	// Item is its index among the objects that it was read with. Path is the path of its pod spec in the object.
	Item int
	Path []string
	// SkipReason says why the fix could not be applied.
	SkipReason string
}

// Analyzer decides which fix each workload needs.
type Analyzer struct {
	known   *snapshot.Snapshot
	options placement.FixOptions
	Notes   []string
}

// Workloads returns the workloads among the objects, without their fixes.
func Workloads(items []manifest.Item) ([]*Workload, error) {
	var all []*Workload
	var problems []error
	for i, item := range items {
		workload, path, err := snapshot.WorkloadOf(item)
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", item.Source, err))
		} else if path != nil {
			all = append(all, &Workload{Workload: workload, Source: item.Source, Item: i, Path: path})
		}
	}
	return all, errors.Join(problems...)
}

// NewAnalyzer takes the RuntimeClasses and nodes from the objects, and returns the workloads with their fixes.
func NewAnalyzer(ctx context.Context, items []manifest.Item, options Options) (*Analyzer, []*Workload, error) {
	a := &Analyzer{known: &snapshot.Snapshot{}, options: options.FixOptions}
	for _, item := range items {
		var class nodev1.RuntimeClass
		if item.Kind == cluster.RuntimeClasses.Kind && json.Unmarshal(item.JSON, &class) == nil {
			a.known.RuntimeClasses = append(a.known.RuntimeClasses, class)
		}
		if item.Kind == cluster.Nodes.Kind && item.APIVersion == cluster.Nodes.APIVersion {
			var node corev1.Node
			if json.Unmarshal(item.JSON, &node) == nil {
				a.known.Nodes = append(a.known.Nodes, node)
			}
		}
	}
	var taints []corev1.Taint
	for _, pool := range options.Pools {
		taints = append(taints, pool.NodeTaints()...)
	}
	// The RuntimeClasses that `dormer apply` creates are seldom in a user's own files.
	for _, release := range windows.Releases {
		if a.known.RuntimeClass(release.RuntimeClass()) == nil {
			a.known.RuntimeClasses = append(a.known.RuntimeClasses, *placement.RuntimeClass(release, taints))
		}
	}
	workloads, err := Workloads(items)
	if err == nil && options.AskRegistries {
		err = a.askRegistries(ctx, workloads)
	}
	for _, w := range workloads {
		w.Fix = placement.FixFor(a.known, w.Workload, a.options)
	}
	return a, workloads, err
}

func (a *Analyzer) askRegistries(ctx context.Context, workloads []*Workload) (err error) {
	var images []string
	for _, w := range workloads {
		if placement.Admits(a.known, w.Workload, corev1.Windows) {
			images = append(images, placement.ImagesOf(w.Pod)...)
		}
	}
	a.options.Images, err = registry.Read(ctx, images)
	for _, image := range slices.Sorted(maps.Keys(a.options.Images)) {
		if variants := a.options.Images[image]; variants.Missing {
			a.Notes = append(a.Notes, fmt.Sprintf("The registry has no image %s, so dormer used only its name.", image))
		} else if variants.Err != nil {
			a.Notes = append(a.Notes, fmt.Sprintf("The registry lookup of %s failed, so dormer used only its name: %v", image, variants.Err))
		}
	}
	return err
}
