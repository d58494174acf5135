package cluster

import (
	"fmt"
	"maps"
)

// HelmSelector selects what Helm installed. Helm puts its own name in ManagedByLabel, on dormer's exported objects too.
const HelmSelector = ManagedByLabel + "=" + helmLabel

const helmLabel = "Helm"

// deliveryManagers are the field managers that show a tool which has left no label or annotation.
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

// HasContentOf reports whether dormer wrote or exported the object as desired, whatever others have patched in it since.
func (o *Object) HasContentOf(desired *Object) bool {
	return o.Meta.Annotations[contentAnnotation] == desired.Meta.Annotations[contentAnnotation]
}

// HowToRefresh says how to bring the exported objects that the tool applies up to date.
func (o Owner) HowToRefresh() string {
	if o.Tool == Helm {
		return "Run `dormer export manifests --out FOLDER` again, put its files in the chart, and upgrade the release."
	}
	return fmt.Sprintf("Run `dormer export manifests --out FOLDER` on the exported folder, commit it, and wait until %s has applied it.", o)
}

// Annotated returns a copy of one of dormer's objects with more annotations. They do not count in the digest of its content.
func (o *Object) Annotated(annotations map[string]string) *Object {
	annotated := &Object{Ref: o.Ref, Meta: *o.Meta.DeepCopy()}
	maps.Copy(annotated.Meta.Annotations, annotations)
	top := asFields(o.JSON)
	top["metadata"] = JSON(annotated.Meta)
	annotated.JSON = JSON(top)
	return annotated
}
