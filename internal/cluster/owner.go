package cluster

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tool is a kind of program that manages objects and may revert changes to them.
type Tool string

// The tools that dormer recognises.
const (
	Helm       Tool = "Helm release"
	FluxHelm   Tool = "Flux HelmRelease"
	Flux       Tool = "Flux Kustomization"
	ArgoCD     Tool = "Argo CD application"
	Operator   Tool = "the operator of"
	ServerSide Tool = "server-side apply by"
)

// Owner is a tool that would revert a change, or conflict with it.
type Owner struct {
	Tool            Tool
	Namespace, Name string
}

func (o Owner) String() string {
	if o.Name == "" {
		// Only its field manager shows the tool.
		return "the " + string(o.Tool)
	}
	return fmt.Sprintf("%s %s", o.Tool, Ref{Namespace: o.Namespace, Name: o.Name}.Key())
}

// Owner names the tool that manages the object as a whole.
func (o *Object) Owner() (Owner, bool) {
	labels, annotations := o.Meta.Labels, o.Meta.Annotations
	if controller := metav1.GetControllerOfNoCopy(&o.Meta); controller != nil {
		return Owner{Tool: Operator, Name: controller.Kind + " " + controller.Name}, true
	}
	tracked, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	// Flux and Argo CD come first, because what they install from a chart also has Helm's annotations.
	for _, owner := range []Owner{
		{FluxHelm, labels["helm.toolkit.fluxcd.io/namespace"], labels["helm.toolkit.fluxcd.io/name"]},
		{Flux, labels["kustomize.toolkit.fluxcd.io/namespace"], labels["kustomize.toolkit.fluxcd.io/name"]},
		{ArgoCD, "", tracked},
		{ArgoCD, "", labels["argocd.argoproj.io/instance"]},
		{Helm, annotations["meta.helm.sh/release-namespace"], annotations["meta.helm.sh/release-name"]},
	} {
		if owner.Name != "" {
			return owner, true
		}
	}
	// Before version 3, Argo CD tracked by a label that anyone may set.
	for _, entry := range o.Meta.ManagedFields {
		if strings.HasPrefix(entry.Manager, "argocd-") {
			return Owner{Tool: ArgoCD, Name: labels["app.kubernetes.io/instance"]}, true
		}
	}
	return Owner{}, false
}

// FieldOwner names the tool that owns one field.
// A field that a tool does not set has no owner, except under an operator, which rewrites the whole object.
func (o *Object) FieldOwner(path []string) (Owner, bool) {
	owner, managed := o.Owner()
	if value, _ := o.Lookup(path); managed && (value != nil || owner.Tool == Operator) {
		return owner, true
	}
	// An applied empty value is dropped from the object, but stays owned.
	for _, entry := range o.Meta.ManagedFields {
		if entry.Operation != metav1.ManagedFieldsOperationApply || entry.Manager == Manager || !Manages(entry, path) {
			continue
		}
		if !managed {
			owner = Owner{Tool: ServerSide, Name: entry.Manager}
		}
		return owner, true
	}
	return Owner{}, false
}

// IsSetBy reports whether one of the managers has set the field at path, and nobody else manages it.
func IsSetBy(entries []metav1.ManagedFieldsEntry, path []string, managers ...string) bool {
	found := false
	for _, entry := range entries {
		if Manages(entry, path) {
			if !slices.Contains(managers, entry.Manager) {
				return false
			}
			found = true
		}
	}
	return found
}

// Manages reports whether a managedFields entry covers the field at path.
func Manages(entry metav1.ManagedFieldsEntry, path []string) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	set := JSON(entry.FieldsV1)
	for _, key := range path {
		set = asFields(set)["f:"+key]
	}
	return set != nil
}

// The tools that mark a workload only by their field manager.
const (
	EKSAddOn Tool = "the EKS add-on of"
	// ResourceSet is a guess: Cluster API sets no label or owner, and other controllers have its name.
	ResourceSet Tool = "a ClusterResourceSet, or another controller named"
)

const (
	eksManager = "eks"
	// clusterAPIManager is the name of Cluster API's program, which the API server takes from its user agent.
	clusterAPIManager = "manager"
)

// KnownManagers reduces managedFields to the manager names by which ManagingTool recognizes a tool.
func KnownManagers(entries []metav1.ManagedFieldsEntry) []metav1.ManagedFieldsEntry {
	var kept []metav1.ManagedFieldsEntry
	for _, entry := range entries {
		known := entry.Manager == eksManager || entry.Manager == clusterAPIManager || strings.HasPrefix(entry.Manager, "argocd-")
		if known && (entry.FieldsV1 == nil || Manages(entry, []string{"spec", "selector"}) || Manages(entry, []string{"spec", "jobTemplate"})) {
			kept = append(kept, metav1.ManagedFieldsEntry{Manager: entry.Manager})
		}
	}
	return kept
}

// ManagingTool names the tool that would undo a patch of a workload.
func (o *Object) ManagingTool() (Owner, bool) {
	has := func(manager string) bool {
		return slices.Contains(KnownManagers(o.Meta.ManagedFields), metav1.ManagedFieldsEntry{Manager: manager})
	}
	switch owner, managed := o.Owner(); {
	case managed:
		return owner, true
	case has(eksManager):
		return Owner{Tool: EKSAddOn, Name: o.Meta.Name}, true
	case has(clusterAPIManager):
		return Owner{Tool: ResourceSet, Name: `"` + clusterAPIManager + `"`}, true
	}
	return Owner{}, false
}

// HelmSelector selects what Helm installed. Helm puts its own name in ManagedByLabel, on dormer's exported objects too.
const HelmSelector = ManagedByLabel + "=" + helmLabel

const helmLabel = "Helm"

// deliveryManagers maps field managers to tools, for objects that have no label or annotation of the tool.
var deliveryManagers = map[string]Tool{"kustomize-controller": Flux, "helm-controller": FluxHelm, "helm": Helm}

// AdoptedBy names the tool that applies one of dormer's objects from an export, and would undo a change to it.
func (o *Object) AdoptedBy() (Owner, bool) {
	delivered := Object{Meta: o.Meta}
	// A controller that adopts an object, as Cluster API does, does not write its spec.
	delivered.Meta.OwnerReferences = nil
	if owner, managed := delivered.Owner(); managed {
		return owner, true
	}
	for _, entry := range o.Meta.ManagedFields {
		if tool, known := deliveryManagers[entry.Manager]; known {
			return Owner{Tool: tool}, true
		}
	}
	if o.Meta.Labels[ManagedByLabel] == helmLabel {
		return Owner{Tool: Helm}, true
	}
	return Owner{}, false
}
