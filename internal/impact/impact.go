// Package impact predicts what the steps of a plan do to workloads.
// It applies their operations to a model of the cluster, as the controllers and the scheduler would, and reports the worst moment of each
// step.
package impact

import (
	"cmp"
	"maps"
	"path"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/snapshot"
)

// Operation is one thing that a step does to nodes or pods.
type Operation interface{ apply(*model) }

// Object names a workload.
type Object struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// ObjectOf converts a reference, without its API version.
func ObjectOf(ref cluster.Ref) Object { return Object{ref.Type.Kind, ref.Namespace, ref.Name} }

func (o Object) String() string { return o.Kind + " " + path.Join(o.Namespace, o.Name) }

// Workload is what one step does to one workload. Each reason is a phrase, and empty where that harm does not occur.
type Workload struct {
	Object Object `json:"object"`
	// Pods is the number of pods that the step terminates.
	Pods int `json:"pods"`
	// Ready is the number of ready pods before the step, and ReadyAtWorst is the lowest number during it.
	Ready        int `json:"ready"`
	ReadyAtWorst int `json:"readyAtWorst"`
	// Interrupted is set if the step ends a pod that runs to completion, as a Job's does.
	Interrupted bool `json:"interrupted,omitempty"`

	// Outage says why it has no ready pod, or fewer than its disruption budget allows.
	Outage string `json:"outage,omitempty"`
	// Stranded says why it could not be scheduled again, or which data stays on a node that leaves.
	Stranded string `json:"stranded,omitempty"`
	// DataLoss names the emptyDir volumes that go with its pods.
	DataLoss string `json:"dataLoss,omitempty"`

	// Blocked says why its disruption budget would never allow an eviction.
	Blocked string `json:"-"`
	// HasPendingPod is set if one of its pods has no node after one of the step's operations.
	HasPendingPod bool `json:"-"`
}

// Forecast is the prediction for a whole plan.
type Forecast struct {
	// Steps lists the affected workloads of each step.
	Steps [][]Workload
	// Uncertainties are sentences on what the snapshot does not show.
	Uncertainties []string
	// Unread lists the kinds on which the forecast depends, and which the user may not list.
	Unread []cluster.Kind
}

// Assess forecasts steps that run one after another. Each starts from what the earlier ones leave.
func Assess(s *snapshot.Snapshot, steps ...[]Operation) Forecast {
	forecast := Forecast{Steps: make([][]Workload, len(steps))}
	if !slices.ContainsFunc(steps, func(operations []Operation) bool { return len(operations) > 0 }) {
		return forecast
	}
	m := newModel(s)
	for _, operations := range steps {
		m.effects = append(m.effects, map[*workload]*Workload{})
		for _, operation := range operations {
			operation.apply(m)
			for w, effect := range m.effects[m.step()] {
				effect.HasPendingPod = effect.HasPendingPod || w.hasPendingPod()
			}
		}
	}
	m.findStranded()
	for i, effects := range m.effects {
		for _, effect := range slices.SortedFunc(maps.Values(effects), byObject) {
			forecast.Steps[i] = append(forecast.Steps[i], *effect)
		}
	}
	forecast.Uncertainties = m.uncertainties
	forecast.Unread = m.unread
	return forecast
}

func byObject(a, b *Workload) int { return cmp.Compare(a.Object.String(), b.Object.String()) }
