package eks

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/lifecycle"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
)

// pathToClient returns the fields that lead from a type to something that can make a request, or "" if there are none.
// Clients are made of functions and interfaces, so any of those counts unless it is listed here.
func pathToClient(t reflect.Type, visited map[reflect.Type]bool) string {
	switch t {
	case reflect.TypeFor[plan.ActionFunc](), reflect.TypeFor[func(resource.Action) plan.ActionFunc]():
		// An action has its client, and only the executor runs it.
		return ""
	case reflect.TypeFor[error](), reflect.TypeFor[fmt.Stringer](), reflect.TypeFor[addon.Provider]():
		// None of these has a client. An add-on is given one only while a step runs.
		return ""
	}
	isForeign := t.PkgPath() != "" && !strings.HasPrefix(t.PkgPath(), "dormer.dev/")
	if visited[t] || isForeign && t.Kind() == reflect.Struct && t.Name() != "Client" && t.Name() != "Clientset" {
		return ""
	}
	visited[t] = true
	switch t.Kind() {
	case reflect.Func, reflect.Interface:
		return ": " + t.String()
	case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map, reflect.Chan:
		return pathToClient(t.Elem(), visited)
	case reflect.Struct:
		for field := range t.Fields() {
			if path := pathToClient(field.Type, visited); path != "" {
				return "." + field.Name + path
			}
		}
	}
	return ""
}

func TestPlannersAndFactsCannotReachAClient(t *testing.T) {
	for typ, hasClient := range map[reflect.Type]bool{
		reflect.TypeFor[inventory.Inventory](): false,
		reflect.TypeFor[Cluster]():             false,
		reflect.TypeFor[ipamPlanner]():         false,
		reflect.TypeFor[pool.Planner]():        false,
		reflect.TypeFor[pool.Pool]():           false,
		reflect.TypeFor[pool.Exporter]():       false,
		reflect.TypeFor[lifecycle.Creation]():  false,
		reflect.TypeFor[lifecycle.Deletion]():  false,

		reflect.TypeFor[inventory.Reader]():           true,
		reflect.TypeFor[lifecycle.Finder]():           true,
		reflect.TypeFor[[]*awsapi.EC2]():              true,
		reflect.TypeFor[map[string]*cluster.Client](): true,
	} {
		if path := pathToClient(typ, map[reflect.Type]bool{}); (path != "") != hasClient {
			t.Errorf("%s should reach a client: %t; the path is %q", typ, hasClient, path)
		}
	}
}
