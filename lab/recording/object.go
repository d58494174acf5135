package recording

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// The keys of a patch that are instructions and not fields.
const (
	// deleteKey, if true, deletes the object.
	deleteKey = "$delete"
	// replaceKey maps texts to the texts that replace them anywhere in the object.
	replaceKey = "$replace"
)

// object is a Kubernetes object, or an AWS resource in the same form. It is never changed, so states can share it.
type object struct {
	unstructured.Unstructured
	// encoded is the JSON from which the object was parsed, so that a replay need not encode it for each request.
	encoded []byte
}

func parseObject(data []byte) (object, error) {
	o := object{encoded: data}
	err := json.Unmarshal(data, &o.Object)
	return o, err
}

func (o object) String() string {
	return o.GetKind() + " " + strings.TrimPrefix(o.GetNamespace()+"/"+o.GetName(), "/")
}

// json cannot fail, since every object was decoded from JSON.
func (o object) json() []byte {
	if o.encoded != nil {
		return o.encoded
	}
	data, _ := json.Marshal(o.Object)
	return data
}

// text returns the string at a dotted path, or "".
func (o object) text(field string) string {
	value, _, _ := unstructured.NestedString(o.Object, strings.Split(field, ".")...)
	return value
}

// without returns a copy that lacks the given top-level keys. Only such a copy may be modified.
func (o object) without(keys ...string) object {
	rest := object{Unstructured: *o.DeepCopy()}
	for _, key := range keys {
		delete(rest.Object, key)
	}
	return rest
}

// isTargetOf reports whether a patch applies to the object. The patch's name may have a *, to match generated names.
func (o object) isTargetOf(patch object) bool {
	matches, _ := path.Match(strings.ReplaceAll(patch.GetName(), "/", "|"), strings.ReplaceAll(o.GetName(), "/", "|"))
	return matches && o.GetKind() == patch.GetKind() && o.GetNamespace() == patch.GetNamespace()
}

// patched applies a JSON merge patch, and then its replacements.
func (o object) patched(patch object) (object, error) {
	fields := patch.without(replaceKey)
	unstructured.RemoveNestedField(fields.Object, "metadata", "name")
	data, err := jsonpatch.MergePatch(o.json(), fields.json())
	if err != nil {
		return o, err
	}
	replacements, _, err := unstructured.NestedStringMap(patch.Object, replaceKey)
	if err != nil {
		return o, err
	}
	var pairs []string
	for old, now := range replacements {
		if !bytes.Contains(data, []byte(escaped(old))) {
			return o, fmt.Errorf("%s does not contain %q", o, old)
		}
		pairs = append(pairs, escaped(old), escaped(now))
	}
	return parseObject([]byte(strings.NewReplacer(pairs...).Replace(string(data))))
}

// escaped returns text as it appears inside a JSON string.
func escaped(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted[1 : len(quoted)-1])
}

// objects is the content of one cluster or one account.
type objects []object

func (all objects) ofKind(kind string) objects {
	return slices.DeleteFunc(slices.Clone(all), func(o object) bool { return o.GetKind() != kind })
}

// find returns the first object with the kind and name. An empty name matches any object of the kind.
func (all objects) find(kind, name string) (object, bool) {
	for _, o := range all {
		if o.GetKind() == kind && (name == "" || o.GetName() == name) {
			return o, true
		}
	}
	return object{}, false
}

// patched applies a patch to each object that it matches. A patch that matches none
// adds a new object if it has an apiVersion, and is an error otherwise.
func (all objects) patched(patch object) (objects, error) {
	var result objects
	found := false
	for _, o := range all {
		if !o.isTargetOf(patch) {
			result = append(result, o)
			continue
		}
		found = true
		if patch.Object[deleteKey] == true {
			continue
		}
		changed, err := o.patched(patch)
		if err != nil {
			return nil, err
		}
		result = append(result, changed)
	}
	switch {
	case found:
		return result, nil
	case patch.GetAPIVersion() == "":
		return nil, fmt.Errorf("there is no %s to patch; a new object needs an apiVersion", patch)
	}
	return append(result, patch), nil
}

// patchesFrom lists the patches that turn earlier into all.
func (all objects) patchesFrom(earlier objects) (objects, error) {
	var patches objects
	for _, old := range earlier {
		if !slices.ContainsFunc(all, old.isTargetOf) {
			patch, _ := parseObject([]byte(`{"` + deleteKey + `": true}`))
			patches = append(patches, patch.naming(old))
		}
	}
	for _, now := range all {
		i := slices.IndexFunc(earlier, now.isTargetOf)
		if i < 0 {
			patches = append(patches, now)
			continue
		}
		difference, err := jsonpatch.CreateMergePatch(earlier[i].json(), now.json())
		if err != nil {
			return nil, err
		}
		patch, err := parseObject(difference)
		if err != nil {
			return nil, err
		}
		if len(patch.Object) > 0 {
			patches = append(patches, patch.naming(now))
		}
	}
	return patches, nil
}

func (o object) naming(target object) object {
	o = o.without()
	o.SetKind(target.GetKind())
	o.SetNamespace(target.GetNamespace())
	o.SetName(target.GetName())
	return o
}

func parseYAML(text []byte) (objects, error) {
	var all objects
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document object
		err := decoder.Decode(&document.Object)
		if errors.Is(err, io.EOF) {
			return all, nil
		}
		if err != nil {
			return nil, err
		}
		// The document is converted through JSON, because YAML has additional types, such as timestamps.
		data, err := json.Marshal(document.Object)
		if err != nil {
			return nil, err
		}
		o, err := parseObject(data)
		if err != nil {
			return nil, err
		}
		all = append(all, o)
	}
}

func (all objects) yaml() ([]byte, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	for _, o := range all {
		var node yaml.Node
		if err := node.Encode(o.Object); err != nil {
			return nil, err
		}
		foldManagedFields(&node)
		if err := encoder.Encode(&node); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// foldManagedFields puts each entry on one line. Written out, they would be most of a recording.
func foldManagedFields(node *yaml.Node) {
	for i, child := range node.Content {
		if node.Kind != yaml.MappingNode || i%2 == 0 || node.Content[i-1].Value != "managedFields" {
			foldManagedFields(child)
			continue
		}
		for _, entry := range child.Content {
			entry.Style = yaml.FlowStyle
		}
	}
}
