package eks

import (
	"fmt"
	"slices"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/lifecycle"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/windows"
)

// Plan pins Linux workloads, turns on Windows IPAM, prepares each pool's access to the cluster, and only then launches instances.
func (k *Cluster) Plan(in steps.Input, p *plan.Plan) {
	pools := pool.List(k.inv, in.Config)
	k.refuseCluster(p)
	if len(p.Blockers) > 0 {
		return
	}
	in = k.withProber(in)
	guard.Plan(in, p)
	k.ipam.planClusterRole(p)
	k.ipam.planAddresses(in, p)
	k.ipam.planLegacy(p)
	k.addons.Plan(in, p, addon.Cluster{APIEndpoint: apiEndpoint(k.inv.Cluster.Endpoint)})
	k.pools.PlanPools(in, p, pools)
	k.pools.Access.RefuseLostRoles(in, p, nil)
	k.pools.NoteVersionSkew(in, p, pools)
	k.pools.Access.PlanLostMappings(in, p)
	k.pools.Access.PlanDisown(p)
	k.pools.Roles.PlanBoundaries(p, pools)
	lifecycle.PlanExisting(k.inv, k.pools, p)
	for _, name := range k.inv.PoolNames(in.Config) {
		// A configuration with only Linux pools leaves no owner record, so such a pool may belong to any configuration.
		unknown := k.inv.IsLinuxPool(in.Config, name) && !in.Owners.IsOnlyOwner()
		if !isListed(in.Config, name) && len(in.NodesOf(name)) == 0 && !unknown {
			platform.NoteUnlisted(in, p, name)
		}
	}
}

// withProber turns off the Linux probes if no Linux node can pull their image, so that they do not wait for it.
func (k *Cluster) withProber(in steps.Input) steps.Input {
	linux := k.inv.LinuxSubnets()
	prober := *in.Prober
	prober.WithoutLinux = prober.LinuxImage == windows.ProbeImage && len(linux) > 0 &&
		!slices.ContainsFunc(linux, func(s inventory.Subnet) bool { return !s.Isolated })
	in.Prober = &prober
	return in
}

// refuseCluster blocks the plan for a cluster that cannot run Windows.
func (k *Cluster) refuseCluster(p *plan.Plan) {
	c := k.inv.Cluster
	switch {
	case c.IPv6:
		p.Block(c.Name+" is an IPv6 cluster, and EKS does not support Windows nodes in those.",
			"Run Windows workloads in an IPv4 cluster; the IP family cannot be changed.")
	case c.Outpost:
		p.Block(c.Name+" is a local cluster on an Outpost, and EKS does not support Windows nodes in those.",
			"Use a cluster whose control plane runs in the region.")
	case c.Status != "ACTIVE" && c.Status != "UPDATING":
		p.Block(fmt.Sprintf("%s is %s.", c.Name, c.Status), "Wait until it is ACTIVE.")
	case c.DNSAddress() == "" || c.SecurityGroup == "":
		p.Block(fmt.Sprintf("EKS reports no Service CIDR or no cluster security group for %s.", c.Name),
			"Update the cluster to a current platform version.")
	}
	pool.RefuseVPC(k.inv, p)
	if k.inv.LacksWebhook {
		p.Block(fmt.Sprintf("%s does not exist, so Windows pods would not request an IP address.", inventory.Webhook), inventory.RestoreWebhook)
	}
	lacksVPCCNI := inventory.LacksDaemon(k.inv.Snapshot, inventory.AWSNode.Name, inventory.VPCCNIImage)
	if lacksVPCCNI && inventory.HasOrdinaryLinuxNodes(k.inv.Snapshot) {
		p.Block("The Linux nodes do not run the VPC CNI, and Windows pods on EKS can reach only IP addresses of the VPC.",
			"dormer adds Windows nodes to EKS clusters that use the VPC CNI.")
	}
}
