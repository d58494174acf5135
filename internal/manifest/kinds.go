package manifest

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

var (
	kindName    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)
	versionName = regexp.MustCompile(`^([\w.-]+/)?[\w.-]+$`)
)

// builtIn maps the lower-case name of a Kubernetes kind, and then its group, to the correct spelling of the kind.
var builtIn = sync.OnceValue(func() map[string]map[string]string {
	kinds := map[string]map[string]string{}
	for known := range scheme.Scheme.AllKnownTypes() {
		name := strings.ToLower(known.Kind)
		if kinds[name] == nil {
			kinds[name] = map[string]string{}
		}
		kinds[name][known.Group] = known.Kind
	}
	return kinds
})

// typeMistake describes a mistake because of which no rule would read the object: a misspelt type, or a misplaced pod template.
func typeMistake(item Item) string {
	if !kindName.MatchString(item.Kind) {
		return fmt.Sprintf("%q cannot be a kind, which has only plain letters and digits", item.Kind)
	}
	if !versionName.MatchString(item.APIVersion) {
		return fmt.Sprintf("%q cannot be an apiVersion, which looks like v1 or apps/v1", item.APIVersion)
	}
	group := schema.FromAPIVersionAndKind(item.APIVersion, item.Kind).Group
	isWorkloadGroup := group == "apps" || group == "batch"
	groups := builtIn()[strings.ToLower(item.Kind)]
	switch kind := groups[strings.ToLower(group)]; {
	case kind != "" && kind != item.Kind:
		return fmt.Sprintf("Kubernetes has no kind %q; write %s", item.Kind, kind)
	case kind != "" && group != strings.ToLower(group):
		return fmt.Sprintf("Kubernetes has no apiVersion %q; write it in lower case", item.APIVersion)
	case len(groups) == 0 && isWorkloadGroup:
		return fmt.Sprintf("Kubernetes has no kind %q in %s", item.Kind, item.APIVersion)
	// The group of a custom resource has a dot.
	case kind == "" && len(groups) > 0 && !strings.Contains(group, "."):
		// If a kind is in both apps and extensions, only apps is still served, and it sorts first.
		right := slices.Min(slices.Collect(maps.Keys(groups)))
		if _, moved := groups["networking.k8s.io"]; moved {
			right = "networking.k8s.io"
		}
		example := schema.GroupVersion{Group: right, Version: "v1"}
		return fmt.Sprintf("there is no %s in %s; use an apiVersion like %s", item.Kind, item.APIVersion, example)
	}
	if isWorkloadGroup {
		return misplacedPod(item)
	}
	return ""
}

// misplacedPod finds containers under a misspelt or wrongly indented key. Their workload would seem to have no pods.
func misplacedPod(item Item) string {
	// An object from an API server is valid. Skipping it saves time in a large dump.
	if bytes.Contains(item.JSON, []byte(`"resourceVersion"`)) || !bytes.Contains(item.JSON, []byte(`"containers":`)) {
		return ""
	}
	path := []string{"spec", "template", "spec", "containers"}
	if item.Kind == "CronJob" {
		path = append([]string{"spec", "jobTemplate"}, path...)
	}
	if item.Kind == "ControllerRevision" || At(item.JSON, path...) != nil {
		return ""
	}
	return fmt.Sprintf("the containers of this %s are not under %s; check the keys above them and their indentation",
		item.Kind, strings.Join(path, "."))
}
