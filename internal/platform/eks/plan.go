package eks

import (
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/skew"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/windows"
)

// Plan pins, turns Windows on, gives each pool its way into the cluster, and only then launches instances.
func (k *Cluster) Plan(b steps.Input, p *plan.Plan) {
	pools := k.pools(b.Config)
	k.refuseCluster(p)
	if len(p.Blockers) > 0 {
		return
	}
	b = k.withProber(b)
	guard.Plan(b, p)
	k.planClusterRole(p)
	k.planAddresses(b, p)
	k.planLegacy(p)
	k.addons.Plan(b, p, addon.Cluster{APIEndpoint: apiEndpoint(k.Cluster.Endpoint)})
	k.planPools(b, p, pools)
	k.declareArtifacts(b, p)
	k.refuseLostRoles(b, p, nil)
	k.noteLag(b, p, pools)
	k.planLostItems(b, p)
	k.planRelease(p)
	k.planBoundaries(p, pools)
	k.planCreated(p)
	for _, name := range k.poolNames(b.Config) {
		// A file with Linux pools alone leaves no record, so such a pool may be any file's.
		unknown := k.isLinuxPool(b.Config, name) && !b.Owners.IsOnlyOwner()
		if first(pools, func(one pool) bool { return one.Name == name }) == nil && len(b.NodesOf(name)) == 0 && !unknown {
			platform.NoteUnlisted(b, p, name)
		}
	}
}

// planPools gives each pool its way into the cluster, and then its nodes.
func (k *Cluster) planPools(b steps.Input, p *plan.Plan, pools []pool) {
	var own, kept []pool
	for _, one := range pools {
		if k.keeperOf(one.Name) == "" {
			own = append(own, one)
		} else {
			kept = append(kept, one)
		}
	}
	k.planEndpoints(b, p, own)
	own = slices.DeleteFunc(own, func(one pool) bool { return k.refusePool(p, one) })
	for _, one := range own {
		k.planFirewall(p, one)
		k.planRole(p, one)
		k.planAccess(p, one)
	}
	for _, one := range kept {
		k.planKept(p, one)
	}
	k.planGroups(b, p, own, kept)
}

// noteLag names the nodes that stay behind the control plane because no step replaces them.
func (k *Cluster) noteLag(b steps.Input, p *plan.Plan, pools []pool) {
	for _, one := range pools {
		switch nodes := b.NodesOf(one.Name); {
		case one.isManual() || k.keeperOf(one.Name) != "":
			skew.NoteKubelets(b.Snapshot, b.Config, p, nodes, "dormer does not replace the instances of pool "+one.Name+": give them an AMI for Kubernetes "+k.Cluster.Version+".")
		case one.EKS.OwnAMI() && p.Step(groupStep+one.Name) == nil:
			skew.NoteKubelets(b.Snapshot, b.Config, p, nodes, "The kubelet is part of the AMI: name one for Kubernetes "+k.Cluster.Version+" in eks.ami of pool "+one.Name+".")
		}
	}
}

// withProber spares the probes a wait for an image that no Linux node can pull.
func (k *Cluster) withProber(b steps.Input) steps.Input {
	linux := k.linuxSubnets()
	prober := *b.Prober
	prober.WithoutLinux = prober.LinuxImage == windows.ProbeImage && len(linux) > 0 && !slices.ContainsFunc(linux, func(s subnet) bool { return !s.Isolated })
	b.Prober = &prober
	return b
}
