package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// linuxProviderID returns the providerID of the first Linux node that has one, or an empty string.
func (c *Cluster) linuxProviderID() string {
	for _, node := range c.snapshot.NodesOf(corev1.Linux) {
		if node.Spec.ProviderID != "" {
			return node.Spec.ProviderID
		}
	}
	return ""
}

func providerOf(id string) string {
	provider, _, _ := strings.Cut(id, "://")
	return provider
}

// needsProviderID reports whether a cloud controller may be running while kubeadm.cloudProvider is not set.
// The controller can run outside this cluster, so the only evidence is a providerID on a Linux node.
func (c *Cluster) needsProviderID(cfg *config.Config) bool {
	return cfg.Kubeadm.CloudProvider == "" && c.linuxProviderID() != ""
}

// checkCloudProvider refuses to add a node that a cloud controller would never initialize,
// or would delete while the node waits for its pod network.
func (c *Cluster) checkCloudProvider(in steps.Input, p *plan.Plan, hosts []poolHost) {
	example := c.linuxProviderID()
	var joiningWithoutID, atRisk []string
	for _, h := range hosts {
		id := h.Host.ProviderID
		switch {
		case h.node == nil && id == "":
			joiningWithoutID = append(joiningWithoutID, h.Host.Address)
		case h.node == nil:
			c.checkProviderID(p, h, example)
		case id != "" && h.node.Spec.ProviderID == "":
			p.Notef(`Node %s joined without a providerID. `+
				`To set the one in the file, run: kubectl patch node %[1]s -p '{"spec":{"providerID":"%s"}}'`,
				h.node.Name, id)
		case id != "" && h.node.Spec.ProviderID != id:
			p.Notef("Node %s has the providerID %s. The one in the file takes effect only if the host is removed and joins again.",
				h.node.Name, h.node.Spec.ProviderID)
		case h.node.Spec.ProviderID == "":
			atRisk = append(atRisk, h.node.Name)
		}
	}
	anyJoins := slices.ContainsFunc(hosts, func(h poolHost) bool { return h.node == nil })
	const danger = "The Linux nodes have a providerID, such as %s. " +
		"A cloud controller deletes a node that is not Ready and that it does not find in the cloud"
	switch {
	case c.needsProviderID(in.Config) && len(joiningWithoutID) > 0:
		p.Block(fmt.Sprintf(danger+", and %s would join without a providerID.", example, words.List(joiningWithoutID)),
			"Set providerID for each host. Or set kubeadm.cloudProvider to external if the controller finds a machine by its node's name, "+
				"or to none if no cloud controller runs.")
	case c.needsProviderID(in.Config) && len(atRisk) > 0:
		p.Notef(danger+", which can happen to %s at a restart. "+
			"Set providerID for each host, or kubeadm.cloudProvider to none if no controller runs.",
			example, words.List(atRisk))
	case in.Config.Kubeadm.CloudProvider != config.ExternalCloud || !anyJoins:
	case example == "":
		p.Block("kubeadm.cloudProvider is external, and no Linux node has a providerID, so no cloud controller would initialize the new nodes.",
			"Install the cloud controller first, or remove that setting.")
	case providerOf(example) == "azure" && !slices.ContainsFunc(c.snapshot.Workloads(), c.managesWindowsNodes):
		p.Block("kubeadm.cloudProvider is external. On Azure, cloud-node-manager initializes each node, and it does not run on Windows here.",
			"Install the DaemonSet cloud-node-manager-windows. Or remove that setting, and set providerID for each host.")
	case len(joiningWithoutID) > 0:
		p.Notef("The cloud controller must find %s by the node's name, or it deletes the node. "+
			"On AWS, set nodeName to the private DNS name.",
			words.List(joiningWithoutID))
	}
}

func (c *Cluster) managesWindowsNodes(w snapshot.Workload) bool {
	return w.Runs("cloud-node-manager") && placement.IntentOf(c.snapshot, w) == placement.ForWindows
}

func (c *Cluster) checkProviderID(p *plan.Plan, h poolHost, example string) {
	id := h.Host.ProviderID
	if other := lists.Find(c.snapshot.Nodes, func(node *corev1.Node) bool { return node.Spec.ProviderID == id }); other != nil {
		p.Block(fmt.Sprintf("Host %s has the providerID of node %s.", h.Host.Address, other.Name),
			"Set the providerID of the host's own machine.")
	} else if example != "" && providerOf(id) != providerOf(example) {
		p.Block(fmt.Sprintf("Host %s has a providerID of %s, and the Linux nodes have one of %s.",
			h.Host.Address, providerOf(id), providerOf(example)),
			"Use the same format as "+example+".")
	}
}

// waitForCloudController waits until the cloud controller has removed the node's "uninitialized" taint, if it has one.
func waitForCloudController(ctx context.Context, run *plan.Run, name string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		node, err := run.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == check.UninitializedTaint }) {
			return wait.For("the cloud controller to initialize " + name), nil
		}
		return wait.Done, err
	})
}
