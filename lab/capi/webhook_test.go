//go:build full

package capi

import (
	"context"
	"errors"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/yaml"

	"dormer.dev/dormer/lab/controlplane"
	"dormer.dev/dormer/lab/tools"
	"dormer.dev/dormer/lab/winhost"
)

// Each case is a merge patch that makes one of the lab's own objects invalid, on create or on update.
var refusals = []struct {
	kind         kind
	update       bool
	patch, cause string
}{
	{deployments, false, `{"metadata": {"name": "` + strings.Repeat("a", 64) + `"}}`, "valid label value"},
	{deployments, false, `{"spec": {"selector": {"matchLabels": {"a": "b"}}}}`, "must match spec.selector"},
	{deployments, false, `{"spec": {"clusterName": "other"}}`, "the same value"},
	{deployments, true, `{"spec": {"clusterName": "other", "template": {"spec": {"clusterName": "other"}}}}`, "immutable"},
	{deployments, false, `{"spec": {"template": {"spec": {"version": "1.34"}}}}`, "semantic version"},
	{deployments, false, `{"spec": {"template": {"spec": {"bootstrap": {"configRef": null}}}}}`, "expected either"},
	{deployments, false, `{"spec": {"rollout": {"strategy": {"rollingUpdate": {"maxSurge": 0, "maxUnavailable": 0}}}}}`, "cannot both be 0"},
	{deployments, false, `{"spec": {"machineNaming": {"template": "fixed"}}}`, ".random"},
	{bootstraps, false, inTemplate(`"files": [{"path": "a", "content": "x"}, {"path": "a", "content": "y"}]`), "unique"},
	{
		bootstraps, false, inTemplate(`"files": [{"path": "a", "content": "x", "contentFrom": {"secret": {"name": "a", "key": "b"}}}]`),
		"only one of content",
	},
	{bootstraps, false, inTemplate(`"files": [{"path": "a", "contentFrom": {"secret": {"name": "a", "key": ""}}}]`), "non-empty"},
	{
		bootstraps, false, inTemplate(`"users": [{"name": "a", "passwd": "x", "passwdFrom": {"secret": {"name": "a", "key": "b"}}}]`),
		"only one of passwd",
	},
	{controlPlanes, false, `{"spec": {"replicas": 2}}`, "even number"},
	{controlPlanes, false, `{"spec": {"replicas": -1}}`, "less than or equal to 0"},
	{controlPlanes, false, `{"spec": {"version": "latest"}}`, "semantic version"},
	{controlPlanes, true, `{"spec": {"kubeadmConfigSpec": {"clusterConfiguration": {"controlPlaneEndpoint": "a:1"}}}}`, "cannot be modified"},
	{clusters, false, `{"spec": {"topology": {"version": "v1.34.3", "classRef": {"name": "a"}}}}`, "ClusterTopology"},
	{resourceSets, false, `{"spec": {"clusterSelector": {"matchLabels": null}}}`, "must not be empty"},
	{resourceSets, true, `{"spec": {"strategy": "ApplyOnce"}}`, "immutable"},
	{vmTemplates, true, inTemplate(`"vmSize": "Standard_D2s_v3"`), "immutable"},
	{vmTemplates, false, inTemplate(`"image": {}`), "exactly one"},
	{
		vmTemplates, false, inTemplate(`"image": {"computeGallery": {"gallery": "a", "name": "b", "version": "1.0.0", "resourceGroup": "c"}}`),
		"go together",
	},
	{vmTemplates, false, inTemplate(`"sshPublicKey": "YQ=="`), "SSH public key"},
	{vmTemplates, false, inTemplate(`"osDisk": {"diskSizeGB": 4096}`), "between 1 and 2048"},
	{vmTemplates, false, inTemplate(`"osDisk": {"managedDisk": {"storageAccountType": "UltraSSD_LRS"}}`), "UltraSSD_LRS"},
	{vmTemplates, false, inTemplate(`"identity": "None"`), "only with it"},
	{vmTemplates, false, inTemplate(`"userAssignedIdentities": null`), "only with it"},
	{vmTemplates, false, inTemplate(`"networkInterfaces": [{"subnetName": "apps"}]`), "cannot set both"},
	{vmTemplates, false, inTemplate(`"roleAssignmentName": "a"`), "role assignment"},
	{azureClusters, false, `{"metadata": {"name": "a.b"}}`, "up to 44"},
	{azureClusters, false, `{"spec": {"identityRef": null}}`, "identityRef"},
	{
		azureClusters, false, `{"spec": {"networkSpec": {"subnets": [{"name": "a", "role": "node", "cidrBlocks": ["172.16.0.0/24"]}]}}}`,
		"not in vnet",
	},
	{azureClusters, true, `{"spec": {"location": "eastus"}}`, "immutable"},
}

func inTemplate(fields string) string { return `{"spec": {"template": {"spec": {` + fields + `}}}}` }

func TestWebhooksDenyInvalidObjects(t *testing.T) {
	t.Run("simulated", func(t *testing.T) { wantRefusals(t, Options{}) })
	t.Run("real", func(t *testing.T) { wantRefusals(t, Options{Real: true}) })
}

func wantRefusals(t *testing.T, options Options) {
	if testing.Short() {
		t.Skip("needs the lab")
	}
	if err := tools.Require(tools.Common, tools.Newest); err != nil {
		t.Fatal(err)
	}
	ctx := t.Context()
	life, stop := context.WithCancel(ctx)
	c := &Cloud{
		options: options, dir: t.TempDir(), life: life, site: Site{
			Site: winhost.Site{ControlPlane: &controlplane.ControlPlane{Version: "v1.34.3"}},
		},
	}
	defer c.Close()
	defer stop()
	if err := c.startManagement(ctx); err != nil {
		t.Fatal(err)
	}
	text, err := c.render("cluster.yaml")
	if err := errors.Join(err, c.apply(ctx, c.Management, "cluster.yaml")); err != nil {
		t.Fatal(err)
	}
	good := map[string]string{}
	for document := range strings.SplitSeq(text, "\n---\n") {
		var typed struct{ Kind string }
		if err := yaml.Unmarshal([]byte(document), &typed); err != nil {
			t.Fatal(err)
		}
		good[typed.Kind] = document
	}
	for _, r := range refusals {
		if options.Real && r.cause == "ClusterTopology" {
			// The real manager always has that feature on.
			continue
		}
		var stored object[struct{}]
		err := yaml.Unmarshal([]byte(good[r.kind.name]), &stored)
		patched, failed := c.Management.Kubectl(ctx, good[r.kind.name], "patch",
			"--local", "-f", "-", "--type=merge", "-o", "json", "-p", r.patch)
		if err := errors.Join(err, failed); err != nil {
			t.Fatal(err)
		}
		if r.update {
			err = c.api.merge(ctx, r.kind, r.patch, stored.Name)
		} else {
			err = c.api.request("POST", r.kind).SetHeader("Content-Type", "application/json").Body([]byte(patched)).Do(ctx).Error()
		}
		denied := err != nil && strings.Contains(err.Error(), "denied the request")
		// The real webhooks validate after the schema does, which refuses some of these first.
		if options.Real && !denied && apierrors.IsInvalid(err) {
			continue
		}
		if !denied || !strings.Contains(err.Error(), r.cause) {
			t.Errorf("%s with %s: want a refusal for %q, got %v", r.kind.name, r.patch, r.cause, err)
		}
	}
}
