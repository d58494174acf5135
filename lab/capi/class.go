package capi

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// createClass creates a ClusterClass with a control plane and a network, which only the real Cluster API requires.
func (c *Cloud) createClass(ctx context.Context) error {
	text, err := c.render("class.yaml")
	if err != nil {
		return err
	}
	// The class is created and not applied, so that a later apply of a worker class removes none of its fields.
	_, err = c.Management.Kubectl(ctx, text, "create", "-f", "-")
	return err
}

// CopyWindowsClass adds a copy of AddWindowsClass's worker class with another VM size. It needs v1beta2.
func (c *Cloud) CopyWindowsClass(ctx context.Context, name, vmSize string) error {
	const original = "class-windows"
	vm, err := get[json.RawMessage](ctx, c.api, vmTemplates, original)
	if err != nil {
		return err
	}
	var was templated[vmSpec]
	err = json.Unmarshal(vm.Spec, &was)
	if err != nil {
		return err
	}
	resized := strings.Replace(string(vm.Spec), encode(was.Template.Spec.VMSize), encode(vmSize), 1)
	ref := func(k kind, name string) string {
		return `{"templateRef": ` + encode(map[string]string{"apiVersion": c.api.apiVersion(k), "kind": k.name, "name": name}) + `}`
	}
	var patch jsonPatch
	patch.add("/spec/workers/machineDeployments/-",
		`{"class": `+encode(name)+`, "bootstrap": `+ref(bootstraps, original)+`, "infrastructure": `+ref(vmTemplates, name)+`}`)
	return errors.Join(c.api.put(ctx, vmTemplates, metav1.ObjectMeta{Name: name}, `"spec": `+resized),
		c.api.request("PATCH", classes, "azure").SetHeader("Content-Type", string(types.JSONPatchType)).Body([]byte("["+patch[0]+"]")).
			Do(ctx).Error())
}
