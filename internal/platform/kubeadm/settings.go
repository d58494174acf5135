package kubeadm

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"dormer.dev/dormer/internal/change"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/wait"
)

// egressLabel holds the digest of the settings that a host has, so that planning needs no login.
const egressLabel = "dormer.dev/egress"

func (m member) settingsStep() string { return settingsPrefix + m.Host.ID() }

func (k *Cluster) egress(c *config.Config, pool config.Pool) config.Egress {
	own := strings.Split(k.serviceCIDR+","+k.podCIDR, ",")
	for _, endpoint := range []string{k.endpoint, k.advertised} {
		name, _, _ := net.SplitHostPort(endpoint)
		own = append(own, name)
	}
	return c.EgressOf(pool, own...)
}

// planSettings gives hosts that have joined the file's mirror, proxy, CAs and images, one at a time.
// It comes first, since all that follows may pull through them.
func (k *Cluster) planSettings(b change.Basis, p *plan.Plan) {
	members := k.members(b)
	for _, pool := range b.Config.Pools {
		egress := k.egress(b.Config, pool)
		for _, node := range b.NodesOf(pool.Name) {
			m, listed := memberOf(members, node)
			if listed {
				p.Satisfied(m.settingsStep())
			}
			switch {
			case node.Labels[egressLabel] == egress.Digest && (!listed || !b.Ledger.IsUnfinished(m.settingsStep())):
			case listed:
				p.Then(settingsStep(m, egress))
			default:
				p.Note(fmt.Sprintf("Node %s joined with another mirror, proxy, CA or prePull than the file has now, "+
					"and keeps them, since its host is not in the file. Run the script from `dormer export join-script --no-token --pool %s` "+
					"there with -Action Configure -NodeName %[1]s, and then: kubectl label node %[1]s --overwrite %[3]s=%[4]s",
					node.Name, pool.Name, egressLabel, egress.Digest))
			}
		}
	}
}

func settingsStep(m member, egress config.Egress) *plan.Step {
	return &plan.Step{
		ID: m.settingsStep(), OnHost: true, Impact: plan.Impact{Effect: plan.Changes}, Tracking: plan.WhileRunning,
		Description: "Give " + m.Host.Address + " the file's mirror, proxy, CAs and images to pull",
		Reason: "The host has other settings now. A new mirror or proxy restarts containerd and the kubelet, " +
			"which containers normally outlive. The node is not drained.",
		Inputs:  []plan.Input{{Name: "script", Value: cluster.Digest(m.Script)}},
		Changes: []plan.Change{{Object: "Settings on " + m.Host.Address, After: describe(egress)}},
		Access:  cluster.Nodes.Named("", m.node.Name).Access("get", "patch"),
		Action: plan.ActionFunc(func(ctx context.Context, run *plan.Run) error {
			if err := m.Configure(ctx, run.Wait); err != nil {
				return err
			}
			return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
				node, err := labelNode(ctx, run, m.node.Name, egress.Digest)
				if err == nil && snapshot.NotReady(node) != "" {
					return wait.For(node.Name + " to be Ready"), nil
				}
				return wait.Done, err
			})
		}),
	}
}

func labelNode(ctx context.Context, run *plan.Run, name, digest string) (*corev1.Node, error) {
	nodes := run.Client.CoreV1().Nodes()
	node, err := nodes.Get(ctx, name, metav1.GetOptions{})
	if err != nil || node.Labels[egressLabel] == digest {
		return node, err
	}
	value := "null"
	if digest != "" {
		value = `"` + digest + `"`
	}
	return nodes.Patch(ctx, name, types.MergePatchType, fmt.Appendf(nil, `{"metadata": {"labels": {%q: %s}}}`, egressLabel, value), metav1.PatchOptions{})
}

func describe(egress config.Egress) string {
	text := fmt.Sprintf("registry mirror: %s\nproxy: %s\n", cmp.Or(egress.Registry, "none"), cmp.Or(egress.Proxy, "none"))
	if egress.Proxy != "" {
		text += "not through the proxy: " + egress.NoProxy + "\n"
	}
	for _, authority := range egress.Authorities {
		text += "trust: " + authority.Thumbprint + "\n"
	}
	for _, pull := range egress.Pulls {
		text += "pull: " + pull.From + "\n"
	}
	return text
}
