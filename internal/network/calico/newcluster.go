package calico

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/network"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// chartVersion is from the last minor release whose chart includes the CRDs.
const chartVersion = "v3.31.7"

// installer is Calico's network.Installer.
type installer struct{}

type newPool struct {
	CIDR          string `json:"cidr"`
	Encapsulation string `json:"encapsulation"`
}

type newNetwork struct {
	BGP     string    `json:"bgp"`
	MTU     int       `json:"mtu,omitempty"`
	IPPools []newPool `json:"ipPools"`
}

type newInstallation struct {
	CNI             map[string]string `json:"cni"`
	CalicoNetwork   newNetwork        `json:"calicoNetwork"`
	TyphaDeployment json.RawMessage   `json:"typhaDeployment"`
}

// startupTolerations let the operator and Typha run on a node that has no network and no cloud provider yet.
// The default tolerates a cordon too, so they would return to a node that Cluster API is draining.
func startupTolerations() (all []corev1.Toleration) {
	for _, key := range []string{
		"node-role.kubernetes.io/control-plane", corev1.TaintNodeNotReady, corev1.TaintNodeNetworkUnavailable,
		check.UninitializedTaint, check.ClusterAPITaint,
	} {
		all = append(all, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
	return all
}

func installationFor(n network.NewCluster) newInstallation {
	typha := cluster.Nest([]string{"spec", "template", "spec", "tolerations"}, cluster.JSON(startupTolerations()))
	return newInstallation{map[string]string{"type": "Calico"}, newNetwork{"Disabled", n.MTU, []newPool{{n.PodCIDR, vxlan}}}, typha}
}

// Validate blocks the plan if the new cluster would have too few Linux nodes or too few addresses for the pools.
func (installer) Validate(p *plan.Plan, podCIDR string, linux int, pools []network.Pool) {
	var only ipPool
	only.Spec.CIDR = podCIDR
	windows := 0
	for _, pool := range pools {
		windows += pool.MaxNodes
		refuseMaxPods(p, pool.Pool, only.windowsPods())
	}
	blockOrNote(p, true)(typhaShortage(linux, windows))
	if needed := linux + windows + 1; only.blockCount() < needed {
		p.Block(fmt.Sprintf("The pod CIDR %s has %s, but needs %d: one for each node, and one for a replacement.",
			podCIDR, words.Count(only.blockCount(), "block"), needed), fmt.Sprintf("Choose a larger CIDR. A block is a /%d.", only.blockBits()))
	}
}

// Chart returns the chart of the Tigera operator.
func (installer) Chart(n network.NewCluster) network.Chart {
	data := endpointData(n.APIEndpoint)
	values := map[string]json.RawMessage{
		"installation":              cluster.JSON(installationFor(n)),
		"tolerations":               cluster.JSON(startupTolerations()),
		"kubernetesServiceEndpoint": cluster.JSON(map[string]string{"host": data[hostKey], "port": data[portKey]}),
	}
	if n.Resolver != "" {
		values["dnsConfig"] = cluster.JSON(map[string][]string{"nameservers": {n.Resolver}})
	}
	return network.Chart{
		Repository: "https://docs.tigera.io/calico/charts", Name: "tigera-operator", Version: chartVersion,
		Namespace: "tigera-operator", Values: cluster.YAML(cluster.JSON(values)),
	}
}

// Await returns once the operator has installed everything that Provider.Plan needs.
// The chart must include the CRDs of crd.projectcalico.org.
func (installer) Await(ctx context.Context, client *cluster.Client, waiter wait.Waiter) error {
	return waiter.Until(ctx, func(ctx context.Context) (wait.State, error) {
		var agent snapshot.Typed[appsv1.DaemonSet]
		now, err := readState(ctx, client, v1Store)
		servers, failed := client.AppsV1().Deployments("").List(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + apiServerName})
		switch err := errors.Join(err, failed, get(ctx, client, linuxAgentRef, &agent)); {
		case err != nil:
			return wait.Done, err
		case now.installation.Is.Status.CalicoVersion == "" || len(now.ipPools) == 0 || agent.Is.Status.NumberReady == 0:
			return wait.For("the Tigera operator to install Calico" + degradedReasons(ctx, client)), nil
		case len(servers.Items) == 0 || servers.Items[0].Status.ReadyReplicas == 0:
			// With its first pod address Calico creates the IPAMConfig, which must not appear between plan and apply.
			return wait.For("Calico's API server" + degradedReasons(ctx, client)), nil
		}
		return wait.Done, nil
	})
}
