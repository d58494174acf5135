package chart

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"

	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/placement"
)

// need is one of the things that a workload can lack: its OS (selector), its builds (affinity), or its tolerations.
type need struct {
	workload *pin.Workload
	field    field
}

// verify renders the whole chart, and lists the needs that the settings meet. It fails if they change anything else.
func (s *search) verify(settings []setting) ([]need, error) {
	items, err := s.whole.render(s.values(settings))
	if err != nil {
		return nil, fmt.Errorf("the chart then fails: %w", err)
	}
	if len(items) != len(s.items) {
		return nil, errors.New("that changes which objects the chart has")
	}
	paths := map[int][]string{}
	for _, w := range s.workloads {
		paths[w.Item] = w.Path
	}
	for i, item := range items {
		if !manifest.Same(withoutPlacement(item.JSON, paths[i]), withoutPlacement(s.items[i].JSON, paths[i])) {
			return nil, fmt.Errorf("that changes more than placement in the %s of %s", item.Kind, item.Source.File)
		}
	}
	return s.met(items)
}

func withoutPlacement(object json.RawMessage, podPath []string) json.RawMessage {
	if podPath != nil {
		for _, f := range []field{selector, tolerations, affinity} {
			object = manifest.With(object, slices.Concat(podPath, []string{string(f)}), nil)
		}
	}
	return object
}

// met lists the needs that the rendered objects meet. It fails if the placement of any workload has changed in another way.
func (s *search) met(items []manifest.Item) ([]need, error) {
	rendered, err := pin.Workloads(items)
	if err != nil {
		return nil, fmt.Errorf("the chart then fails: %w", err)
	}
	var needs []need
	found := s.match(rendered)
	for _, w := range s.workloads {
		if found[w] == nil {
			return nil, fmt.Errorf("that removes %s", w.Ref)
		}
		before, after, fix := w.Pod, found[w].Pod, w.Fix
		if fix.OS != "" && fix.Selector == nil {
			// It does no harm to select an OS that the workload already selects.
			fix.Selector = placement.OSSelector(fix.OS)
		}
		selected := maps.Equal(after.NodeSelector, labels.Merge(before.NodeSelector, fix.Selector))
		narrowed := equality.Semantic.DeepEqual(after.Affinity, fix.Affinity(before))
		hasBuilds := narrowed || sameAffinity(after.Affinity, fix.BuildAffinity(before))
		wanted := slices.Concat(before.Tolerations, fix.Tolerations)
		selectorOK := selected || maps.Equal(after.NodeSelector, before.NodeSelector)
		affinityOK := hasBuilds || sameAffinity(after.Affinity, before.Affinity)
		tolerationsOK := includes(after.Tolerations, before.Tolerations) && includes(wanted, after.Tolerations)
		if !selectorOK || !affinityOK || !tolerationsOK {
			return nil, fmt.Errorf("that changes the placement of %s in another way", w.Ref)
		}
		if len(w.Selector) > 0 && (selected || narrowed) {
			needs = append(needs, need{w, selector})
		}
		if len(w.Builds) > 0 && hasBuilds {
			needs = append(needs, need{w, affinity})
		}
		if len(w.Tolerations) > 0 && includes(after.Tolerations, wanted) {
			needs = append(needs, need{w, tolerations})
		}
	}
	return needs, nil
}

func sameAffinity(a, b *corev1.Affinity) bool {
	isEmpty := func(x *corev1.Affinity) bool { return x == nil || *x == corev1.Affinity{} }
	return isEmpty(a) && isEmpty(b) || equality.Semantic.DeepEqual(a, b)
}

func includes(all, some []corev1.Toleration) bool {
	return !slices.ContainsFunc(some, func(wanted corev1.Toleration) bool {
		return !slices.ContainsFunc(all, func(t corev1.Toleration) bool { return equality.Semantic.DeepEqual(t, wanted) })
	})
}

// fixedFields returns the placement fields of a pod as they are after the fix.
func fixedFields(pod *corev1.PodSpec, fix placement.Fix) corev1.PodSpec {
	return corev1.PodSpec{
		NodeSelector: labels.Merge(pod.NodeSelector, fix.Selector),
		Affinity:     fix.Affinity(pod),
		Tolerations:  slices.Concat(pod.Tolerations, fix.Tolerations),
	}
}
