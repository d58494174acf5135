package capi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
)

const (
	topologyLabel = "topology." + coreGroup + "/deployment-name"
	ownedLabel    = "topology." + coreGroup + "/owned"
)

// reconcileTopology gives each entry a MachineDeployment, and copies of its worker class's templates. It applies no patches.
func (r *round) reconcileTopology(ctx context.Context) error {
	topology := r.cluster.Spec.Topology
	if topology == nil {
		return nil
	}
	class, err := get[classSpec](ctx, r.api, classes, cmp.Or(topology.Class, topology.ClassRef.Name))
	groups, failed := list[deploymentSpec](ctx, r.api, deployments)
	if err != nil || failed != nil {
		return errors.Join(err, failed)
	}
	err = r.deleteUnusedCopies(ctx, groups)
	wanted := map[string]bool{}
	for _, entry := range topology.Workers.MachineDeployments {
		wanted[entry.Name] = true
		for _, worker := range class.Spec.Workers.MachineDeployments {
			if worker.Class == entry.Class {
				bootstrap := cmp.Or(worker.Bootstrap.TemplateRef, worker.Template.Bootstrap.Ref)
				vm := cmp.Or(worker.Infrastructure.TemplateRef, worker.Template.Infrastructure.Ref)
				err = errors.Join(err, r.reconcileEntry(ctx, entry, bootstrap.Name, vm.Name))
			}
		}
	}
	for _, group := range groups {
		if name := group.Labels[topologyLabel]; name != "" && !wanted[name] {
			delete(r.lastWritten, topologyLabel+name)
			err = errors.Join(err, r.api.delete(ctx, deployments, group.Name))
		}
	}
	return err
}

func (r *round) reconcileEntry(ctx context.Context, entry topologyEntry, bootstrap, vm string) error {
	own := labels.Set{clusterNameLabel: r.cluster.Name, topologyLabel: entry.Name, ownedLabel: ""}
	bootstrap, noBootstrap := r.copyTemplate(ctx, bootstraps, bootstrap, own)
	vm, noVM := r.copyTemplate(ctx, vmTemplates, vm, own)
	if noBootstrap != nil || noVM != nil {
		return errors.Join(noBootstrap, noVM)
	}
	meta := metav1.ObjectMeta{
		Name:        r.cluster.Name + "-" + entry.Name + "-x7k2p",
		Annotations: entry.Metadata.Annotations, Labels: labels.Merge(entry.Metadata.Labels, own),
	}
	spec := fmt.Sprintf(`"clusterName": %q, "selector": {}, "template": {"metadata": {"labels": %s}, `, r.cluster.Name, encode(meta.Labels))
	spec += fmt.Sprintf(`"spec": {"clusterName": %q, "version": %q, "bootstrap": {"configRef": %s}, "infrastructureRef": %s}}`,
		r.cluster.Name, r.cluster.Spec.Topology.Version, r.api.reference(bootstraps, bootstrap), r.api.reference(vmTemplates, vm))
	if entry.Replicas != nil {
		spec += `, "replicas": ` + encode(entry.Replicas)
	}
	return r.once(topologyLabel+entry.Name, encode(meta)+spec, func() error { return r.api.put(ctx, deployments, meta, `"spec": {`+spec+`}`) })
}

// copyTemplate returns the name of an entry's copy of a template. If the template has changed, it creates a new copy,
// which causes the machines to be replaced.
func (r *round) copyTemplate(ctx context.Context, k kind, original string, own labels.Set) (name string, err error) {
	source, err := get[json.RawMessage](ctx, r.api, k, original)
	if err != nil {
		return "", err
	}
	copies, err := list[json.RawMessage](ctx, r.api, k)
	if err != nil {
		return "", err
	}
	for _, other := range copies {
		if other.Labels[topologyLabel] == own[topologyLabel] && string(other.Spec) == string(source.Spec) {
			return other.Name, nil
		}
	}
	r.copyCount++
	name = r.cluster.Name + "-" + own[topologyLabel] + "-" + lettersFor(k.name, r.copyCount)[:5]
	return name, r.api.put(ctx, k, metav1.ObjectMeta{Name: name, Labels: own}, `"spec": `+string(source.Spec))
}

// deleteUnusedCopies deletes the copies of templates that no MachineDeployment and no Machine refers to.
func (r *round) deleteUnusedCopies(ctx context.Context, groups []object[deploymentSpec]) (err error) {
	var specs []machineSpec
	for _, group := range groups {
		specs = append(specs, group.Spec.Template.Spec)
	}
	for _, m := range r.machines {
		specs = append(specs, m.spec)
	}
	for _, k := range []kind{bootstraps, vmTemplates} {
		templates, failed := list[struct{}](ctx, r.api, k)
		err = errors.Join(err, failed)
		for _, template := range templates {
			uses := func(from machineSpec) bool {
				return from.InfrastructureRef.Name == template.Name || from.Bootstrap.ConfigRef.Name == template.Name
			}
			if template.Labels[topologyLabel] != "" && !slices.ContainsFunc(specs, uses) {
				err = errors.Join(err, r.api.delete(ctx, k, template.Name))
			}
		}
	}
	return err
}
