package capi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/lab/sim"
)

// With Options.Real, the lab acts as the infrastructure provider and the control plane provider, and follows their contracts.

const (
	providerFinalizer = "lab." + coreGroup + "/provider"
	controlPlaneLabel = coreGroup + "/control-plane"
)

// provide runs one round of both providers and of the Helm add-on provider.
func (r *round) provide(ctx context.Context) (err error) {
	r.azure, err = get[azureClusterSpec](ctx, r.api, azureClusters, r.cluster.Spec.InfrastructureRef.Name)
	if err != nil {
		return err
	}
	err = r.provideNetwork(ctx)
	if err != nil {
		return err
	}
	err = errors.Join(r.provideAzureJSON(ctx), r.provideControlPlane(ctx), r.provideMachines(ctx))
	if r.bootstrapped && r.cluster.DeletionTimestamp == nil {
		err = errors.Join(err, r.reconcileCharts(ctx))
	}
	return err
}

// setFinalizer adds or removes the providers' finalizer. No other controller puts a finalizer on their kinds.
func (r *round) setFinalizer(ctx context.Context, k kind, meta metav1.ObjectMeta, wanted bool) error {
	var finalizers []string
	if wanted {
		finalizers = []string{providerFinalizer}
	}
	if slices.Equal(meta.Finalizers, finalizers) {
		return nil
	}
	return r.api.merge(ctx, k, `{"metadata": {"finalizers": `+encode(finalizers)+`}}`, meta.Name)
}

func (r *round) ownedBy(k kind, owner metav1.ObjectMeta) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: r.api.apiVersion(k), Kind: k.name, Name: owner.Name, UID: owner.UID, Controller: new(true)}}
}

// ownerOf returns the name of the owner of that kind, or "" if Cluster API has not set one yet. A provider waits for the owner.
func ownerOf(meta metav1.ObjectMeta, k kind) string {
	for _, owner := range meta.OwnerReferences {
		if owner.Kind == k.name {
			return owner.Name
		}
	}
	return ""
}

func (r *round) provideNetwork(ctx context.Context) error {
	if ownerOf(r.azure.ObjectMeta, clusters) == "" {
		return errors.New("the AzureCluster has no owner yet")
	}
	if r.azure.DeletionTimestamp != nil {
		// The provider needs the identity to delete the network.
		err := r.logIn(ctx)
		if err != nil {
			return err
		}
		return r.setFinalizer(ctx, azureClusters, r.azure.ObjectMeta, false)
	}
	problem := r.once("infrastructure"+string(r.cluster.UID), "made", func() error {
		err := r.checkNetwork(ctx)
		if err != nil {
			return err
		}
		host, port, _ := net.SplitHostPort(r.site.ControlPlane.Endpoint)
		endpoint := fmt.Sprintf(`{"spec": {"controlPlaneEndpoint": {"host": %q, "port": %s}}}`, host, port)
		return errors.Join(r.setFinalizer(ctx, azureClusters, r.azure.ObjectMeta, true), r.api.merge(ctx, azureClusters, endpoint, r.azure.Name))
	})
	status := fmt.Sprintf(`"ready": %t, "conditions": [%s]`, problem == nil, condition("Ready", problem))
	return errors.Join(problem, r.setStatus(ctx, azureClusters, r.azure.ObjectMeta, status))
}

// provideAzureJSON creates the Secret of each machine template that is in use. The template owns the Secret.
func (r *round) provideAzureJSON(ctx context.Context) error {
	templates, err := list[templated[vmSpec]](ctx, r.api, vmTemplates)
	for _, template := range templates {
		if ownerOf(template.ObjectMeta, clusters) == "" {
			continue
		}
		err = errors.Join(err, r.once("azure.json"+string(template.UID), "made", func() error {
			owner := `{"metadata": {"ownerReferences": ` + encode(r.ownedBy(vmTemplates, template.ObjectMeta)) + `}}`
			return errors.Join(r.writeAzureJSON(ctx, template), r.api.merge(ctx, secrets, owner, template.Name+azureJSONSuffix))
		}))
	}
	return err
}

// provideControlPlane creates one Machine, whatever the number of replicas. The API server is the one in Site.
func (r *round) provideControlPlane(ctx context.Context) (err error) {
	r.plane, err = get[controlPlaneSpec](ctx, r.api, controlPlanes, r.cluster.Spec.ControlPlaneRef.Name)
	if err != nil {
		return err
	}
	name := r.plane.Name + "-first"
	first := slices.IndexFunc(r.machines, func(m *machine) bool { return m.name == name })
	if r.plane.DeletionTimestamp != nil {
		err = r.api.request("DELETE", machines, name).Do(ctx).Error()
		if apierrors.IsNotFound(err) {
			return r.setFinalizer(ctx, controlPlanes, r.plane.ObjectMeta, false)
		}
		return err
	}
	err = r.once("control plane"+string(r.plane.UID), "made", func() error { return r.addControlPlaneMachine(ctx, name) })
	if err != nil || first < 0 || r.machines[first].node == nil {
		return cmp.Or(err, errors.New("waiting for the first machine"))
	}
	if !r.bootstrapped {
		err = r.bootstrapCluster(ctx, r.machines[first].node.Name)
		if err != nil {
			return err
		}
		r.bootstrapped = true
	}
	const counts = `"replicas": %d, "readyReplicas": %[1]d, "availableReplicas": %[1]d, "upToDateReplicas": %[1]d`
	status := fmt.Sprintf(counts+`, "version": %q, "initialization": {"controlPlaneInitialized": true}, "conditions": [%s]`,
		*cmp.Or(r.plane.Spec.Replicas, new(1)), r.site.ControlPlane.Version, condition("Available", nil))
	return r.setStatus(ctx, controlPlanes, r.plane.ObjectMeta, status)
}

func (r *round) addControlPlaneMachine(ctx context.Context, name string) error {
	templateName := r.plane.Spec.MachineTemplate.Spec.InfrastructureRef.Name
	template, err := get[templated[json.RawMessage]](ctx, r.api, vmTemplates, templateName)
	if err != nil {
		return err
	}
	inCluster := map[string]string{clusterNameLabel: r.cluster.Name}
	clusterOwns := r.ownedBy(clusters, r.cluster.ObjectMeta)
	clusterOwns[0].Controller = nil
	own := metav1.ObjectMeta{Name: r.cluster.Name + "-ca", Labels: inCluster, OwnerReferences: r.ownedBy(controlPlanes, r.plane.ObjectMeta)}
	// The bootstrap provider requires a key too, but gives a worker only the certificate's hash.
	authority := fmt.Sprintf(`"data": {"tls.crt": %s, "tls.key": %s}`, encode(r.site.ControlPlane.CACert), encode([]byte("not a key")))
	err = errors.Join(r.setFinalizer(ctx, controlPlanes, r.plane.ObjectMeta, true), r.api.put(ctx, secrets, own, authority),
		r.api.merge(ctx, vmTemplates, `{"metadata": {"ownerReferences": `+encode(clusterOwns)+`}}`, templateName),
		r.api.put(ctx, azureMachines, metav1.ObjectMeta{Name: name, Labels: inCluster}, `"spec": `+string(template.Spec.Template.Spec)))
	if err != nil {
		return err
	}
	own.Name = name
	own.Labels = map[string]string{clusterNameLabel: r.cluster.Name, controlPlaneLabel: ""}
	const spec = `"spec": {"clusterName": %q, "version": %q, "bootstrap": {"dataSecretName": %q}, "infrastructureRef": %s}`
	return r.api.put(ctx, machines, own, fmt.Sprintf(spec, r.cluster.Name, r.plane.Spec.Version, name, r.api.reference(azureMachines, name)))
}

func (r *round) provideMachines(ctx context.Context) error {
	wanted, err := list[vmSpec](ctx, r.api, azureMachines)
	nodes, failed := r.site.ControlPlane.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil || failed != nil {
		return errors.Join(err, failed)
	}
	slices.SortStableFunc(wanted, func(a, b object[vmSpec]) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	for _, azure := range wanted {
		if ownerOf(azure.ObjectMeta, machines) == "" {
			continue
		}
		i := slices.IndexFunc(r.machines, func(m *machine) bool { return m.name == azure.Name })
		if i < 0 {
			i = len(r.machines)
			r.machines = append(r.machines, &machine{name: azure.Name, group: azure.Labels[deploymentNameLabel], stop: func() {}})
		}
		m := r.machines[i]
		if azure.DeletionTimestamp == nil {
			err = errors.Join(err, r.provideMachine(ctx, m, azure, nodes.Items))
			continue
		}
		// Cluster API deletes the node, and Kubernetes then its pods.
		m.stop()
		m.running.Wait()
		r.machines = slices.Delete(r.machines, i, i+1)
		err = errors.Join(err, r.setFinalizer(ctx, azureMachines, azure.ObjectMeta, false))
	}
	return err
}

func (r *round) provideMachine(ctx context.Context, m *machine, azure object[vmSpec], nodes []corev1.Node) error {
	err := r.setFinalizer(ctx, azureMachines, azure.ObjectMeta, true)
	if err != nil {
		return err
	}
	if m.vm == nil {
		var data bootstrapSpec
		data, m.bootstrapErr = r.readUserData(ctx, m, ownerOf(azure.ObjectMeta, machines))
		if m.bootstrapErr == nil {
			r.makeVM(m, azure.Spec, data)
		}
	}
	if m.vm != nil {
		err = r.once("providerID"+m.name, "set", func() error {
			return r.api.merge(ctx, azureMachines, `{"spec": {"providerID": `+encode(sim.AzureProviderID(m.vm.Name))+`}}`, m.name)
		})
		m.findNode(nodes)
	}
	if m.node != nil && m.node.Spec.ProviderID == "" && m.vm.Host == nil {
		err = errors.Join(err, r.initializeLinux(ctx, m.node))
	}
	m.ready = m.node != nil && m.node.Annotations[coreGroup+"/machine"] != "" && isReady(m.node)
	status := fmt.Sprintf(`"ready": %t, "conditions": [%s]`, m.vm != nil, condition("Ready", m.problem()))
	return errors.Join(err, m.problem(), r.setStatus(ctx, azureMachines, azure.ObjectMeta, status))
}
