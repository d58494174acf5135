package cluster

import (
	"fmt"
	"strings"

	"dormer.dev/dormer/internal/words"
)

// WhenItReverts says when the tool reverts a patch of a field that it does not set itself.
func (o Owner) WhenItReverts() string {
	switch o.Tool {
	case Helm, FluxHelm:
		return "its upgrades keep a patch of a field that the chart does not set, but a new installation does not"
	case Flux, ArgoCD:
		return "a patch is lost when it replaces the object or sets the same field"
	case EKSAddOn:
		return "an update of the add-on can undo a patch"
	case ResourceSet:
		return "a set with the strategy Reconcile undoes a patch when its source next changes"
	}
	return "it can undo a patch at any time"
}

// HowToPin says how to pin a workload through the tool that manages it.
func (o Owner) HowToPin() string {
	const values = "`dormer pin --chart CHART --values values.yaml`"
	switch o.Tool {
	case Helm:
		in := words.Shell(o.Name)
		if o.Namespace != "" {
			in += " -n " + words.Shell(o.Namespace)
		}
		return fmt.Sprintf("To make the change permanent, put it in the release's values:\n  helm get values %s -o yaml > values.yaml\n"+
			"  dormer pin --chart CHART --values values.yaml > pin.yaml\n"+
			"  helm upgrade %[1]s CHART --version CURRENT -f values.yaml -f pin.yaml", in)
	case FluxHelm:
		return "To make the change permanent, add what " + values +
			" prints under the HelmRelease's spec.values; in DKP and NKP, to the ConfigMap in the AppDeployment's spec.configOverrides."
	case Flux:
		return "To make the change permanent, run `dormer pin --write` on the folder in the Kustomization's spec.path and commit that, " +
			"or add the change to its spec.patches."
	case ArgoCD:
		return "To make the change permanent, run `dormer pin --write` on the Application's source and commit that; for a chart, add what " +
			values + " prints under spec.source.helm.valuesObject."
	case EKSAddOn:
		return "To make the change permanent, find nodeSelector, affinity or tolerations in the add-on's schema, " +
			"and add it to the values that the add-on has:\n" +
			"  aws eks describe-addon-configuration --addon-name ADDON --addon-version VERSION\n" +
			"  aws eks update-addon --cluster-name CLUSTER --addon-name ADDON --configuration-values file://values.yaml"
	case ResourceSet:
		return "To make the change permanent, pass the manifest in the set's ConfigMap or Secret through `dormer pin -`; " +
			"on the management cluster, `kubectl get clusterresourcesetbindings -A -o yaml` names it. " +
			"With the strategy ApplyOnce, that change reaches only new clusters, so patch this one too."
	case Operator:
		kind, _, _ := strings.Cut(o.Name, " ")
		return fmt.Sprintf("To make the change permanent, set it in %s; `kubectl explain %s --recursive` shows where "+
			"that takes a nodeSelector, an affinity or tolerations.", o.Name, words.Shell(strings.ToLower(kind)+".spec"))
	}
	return "To make the change permanent, run `dormer pin --write` on the manifest that it applies."
}

// HowToRefresh says how to update the exported objects that the tool applies.
func (o Owner) HowToRefresh() string {
	if o.Tool == Helm {
		return "Run `dormer export manifests --out FOLDER` again, put its files in the chart, and upgrade the release."
	}
	return fmt.Sprintf("Run `dormer export manifests --out FOLDER` on the exported folder, commit it, and wait until %s has applied it.", o)
}
