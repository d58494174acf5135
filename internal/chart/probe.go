package chart

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"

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

// set turns fields of a pod into the value for a key. A list or a text keeps what it has, unless whole is set.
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
			value = trailingBreaks.ReplaceAllString(old, "") + "\n" + text
		}
	case []any:
		if list, isList := value.([]any); isList && !whole {
			value = slices.Concat(old, list)
		}
	}
	return setting{k, value}
}

var trailingBreaks = regexp.MustCompile(`\n+$`)

func (s *search) values(settings []setting) values {
	all := values{}
	for _, one := range settings {
		all = asTable(put(all, s.base, one.path, one.value))
	}
	return all
}

var mark = regexp.MustCompile(`dormer-probe-(\d+)`)

// lead is a key, and the workloads in whose placement its value shows.
type lead struct {
	key
	reaches []*pin.Workload
}

// probe gives each key a mark of its own, and renders them all at once.
func (s *search) probe(ctx context.Context, keys []key) []lead {
	if len(keys) == 0 || ctx.Err() != nil {
		return nil
	}
	var settings []setting
	for i, k := range keys {
		label := map[string]string{fmt.Sprint("dormer-probe-", i): "x"}
		settings = append(settings, s.set(k, corev1.PodSpec{
			NodeSelector: label, Affinity: placement.Fix{Selector: label}.Affinity(&corev1.PodSpec{}),
			Tolerations: []corev1.Toleration{{Key: fmt.Sprint("dormer-probe-", i), Operator: corev1.TolerationOpExists}},
		}, false))
	}
	items, err := s.lean.render(s.values(settings))
	var found map[*pin.Workload]*pin.Workload
	if err == nil {
		// A workload that a mark has spoiled is missing below.
		rendered, _ := pin.Workloads(items)
		found = s.match(rendered)
	}
	open := s.open()
	if slices.ContainsFunc(open, func(w *pin.Workload) bool { return found[w] == nil }) {
		if len(keys) == 1 {
			return nil
		}
		return append(s.probe(ctx, keys[:len(keys)/2]), s.probe(ctx, keys[len(keys)/2:])...)
	}
	reaches := map[int][]*pin.Workload{}
	for _, w := range open {
		pod := found[w].Pod
		for _, match := range mark.FindAllSubmatch(cluster.JSON(corev1.PodSpec{NodeSelector: pod.NodeSelector, Affinity: pod.Affinity, Tolerations: pod.Tolerations}), -1) {
			i, _ := strconv.Atoi(string(match[1]))
			reaches[i] = append(reaches[i], w)
		}
	}
	var leads []lead
	var rest []key
	for i, k := range keys {
		if reaches[i] != nil {
			leads = append(leads, lead{k, reaches[i]})
		} else {
			rest = append(rest, k)
		}
	}
	if leads == nil {
		return nil
	}
	// A component's own key hides the one that it would fall back on.
	return append(leads, s.probe(ctx, rest)...)
}

// match finds each workload of the first rendering in another. A hook may share its name, so the template counts too.
func (s *search) match(rendered []*pin.Workload) map[*pin.Workload]*pin.Workload {
	found := map[*pin.Workload]*pin.Workload{}
	rendered = slices.Clone(rendered)
	for _, w := range s.workloads {
		if i := slices.IndexFunc(rendered, func(other *pin.Workload) bool { return other.Ref == w.Ref && other.Source.File == w.Source.File }); i >= 0 {
			found[w] = rendered[i]
			rendered = slices.Delete(rendered, i, i+1)
		}
	}
	return found
}
