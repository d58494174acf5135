package cluster

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"
)

// contentAnnotation stores a digest of the desired object, so that a field that dormer no longer sets also counts as a change.
const contentAnnotation = "dormer.dev/content"

// admittedAnnotation is set only where the API server stored something other than dormer asked for.
const admittedAnnotation = "dormer.dev/admitted"

// Object is a Kubernetes object of any kind.
type Object struct {
	Ref  Ref
	Meta metav1.ObjectMeta
	JSON json.RawMessage
}

// fields is one level of a JSON object.
type fields map[string]json.RawMessage

// JSON encodes a value of a type that always encodes.
func JSON[T any](value T) json.RawMessage {
	data, err := json.Marshal(value)
	if err != nil {
		panic(fmt.Sprintf("encoding %T: %v", value, err))
	}
	return data
}

// YAML renders JSON that is known to be valid.
func YAML(data json.RawMessage) string {
	text, err := yaml.JSONToYAML(data)
	if err != nil {
		panic(fmt.Sprintf("rendering YAML: %v", err))
	}
	return string(text)
}

// Digest is a short fingerprint of content.
func Digest(data []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(data)) }

func asFields(data json.RawMessage) fields {
	var level fields
	if json.Unmarshal(data, &level) != nil {
		return nil
	}
	return level
}

// ParseObject reads an object's metadata, and keeps the rest as it is.
func ParseObject(kind Kind, data json.RawMessage) (*Object, error) {
	var partial metav1.PartialObjectMetadata
	if err := json.Unmarshal(data, &partial); err != nil {
		return nil, fmt.Errorf("reading a %s: %w", kind.Kind, err)
	}
	return &Object{Ref: kind.Named(partial.Namespace, partial.Name), Meta: partial.ObjectMeta, JSON: data}, nil
}

// Wrap turns a typed object into an Object.
func Wrap(kind Kind, typed metav1.ObjectMetaAccessor) *Object {
	// Every typed object embeds an ObjectMeta.
	meta := typed.GetObjectMeta().(*metav1.ObjectMeta)
	return &Object{Ref: kind.Named(meta.Namespace, meta.Name), Meta: *meta.DeepCopy(), JSON: JSON(typed)}
}

// Own turns a typed object into one that dormer can create: marked as its own,
// and without a status.
func Own(kind Kind, typed metav1.ObjectMetaAccessor) *Object {
	object := Wrap(kind, typed)
	labels := OwnLabels()
	maps.Copy(labels, object.Meta.Labels)
	object.Meta.Labels = labels
	metav1.SetMetaDataAnnotation(&object.Meta, contentAnnotation, Digest(object.JSON))

	top := asFields(object.JSON)
	delete(top, "status")
	top["apiVersion"] = JSON(kind.APIVersion)
	top["kind"] = JSON(kind.Kind)
	top["metadata"] = JSON(object.Meta)
	object.JSON = JSON(top)
	return object
}

// IsOwn reports whether dormer created or exported the object.
func (o *Object) IsOwn() bool {
	label := o.Meta.Labels[ManagedByLabel]
	return label == Manager || label == helmLabel && o.Meta.Annotations[contentAnnotation] != ""
}

// Project returns only those fields of the object that desired sets, without the fields that the server or other people added.
// dormer compares locally because a server-side dry run is refused for a read-only user.
func (o *Object) Project(desired *Object) json.RawMessage {
	top := asFields(o.JSON)
	// Items in a list response lack these two fields.
	top["apiVersion"], top["kind"] = JSON(o.Ref.Type.APIVersion), JSON(o.Ref.Type.Kind)
	return project(JSON(top), desired.JSON)
}

// Satisfies reports whether the object is as desired, or as admission changed it when desired was applied.
func (o *Object) Satisfies(desired *Object) bool {
	return YAML(o.Project(desired)) == YAML(desired.JSON) || o.Meta.Annotations[admittedAnnotation] == o.admitted(desired)
}

func (o *Object) admitted(desired *Object) string {
	return Digest([]byte(YAML(desired.JSON) + YAML(o.Project(desired))))
}

func project(live, desired json.RawMessage) json.RawMessage {
	if have, want := asFields(live), asFields(desired); have != nil && want != nil {
		kept := fields{}
		for key, value := range want {
			if _, ok := have[key]; ok {
				kept[key] = project(have[key], value)
			}
		}
		return JSON(kept)
	}
	var have, want []json.RawMessage
	if json.Unmarshal(live, &have) != nil || json.Unmarshal(desired, &want) != nil || have == nil {
		return live
	}
	for i := range min(len(have), len(want)) {
		have[i] = project(have[i], want[i])
	}
	return JSON(have)
}

// HasContentOf reports whether dormer wrote or exported the object as desired, whatever others have patched in it since.
func (o *Object) HasContentOf(desired *Object) bool {
	return o.Meta.Annotations[contentAnnotation] == desired.Meta.Annotations[contentAnnotation]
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
