package chart

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/chart/common/util"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/pin"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/words"
)

// Result has the values, and what they do for each workload.
type Result struct {
	pin.Result
	Name, Version string
	// Values is YAML, to be given after the user's own files.
	Values string
}

type search struct {
	whole, fast *renderer
	// base has the chart's defaults merged with the user's values, and items has the objects that those render.
	base      values
	items     []manifest.Item
	workloads []*pin.Workload

	chosen []setting
	done   []need
	// refusals says why a key that reaches a workload was not used.
	refusals map[*pin.Workload]string
}

// Pin finds a small set of values that pins every workload that values can change, and changes nothing else.
func Pin(ctx context.Context, release Release, options pin.Options) (*Result, error) {
	whole, err := load(release)
	if err != nil {
		return nil, err
	}
	s := &search{whole: whole, refusals: map[*pin.Workload]string{}}
	s.items, err = whole.render(nil)
	if err != nil {
		return nil, fmt.Errorf("the chart does not render; pass the values that you install it with, using --values or --set: %w", err)
	}
	s.base, err = util.CoalesceValues(whole.chart, whole.given)
	if err != nil {
		return nil, err
	}
	analyzer, workloads, err := pin.NewAnalyzer(ctx, s.items, options)
	if err != nil {
		return nil, err
	}
	s.workloads = workloads
	templates := map[string]bool{}
	for _, w := range workloads {
		templates[w.Source.File] = true
	}
	s.fast = whole.fast(templates)

	named := namedKeys(whole.chart, s.base)
	isAffinity := func(k key) bool { return k.podField() == affinity }
	// A selector is simpler than an affinity, and a named key is cheaper to find than a hidden one. So those are tried first.
	s.try(ctx, slices.DeleteFunc(slices.Clone(named), isAffinity))
	s.try(ctx, slices.DeleteFunc(s.hidden(named), isAffinity))
	s.try(ctx, lists.Where(slices.Concat(named, s.hidden(named)), isAffinity))
	s.prune()
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	for _, w := range s.unfixed() {
		w.SkipReason = cmp.Or(s.refusals[w], "no value reaches its "+string(s.lacks(w)[0]))
		if s.lacks(w)[0] == affinity {
			w.SkipReason += "; only an affinity can select several Windows builds, so pass --windows YEAR to select one with the nodeSelector"
		}
	}
	return &Result{
		Result: pin.Result{Workloads: workloads, Notes: slices.Concat(whole.notes, analyzer.Notes)},
		Name:   whole.chart.Name(), Version: whole.chart.Metadata.Version, Values: cluster.YAML(cluster.JSON(s.values(s.chosen))),
	}, nil
}

func (s *search) lacks(w *pin.Workload) (fields []field) {
	if len(w.Selector) > 0 && !slices.Contains(s.done, need{w, selector}) {
		fields = append(fields, selector, affinity)
	} else if len(w.Builds) > 0 && !slices.Contains(s.done, need{w, affinity}) {
		fields = append(fields, affinity)
	}
	if len(w.Tolerations) > 0 && !slices.Contains(s.done, need{w, tolerations}) {
		fields = append(fields, tolerations)
	}
	return fields
}

// unfixed lists the workloads that still need a value.
func (s *search) unfixed() []*pin.Workload {
	return lists.Where(s.workloads, func(w *pin.Workload) bool { return s.lacks(w) != nil })
}

// hidden searches only the charts of the unfixed workloads.
func (s *search) hidden(named []key) []key {
	var scopes [][]string
	var fields []field
	for _, w := range s.unfixed() {
		folder, _, _ := strings.Cut(w.Source.File, "/templates/")
		scopes = append(scopes, strings.Split(folder, "/charts/")[1:])
		fields = append(fields, s.lacks(w)...)
	}
	slices.Sort(fields)
	return hiddenKeys(s.base, named, slices.CompactFunc(scopes, slices.Equal), slices.Compact(fields))
}

// offer is a setting, and the needs that it meets by itself.
type offer struct {
	setting
	meets []need
}

// try repeatedly picks the offer that meets the most needs. Between equal offers it picks the shorter one.
func (s *search) try(ctx context.Context, keys []key) {
	if len(s.unfixed()) == 0 {
		return
	}
	var offers []offer
	for _, c := range s.probe(ctx, keys) {
		if ctx.Err() != nil {
			return
		}
		offers = append(offers, s.offers(c)...)
	}
	gain := func(o offer) int { return len(lists.Without(o.meets, s.done...)) }
	size := func(o offer) int { return len(cluster.JSON(s.values([]setting{o.setting}))) }
	for len(offers) > 0 && ctx.Err() == nil {
		slices.SortStableFunc(offers, func(a, b offer) int { return cmp.Or(gain(b)-gain(a), size(a)-size(b)) })
		best := offers[0]
		offers = offers[1:]
		if gain(best) == 0 {
			return
		}
		with := append(slices.Clone(s.chosen), best.setting)
		if done, err := s.verify(with); err != nil {
			for _, n := range best.meets {
				s.refuse(n.workload, best.key, err)
			}
		} else if len(done) > len(s.done) {
			s.chosen, s.done = with, done
		}
	}
}

func (s *search) refuse(w *pin.Workload, k key, err error) {
	s.refusals[w] = cmp.Or(s.refusals[w], fmt.Sprintf("the value %s reaches it, but %s", k, words.OneLine(err.Error())))
}

// offers tries two values for each workload: only what it lacks, and the whole field.
// The whole field is needed if the value replaces what the chart would have put there.
func (s *search) offers(c candidate) []offer {
	var offers []offer
	var tried []setting
	for _, w := range c.reaches {
		if !slices.Contains(s.lacks(w), c.podField()) {
			continue
		}
		fix := w.Fix
		if slices.Contains(s.done, need{w, selector}) {
			// The affinity must not replace the selector, since EKS gives an IP address only to a Windows pod that has the selector.
			fix.Selector = nil
		}
		only := placement.Require(fix.Affinity(w.Pod).NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms...)
		for _, one := range []setting{
			s.set(c.key, corev1.PodSpec{NodeSelector: w.Selector, Tolerations: w.Tolerations, Affinity: only}, false),
			s.set(c.key, fixedFields(w.Pod, fix), true),
		} {
			if slices.ContainsFunc(tried, func(other setting) bool { return reflect.DeepEqual(other, one) }) {
				continue
			}
			tried = append(tried, one)
			if meets, err := s.verifyPlacement([]setting{one}); err != nil {
				s.refuse(w, c.key, err)
			} else {
				offers = append(offers, offer{one, meets})
			}
		}
	}
	return offers
}

// verifyPlacement is a faster verify that checks only the placement of the workloads.
func (s *search) verifyPlacement(settings []setting) ([]need, error) {
	items, err := s.fast.render(s.values(settings))
	if err != nil {
		return nil, fmt.Errorf("the chart then fails: %w", err)
	}
	return s.met(items)
}

// prune drops the settings that later ones made unnecessary.
func (s *search) prune() {
	for i := len(s.chosen) - 2; i >= 0; i-- {
		without := slices.Delete(slices.Clone(s.chosen), i, i+1)
		if done, _ := s.verifyPlacement(without); !slices.Equal(done, s.done) {
			continue
		}
		if done, _ := s.verify(without); slices.Equal(done, s.done) {
			s.chosen = without
		}
	}
}
