package chart

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	helm "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime"
)

// field is a field of a pod spec that a Helm value may set.
type field string

const (
	selector     field = "nodeSelector"
	tolerations  field = "tolerations"
	affinity     field = "affinity"
	nodeAffinity field = "nodeAffinity"
)

// key is a path in the values that may set a field. Only rendering shows whether it does.
type key struct {
	// path has a number for each list index.
	path  []string
	field field
	// asText is set if the chart expects YAML in a string.
	asText bool
}

func (k key) String() string { return strings.Join(k.path, ".") }

// podField is the field at the top of the pod spec that the key may change.
func (k key) podField() field {
	if k.field == nodeAffinity {
		return affinity
	}
	return k.field
}

// fieldOf guesses what a value is for from the last name in its path.
func fieldOf(path []string) field {
	if len(path) == 0 {
		return ""
	}
	name := strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(path[len(path)-1]))
	for _, f := range []field{selector, tolerations, nodeAffinity, affinity} {
		if strings.Contains(name, strings.ToLower(string(f))) {
			return f
		}
	}
	return ""
}

// walk visits all values, parents first.
func walk(value any, path []string, visit func(path []string, value any)) {
	visit(path, value)
	if fieldOf(path) != "" {
		return
	}
	switch value := value.(type) {
	case values:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			walk(value[name], slices.Concat(path, []string{name}), visit)
		}
	case []any:
		for i, item := range value {
			walk(item, slices.Concat(path, []string{strconv.Itoa(i)}), visit)
		}
	}
}

func lookUp(value any, path []string) any {
	for _, name := range path {
		if list, isList := value.([]any); !isList {
			value = asTable(value)[name]
		} else if i, err := strconv.Atoi(name); err == nil && i < len(list) {
			value = list[i]
		} else {
			return nil
		}
	}
	return value
}

// put sets a value at a path in over. It changes over in place, and copies whatever it takes from base or value.
// Helm merges maps but replaces lists, so a list on the path is copied whole from base.
func put(over, base any, path []string, value any) any {
	if len(path) == 0 {
		return mergeInto(over, runtime.DeepCopyJSONValue(value))
	}
	if _, isList := base.([]any); isList {
		list, isRepeated := over.([]any)
		if !isRepeated {
			list, _ = runtime.DeepCopyJSONValue(base).([]any)
		}
		if i, err := strconv.Atoi(path[0]); err == nil && i < len(list) {
			list[i] = put(list[i], list[i], path[1:], value)
		}
		return list
	}
	table := asTable(over)
	if table == nil {
		table = values{}
	}
	table[path[0]] = put(table[path[0]], asTable(base)[path[0]], path[1:], value)
	return table
}

func asTable(value any) values {
	table, _ := value.(values)
	return table
}

// mergeInto merges a map into an old one, as Helm does.
func mergeInto(old, value any) any {
	if asTable(old) == nil || asTable(value) == nil {
		return value
	}
	maps.Copy(asTable(old), asTable(value))
	return old
}

var reference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)

// namedKeys lists the keys in the values or the templates whose name suggests a placement field.
func namedKeys(root *helm.Chart, base values) []key {
	var keys []key
	add := func(path []string, value any) {
		if _, isText := value.(string); fieldOf(path) != "" {
			keys = append(keys, key{path, fieldOf(path), isText})
		}
	}
	var scan func(c *helm.Chart, prefix []string)
	scan = func(c *helm.Chart, prefix []string) {
		for _, file := range c.Templates {
			for _, match := range reference.FindAllSubmatch(file.Data, -1) {
				path := strings.Split(string(match[1][1:]), ".")
				if path[0] == "global" {
					add(path, lookUp(base, path))
				}
				path = slices.Concat(prefix, path)
				add(path, lookUp(base, path))
			}
		}
		for _, sub := range c.Dependencies() {
			scan(sub, slices.Concat(prefix, []string{sub.Name()}))
		}
	}
	walk(base, nil, add)
	scan(root, nil)
	return distinct(keys)
}

// hiddenKeys lists the keys that a chart may read through a variable, a helper or a map that it passes on whole.
// It also lists the keys without a default, which the chart may expect as text. scopes has the paths of the charts to search.
func hiddenKeys(base values, named []key, scopes [][]string, fields []field) []key {
	var keys []key
	for _, k := range named {
		k.asText = true
		if lookUp(base, k.path) == nil {
			keys = append(keys, k)
		}
	}
	for _, scope := range append(scopes, []string{"global"}) {
		walk(lookUp(base, scope), scope, func(path []string, value any) {
			if _, isTable := value.(values); !isTable && value != nil || fieldOf(path) != "" {
				return
			}
			for _, f := range fields {
				if inside := slices.Concat(path, []string{string(f)}); lookUp(base, inside) == nil {
					keys = append(keys, key{path: inside, field: f})
				}
			}
			// A value of any name may be the field itself.
			if len(asTable(value)) == 0 && len(path) > len(scope) && slices.Contains(fields, selector) {
				keys = append(keys, key{path: path, field: selector})
			}
		})
	}
	return distinct(keys)
}

func distinct(keys []key) []key {
	seen := map[string]bool{}
	return slices.DeleteFunc(keys, func(k key) bool {
		id := fmt.Sprintf("%q %s %t", k.path, k.field, k.asText)
		again := seen[id]
		seen[id] = true
		return again
	})
}
