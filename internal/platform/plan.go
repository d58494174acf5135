package platform

import (
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/check"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// Target is what `remove` takes out.
type Target struct {
	Hosts, Pools []string
	All          bool
	// Restore also reverses the changes to other people's objects.
	Restore bool
	// Forget gives up on the machines, and does not try to reset them.
	Forget bool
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
