// Package check defines rules and findings, and has the rules that apply to every cluster. A rule decides from a snapshot and does no
// I/O.
package check

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/manifest"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// Severity is how bad a finding is.
type Severity string

// The severities.
const (
	// Error is for what is or will be broken.
	Error   Severity = "error"
	Warning Severity = "warning"
	Info    Severity = "info"
)

// Severities lists the severities, worst first.
var Severities = []Severity{Error, Warning, Info}

// AtLeast reports whether s is as bad as other.
func (s Severity) AtLeast(other Severity) bool {
	return slices.Index(Severities, s) <= slices.Index(Severities, other)
}

// Symptom is what a user sees fail because of a finding. Each is one bit, so | combines several.
type Symptom int

// The symptoms.
const (
	// WindowsTraffic is any traffic between a Windows pod and another node.
	WindowsTraffic Symptom = 1 << iota
	// WindowsServices is traffic from a Windows pod to a Service, DNS included.
	WindowsServices
	// DNS is name resolution.
	DNS
	// Pending is a pod that is not scheduled, not created, or does not start.
	Pending
	// NotReady is a node that does not register or is not Ready.
	NotReady
	// Image is an image that is not pulled or does not run.
	Image
)

// Has reports whether s includes any of the symptoms.
func (s Symptom) Has(symptoms Symptom) bool { return s&symptoms != 0 }

// Finding is one thing that is wrong.
type Finding struct {
	Rule     string
	Severity Severity
	// Object is what the user must change.
	Object  cluster.Ref
	Source  manifest.Source
	Message string
	Fix     string
	// Evidence quotes what the cluster or a host reported.
	Evidence []string
	// Now is set if the fault shows at this moment, and is not only predicted.
	Now      bool
	Symptoms Symptom
	// Nodes limits the finding to some nodes. Empty means all.
	Nodes []string
	// Local is set if only the object's own pods are affected.
	Local bool
	// Unless, if set, reports whether another finding is this one's root cause. This one is then hidden.
	Unless func(other *Finding) bool

	pods    []*snapshot.Pod
	ignores string
	// explained has the controllers' messages that this finding explains, so that no fallback rule reports them again.
	explained []string
}

// Affects reports whether the finding explains a symptom on a node.
func (f *Finding) Affects(symptom Symptom, node string) bool {
	return f.Symptoms.Has(symptom) && (len(f.Nodes) == 0 || slices.Contains(f.Nodes, node))
}

// As overrides the rule's severity.
func (f *Finding) As(severity Severity) *Finding {
	f.Severity = severity
	return f
}

// On limits the finding to the nodes on which it shows now.
func (f *Finding) On(nodes ...string) *Finding {
	f.Nodes = nodes
	f.Now = f.Severity == Error
	return f
}

// WithPods adds pods that show the fault as evidence. If there are any, the finding becomes an error that shows now.
func (f *Finding) WithPods(pods []*snapshot.Pod) *Finding {
	const shown = 3
	for i, pod := range pods {
		if i < shown {
			where := pod.Name
			if pod.Namespace != f.Object.Namespace {
				where = pod.Namespace + "/" + where
			}
			if pod.Node != "" {
				where += " on " + pod.Node
			}
			f.Evidence = append(f.Evidence, fmt.Sprintf("pod %s: %.400s", where, words.OneLine(pod.Why())))
		}
		f.Severity, f.Now = Error, true
		f.pods = append(f.pods, pod)
	}
	if more := len(pods) - shown; more > 0 {
		f.Evidence = append(f.Evidence, "and "+words.Count(more, "more pod"))
	}
	return f
}

// WithEvidence adds a controller's message. Unless that is empty, the finding becomes an error that shows now.
func (f *Finding) WithEvidence(message string) *Finding {
	if message != "" {
		f.Severity, f.Now = Error, true
		f.Evidence = append(f.Evidence, fmt.Sprintf("%.400s", words.OneLine(message)))
		f.explained = append(f.explained, message)
	}
	return f
}

// Rule finds one kind of fault.
type Rule struct {
	// Name is permanent.
	Name string
	// Severity is that of its findings, unless they say otherwise.
	Severity Severity
	Symptoms Symptom
	// Summary says in a line what the fault is, and Why says what happens and why.
	Summary, Why string
	// Next is a command that shows more than the snapshot can.
	Next string
	// Reads lists the kinds that the rule needs. The rule is skipped if the snapshot shows nothing of one of them.
	Reads []cluster.Kind
	// When limits the rule to some clusters. It may be nil.
	When func(in *Input) bool
	// OnHosts marks a rule that reads host reports. It does not run without one.
	OnHosts bool
	// Find is nil for a cause that no Kubernetes object shows.
	Find func(in *Input)
}

// Common lists the rules that apply to every cluster.
var Common = slices.Concat(fileRules, placementRules, imageRules, podRules, hostProcessRules, resourceRules, nodeRules, serviceRules,
	storageRules, gmsaRules, moveRules, hostRules, hostNetworkRules, fallbackRules, invisibleCauses)
