package config

import (
	"fmt"
	"strings"
)

func (d Draft) renderEKS(text *strings.Builder) {
	reserve := "reservedMemory: " + AdvisedReserve + " # For Windows itself."
	if d.StockImage || d.EKS.Elsewhere(AWSAuth) {
		reserve = "# " + reserve + " Beside an aws-auth that dormer may not change, it needs group: self-managed."
	}
	fmt.Fprintf(text, `    eks:
      size: %d
      instanceTypes: [%s]
      %s
      # group: managed # Or self-managed, or manual for instances that you launch.
      # subnets: [subnet-0123456789abcdef0] # Otherwise those of the Linux nodes.
eks:
`, d.Size, scalar(d.InstanceType), reserve)
	e := d.EKS
	text.WriteString(setting("cluster", e.Cluster) + setting("region", e.Region) + setting("profile", e.Profile) + setting("connect", e.Connect) + setting("proxy", e.Proxy) + setting("jumpHost", e.JumpHost))
	var things []string
	for _, thing := range e.ManagedElsewhere {
		things = append(things, scalar(thing))
	}
	if e.New != nil {
		renderNewEKS(text, *e.New)
	} else {
		fmt.Fprintf(text, "  # What Terraform or another tool manages, dormer prints instead of changing: %s.\n  managedElsewhere: [%s]\n", strings.Join(ManageableElsewhere, ", "), strings.Join(things, ", "))
	}
	if d.CreateEndpoints {
		text.WriteString(setting("endpoints", CreateEndpoints))
	} else if d.Isolated {
		text.WriteString("  # endpoints: create # The nodes have no route out. Let dormer create the VPC endpoints that they lack.\n")
	}
	text.WriteString("  # prefixDelegation: true # Up to 110 pods on a node, not one for each address.\n")
}

func renderNewEKS(text *strings.Builder, n NewEKS) {
	fmt.Fprintf(text, `  new: # Lets apply create the cluster, with two Linux nodes unless you list linuxPools.
    version: %s # The newest that EKS has for these pools. Or a minor release, in quotes.
    # logs: [audit, authenticator] # For the control plane to send to CloudWatch.
    # logRetentionDays: 90 # Otherwise they never expire.
    # vpcCIDR: %s # For a new VPC.
    # subnets: [subnet-0123456789abcdef0, subnet-0123456789abcdef1] # Or a VPC of yours.
    # private: true # No public endpoint, and no route out of a new VPC.
    # apiFrom: [10.20.0.0/24] # Who may then reach the API server: your bastion.
`, scalar(n.Version), DefaultVPCCIDR)
	if n.Kubeconfig != "" {
		text.WriteString("  " + setting("kubeconfig", n.Kubeconfig))
	}
}
