// Package pin mends placement in manifests: files, folders and streams.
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

// Workload is one that was read, and what it lacks.
type Workload struct {
	snapshot.Workload
	placement.Fix
	Source manifest.Source
	// Item is its place among the objects that it was read with, and Path that of its pod's spec in it.
	Item int
	Path []string
	// SkipReason says why what it lacks could not be added.
	SkipReason string
}

// Analyzer decides what workloads lack.
type Analyzer struct {
	known *snapshot.Snapshot
	wish  placement.FixOptions
	Notes []string
}

// Workloads picks the workloads from objects, and does not judge them.
func Workloads(items []manifest.Item) ([]*Workload, error) {
	var all []*Workload
	var problems []error
	for i, item := range items {
		if workload, path, err := snapshot.WorkloadOf(item); err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", item.Source, err))
		} else if path != nil {
			all = append(all, &Workload{Workload: workload, Source: item.Source, Item: i, Path: path})
		}
	}
	return all, errors.Join(problems...)
}

// NewAnalyzer learns the RuntimeClasses and nodes among the objects, and judges their workloads.
func NewAnalyzer(ctx context.Context, items []manifest.Item, options Options) (*Analyzer, []*Workload, error) {
	j := &Analyzer{known: &snapshot.Snapshot{}, wish: options.FixOptions}
	for _, item := range items {
		var class nodev1.RuntimeClass
		if item.Kind == cluster.RuntimeClasses.Kind && json.Unmarshal(item.JSON, &class) == nil {
			j.known.RuntimeClasses = append(j.known.RuntimeClasses, class)
		}
		if item.Kind == cluster.Nodes.Kind && item.APIVersion == cluster.Nodes.APIVersion {
			var node corev1.Node
			if json.Unmarshal(item.JSON, &node) == nil {
				j.known.Nodes = append(j.known.Nodes, node)
			}
		}
	}
	var taints []corev1.Taint
	for _, pool := range options.Pools {
		taints = append(taints, pool.NodeTaints()...)
	}
	// Those that apply creates are seldom in a user's own files.
	for _, release := range windows.Releases {
		if j.known.RuntimeClass(release.RuntimeClass()) == nil {
			j.known.RuntimeClasses = append(j.known.RuntimeClasses, *placement.RuntimeClass(release, taints))
		}
	}
	workloads, err := Workloads(items)
	if err == nil && options.AskRegistries {
		err = j.ask(ctx, workloads)
	}
	for _, w := range workloads {
		w.Fix = placement.FixFor(j.known, w.Workload, j.wish)
	}
	return j, workloads, err
}

func (j *Analyzer) ask(ctx context.Context, workloads []*Workload) (err error) {
	var images []string
	for _, w := range workloads {
		if placement.Admits(j.known, w.Workload, corev1.Windows) {
			images = append(images, placement.ImagesOf(w.Pod)...)
		}
	}
	j.wish.Images, err = registry.Read(ctx, images)
	for _, image := range slices.Sorted(maps.Keys(j.wish.Images)) {
		if variants := j.wish.Images[image]; variants.Missing {
			j.Notes = append(j.Notes, fmt.Sprintf("The registry has no image %s, so only its name was judged.", image))
		} else if variants.Err != nil {
			j.Notes = append(j.Notes, fmt.Sprintf("The registry did not tell of %s, so only its name was judged: %v", image, variants.Err))
		}
	}
	return err
}
