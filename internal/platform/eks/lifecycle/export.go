package lifecycle

import (
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/terraform"
)

// Terraform exports the whole cluster. The plan has its Kubernetes objects and any blockers.
func (n *Creation) Terraform() (*platform.Module, *plan.Plan) {
	inv, p := n.predicted, plan.New()
	c := &inv.Cluster
	if n.found.Role != nil && n.found.Role.Tags[inventory.ExportTag] == c.ARN {
		n.found.Role = nil
	}
	n.refuse(p)
	if len(n.found.VPCs) > 0 || n.found.Role != nil {
		p.Block("dormer has started to create this cluster itself.", "Finish with `dormer apply`, or "+n.startOver())
	}
	p.Versions["kubernetes"] = n.spec.Version
	guard.Plan(n.input(), p)

	x := pool.NewExporter(inv)
	n.tags = n.tags.ForTerraform()
	if n.layout != nil {
		n.layout = resource.NewLayout(c.Name, n.spec, n.tags)
		x.Prerequisites = n.layout.HCL(x.File("vpc"))
		n.predictLayout()
	}
	f := x.File("cluster")
	role, attachments := n.clusterRole().HCL(f, "control_plane")
	c.Role = role.Ref("arn")
	if len(n.spec.APIFrom) > 0 {
		sg, _ := n.apiAccess().HCL(f, "api_access")
		n.apiSecurityGroup.ID = sg.Ref("id")
	}
	if group := n.logGroup(); group != nil {
		attachments = append(attachments, group.HCL(f))
	}
	controlPlane := n.controlPlane().HCL(f).After(attachments...)
	services := controlPlane.Address() + ".kubernetes_network_config[0].service_ipv4_cidr"
	x.ClusterName = controlPlane.Ref("name")
	c.Endpoint = controlPlane.Ref("endpoint")
	c.CA = controlPlane.Ref("certificate_authority[0].data")
	c.SecurityGroup = controlPlane.Ref("vpc_config[0].cluster_security_group_id")
	c.ServiceCIDR = terraform.Refer(services)
	c.DNSPlaceholder = terraform.Refer("cidrhost(" + services + ", 10)")
	n.predictSecurityGroup()
	cni, proxy := n.networkAddOns(x.ClusterName)
	x.Prerequisites = append(x.Prerequisites, cni.HCL(f), proxy.HCL(f))
	linux := x.WritePools(p, pool.List(inv, n.config))
	resource.AddOn{Cluster: x.ClusterName, Name: dnsAddOn}.HCL(f).Comment("It is not healthy until there is a Linux node.").After(linux...)
	return x.Module(true), p
}
