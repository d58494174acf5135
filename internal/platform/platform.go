// Package platform says what dormer needs of each kind of cluster, and holds
// what is the same for all of them.
package platform

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/words"
)

// Platform is one cluster as its platform's Reader saw it.
type Platform interface {
	// Describe lists what was found, a short phrase each.
	Describe() []string
	// Pools lists the Windows pools that the platform holds anything of. It may leave out those that have nodes.
	Pools(c *config.Config) []string
	// Plan adds the steps that lead to the configuration. It does no I/O.
	Plan(b steps.Input, p *plan.Plan)
	// PoolChanges says what the plan means for the nodes of each Windows pool. It does no I/O.
	PoolChanges(b steps.Input, p *plan.Plan) []guard.PoolChange
	// Inspect asks the machines that the plan's steps need, and blocks the plan for what they answer.
	Inspect(ctx context.Context, b steps.Input, p *plan.Plan, parallel int)
	// Remove adds the steps that take the target out. It does no I/O.
	Remove(b steps.Input, p *plan.Plan, target Target) error
}

// Reader reads a platform's own facts.
type Reader func(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, c *config.Config) (Platform, error)

// Target is what `remove` takes out.
type Target struct {
	Hosts, Pools []string
	All          bool
	// Cluster names a cluster that dormer created, to be deleted whole.
	Cluster string
	// Restore also reverses the changes to other people's objects.
	Restore bool
	// Forget gives up on the machines, and does not try to reset them.
	Forget bool
}

// Detect names the platform of a cluster whose configuration does not.
func Detect(s *snapshot.Snapshot) string {
	onAzureByClusterAPI := func(node corev1.Node) bool {
		return node.Annotations["cluster.x-k8s.io/cluster-name"] != "" && strings.HasPrefix(node.Spec.ProviderID, "azure:")
	}
	switch {
	case s.IsEKS():
		return "eks"
	case slices.ContainsFunc(s.Nodes, onAzureByClusterAPI):
		return "azure"
	}
	return "kubeadm"
}

// Begin starts a plan with what must hold on every platform.
func Begin(b steps.Input) *plan.Plan {
	s, p := b.Snapshot, plan.New()
	p.Versions["kubernetes"] = s.GitVersion
	if path := check.UpgradePath(s.Version); path != "" {
		p.Block(fmt.Sprintf("The cluster runs Kubernetes %s, and dormer needs %s or later.", s.GitVersion, check.MinVersion), path)
	}
	requireDNSHome(b, p)
	for _, pool := range b.Config.Pools {
		if !pool.Windows.IsListedBy(s.Version.Minor()) {
			p.Note("Kubernetes no longer lists Windows Server 2019 from 1.35 on. Prefer 2022 or 2025.")
		}
	}
	b.Owners.RefuseConflicts(p)
	b.Owners.NoteNewFile(p)
	var strays []string
	for _, node := range b.OwnNodes() {
		if pool := node.Labels[config.PoolLabel]; !slices.Contains(strays, pool) {
			if _, listed := b.Config.Pool(pool); !listed {
				strays = append(strays, pool)
				p.Note(fmt.Sprintf("Pool %s (%s) is not in the file, and is left as it is. `dormer remove --pool %[1]s` takes it out.", pool, words.List(snapshot.Names(b.NodesOf(pool)))))
			}
		}
	}
	return p
}

// requireDNSHome makes sure that cluster DNS, which does not run on Windows, has a Linux node.
func requireDNSHome(b steps.Input, p *plan.Plan) {
	s := b.Snapshot
	dns := s.ClusterDNS()
	if dns == nil {
		p.Block("The cluster has no CoreDNS Deployment, so no pod could resolve a name.", check.InstallDNS(s))
		return
	}
	workload := snapshot.DeploymentWorkload(dns)
	// Fargate makes a node for each pod, which would take no other.
	onFargate := slices.ContainsFunc(s.Pods, func(pod snapshot.Pod) bool {
		return pod.Owner == workload.Ref && strings.HasPrefix(pod.Node, "fargate-")
	})
	if len(check.NodesForDNS(s)) == 0 && !onFargate && len(b.Config.EKS.LinuxPools) == 0 {
		p.Block(fmt.Sprintf("No Linux node would take %s, and it does not run on Windows.", workload.Ref), "Add a Linux node, or let it tolerate the taints of one.")
	}
}

// NoteUnlisted says that a pool which has left the file, and has no nodes, stays.
func NoteUnlisted(b steps.Input, p *plan.Plan, pool string) {
	if b.Owners.BelongsToAnother(pool) {
		return
	}
	p.Note(fmt.Sprintf("Pool %s is not in the file, and is left as it is. `dormer remove --pool %[1]s` takes it out.", pool))
}

// UnknownPool is the error for a Target that names no pool of the file or of the cluster.
func UnknownPool(pool string) error {
	return fmt.Errorf("neither the file nor the cluster has a pool %q; `dormer status` lists the pools", pool)
}
