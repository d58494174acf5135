package cluster

import (
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Tool is a kind of program that keeps objects as it wants them.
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

// Owner is who would undo a change, or trip over it.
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
	// Flux and Argo CD come first: what they install from a chart carries Helm's marks too.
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

// FieldOwner names the tool that owns the very field. A field that a tool does
// not set is free, except under an operator, which rewrites the whole object.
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

// Manages reports whether a managedFields entry covers the field at path.
func Manages(entry metav1.ManagedFieldsEntry, path []string) bool {
	if entry.FieldsV1 == nil {
		return false
	}
	set := JSON(entry.FieldsV1)
	for _, key := range path {
		set = asFields(set)["f:"+key]
		if set == nil {
			return false
		}
	}
	return true
}
