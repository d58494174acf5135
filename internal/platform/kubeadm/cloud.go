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
	"dormer.dev/dormer/internal/placement"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

// linuxProviderID is that of any one Linux node, or empty.
func (k *Cluster) linuxProviderID() string {
	for _, node := range k.snapshot.NodesOf(corev1.Linux) {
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

// needsProviderID reports whether a cloud controller may be at work, and the file does not say how nodes are to meet it.
// The controller itself need not run in this cluster, so only its trace on the Linux nodes counts.
func (k *Cluster) needsProviderID(c *config.Config) bool {
	return c.Kubeadm.CloudProvider == "" && k.linuxProviderID() != ""
}

// planCloud refuses to add a node that a cloud controller would delete while it waits for its pod network, or would never initialize.
func (k *Cluster) planCloud(b steps.Input, p *plan.Plan, members []member) {
	example := k.linuxProviderID()
	var joining, unknown, exposed []string
	for _, m := range members {
		id := m.Host.ProviderID
		switch {
		case m.node == nil && id == "":
			joining, unknown = append(joining, m.Host.Address), append(unknown, m.Host.Address)
		case m.node == nil:
			joining = append(joining, m.Host.Address)
			k.judgeProviderID(p, m, example)
		case id != "" && m.node.Spec.ProviderID == "":
			p.Note(fmt.Sprintf(`Node %s joined without a providerID. To give it the file's: kubectl patch node %[1]s -p '{"spec":{"providerID":"%s"}}'`,
				m.node.Name, id))
		case id != "" && m.node.Spec.ProviderID != id:
			p.Note(fmt.Sprintf("Node %s has the providerID %s. The file's takes effect only if the host is removed and joins again.",
				m.node.Name, m.node.Spec.ProviderID))
		case m.node.Spec.ProviderID == "":
			exposed = append(exposed, m.node.Name)
		}
	}
	const danger = "The Linux nodes have a providerID, such as %s. A cloud controller deletes a node that is not Ready and that it does not find in the cloud"
	switch external := b.Config.Kubeadm.CloudProvider == config.ExternalCloud; {
	case k.needsProviderID(b.Config) && len(unknown) > 0:
		p.Block(fmt.Sprintf(danger+", and %s would join without one.", example, words.List(unknown)),
			"Set providerID for each host. Or set kubeadm.cloudProvider: to external if the controller finds a machine by its node's name, "+
				"or to none if no cloud controller runs.")
	case k.needsProviderID(b.Config) && len(exposed) > 0:
		p.Note(fmt.Sprintf(danger+", which can happen to %s at a restart. Set providerID for each host, or kubeadm.cloudProvider to none if no controller runs.",
			example, words.List(exposed)))
	case !external || len(joining) == 0:
	case example == "":
		p.Block("kubeadm.cloudProvider is external, and no Linux node has a providerID, so no cloud controller would initialize the new nodes.",
			"Install the cloud controller first, or take the setting out.")
	case providerOf(example) == "azure" && !slices.ContainsFunc(k.snapshot.Workloads(), k.managesWindowsNodes):
		p.Block("kubeadm.cloudProvider is external. On Azure a cloud-node-manager on each node initializes it, and none runs on Windows.",
			"Install the DaemonSet cloud-node-manager-windows. Or take the setting out, and set providerID for each host.")
	case len(unknown) > 0:
		p.Note(fmt.Sprintf("The cloud controller must find %s by the node's name, or it deletes the node. On AWS, set nodeName to the private DNS name.",
			words.List(unknown)))
	}
}

func (k *Cluster) managesWindowsNodes(w snapshot.Workload) bool {
	return w.Runs("cloud-node-manager") && placement.IntentOf(k.snapshot, w) == placement.ForWindows
}

func (k *Cluster) judgeProviderID(p *plan.Plan, m member, example string) {
	id := m.Host.ProviderID
	if i := slices.IndexFunc(k.snapshot.Nodes, func(node corev1.Node) bool { return node.Spec.ProviderID == id }); i >= 0 {
		p.Block(fmt.Sprintf("Host %s has the providerID of node %s.", m.Host.Address, k.snapshot.Nodes[i].Name), "Set the one of its own machine.")
	} else if example != "" && providerOf(id) != providerOf(example) {
		p.Block(fmt.Sprintf("Host %s has a providerID of %s, and the Linux nodes have one of %s.", m.Host.Address, providerOf(id), providerOf(example)),
			"Use the form of "+example+".")
	}
}

// awaitCloud returns once the node does not wait for a cloud controller.
func awaitCloud(ctx context.Context, run *plan.Run, name string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		node, err := run.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		if err == nil && slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == check.UninitializedTaint }) {
			return wait.For("the cloud controller to initialize " + name), nil
		}
		return wait.Done, err
	})
}
