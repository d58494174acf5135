package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/placement"
)

// setting is a value for a key.
type setting struct {
	key
	value any
}

// set turns a field of a pod into the value for a key. A list or a text keeps its old content, unless whole is set.
func (s *search) set(k key, pod corev1.PodSpec, whole bool) setting {
	var data json.RawMessage
	switch k.field {
	case selector:
		data = cluster.JSON(pod.NodeSelector)
	case tolerations:
		data = cluster.JSON(pod.Tolerations)
	case affinity:
		data = cluster.JSON(pod.Affinity)
	case nodeAffinity:
		data = cluster.JSON(pod.Affinity.NodeAffinity)
	}
	var value any
	_ = json.Unmarshal(data, &value)
	if k.asText {
		value = cluster.YAML(data)
	}
	switch old := lookUp(s.base, k.path).(type) {
	case string:
		if text, isText := value.(string); isText && old != "" && !whole {
			value = strings.TrimRight(old, "\n") + "\n" + text
		}
	case []any:
		if list, isList := value.([]any); isList && !whole {
			value = slices.Concat(old, list)
		}
	}
	return setting{k, value}
}

func (s *search) values(settings []setting) values {
	all := values{}
	for _, one := range settings {
		all = asTable(put(all, s.base, one.path, one.value))
	}
	return all
}

var marker = regexp.MustCompile(`dormer-probe-(\d+)`)

// candidate is a key, with the workloads whose placement its value changes.
type candidate struct {
	key
	reaches []*pin.Workload
}

// probe gives each key a unique marker as its value, renders the chart once, and looks for the markers in the workloads.
func (s *search) probe(ctx context.Context, keys []key) []candidate {
	if len(keys) == 0 || ctx.Err() != nil {
		return nil
	}
	var settings []setting
	for i, k := range keys {
		name := fmt.Sprint("dormer-probe-", i)
		label := map[string]string{name: "x"}
		settings = append(settings, s.set(k, corev1.PodSpec{
			NodeSelector: label, Affinity: placement.Fix{Selector: label}.Affinity(&corev1.PodSpec{}),
			Tolerations: []corev1.Toleration{{Key: name, Operator: corev1.TolerationOpExists}},
		}, false))
	}
	items, err := s.fast.render(s.values(settings))
	var found map[*pin.Workload]*pin.Workload
	if err == nil {
		// If a marker makes a workload invalid, that workload is missing below.
		rendered, _ := pin.Workloads(items)
		found = s.match(rendered)
	}
	open := s.unfixed()
	if slices.ContainsFunc(open, func(w *pin.Workload) bool { return found[w] == nil }) {
		if len(keys) == 1 {
			return nil
		}
		return append(s.probe(ctx, keys[:len(keys)/2]), s.probe(ctx, keys[len(keys)/2:])...)
	}
	reaches := map[int][]*pin.Workload{}
	for _, w := range open {
		pod := found[w].Pod
		placed := cluster.JSON(corev1.PodSpec{NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations})
		for _, match := range marker.FindAllSubmatch(placed, -1) {
			i, _ := strconv.Atoi(string(match[1]))
			reaches[i] = append(reaches[i], w)
		}
	}
	var candidates []candidate
	var rest []key
	for i, k := range keys {
		if reaches[i] != nil {
			candidates = append(candidates, candidate{k, reaches[i]})
		} else {
			rest = append(rest, k)
		}
	}
	if candidates == nil {
		return nil
	}
	// A component's own key overrides the shared key that it would fall back on, so the other keys are tried again.
	return append(candidates, s.probe(ctx, rest)...)
}

// match finds each workload of the first rendering in another rendering. A hook may have the same name, so the template must match too.
func (s *search) match(rendered []*pin.Workload) map[*pin.Workload]*pin.Workload {
	found := map[*pin.Workload]*pin.Workload{}
	rendered = slices.Clone(rendered)
	for _, w := range s.workloads {
		isSame := func(other *pin.Workload) bool { return other.Ref == w.Ref && other.Source.File == w.Source.File }
		if i := slices.IndexFunc(rendered, isSame); i >= 0 {
			found[w] = rendered[i]
			rendered = slices.Delete(rendered, i, i+1)
		}
	}
	return found
}
