package pool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

const endpointsStep = "eks/endpoints"

// missingEndpoint is a service that some subnets cannot reach.
type missingEndpoint struct {
	service string
	subnets []inventory.Subnet
}

func missingEndpoints(inv *inventory.Inventory, pools []Pool) []missingEndpoint {
	var missing []missingEndpoint
	for _, service := range slices.Concat(inventory.NodeServices, inventory.SSMServices) {
		var ids []string
		for _, np := range pools {
			if slices.Contains(np.services(), service) {
				ids = append(ids, inventory.SubnetIDs(inv.SubnetsWithoutAccess(service, np.subnets))...)
			}
		}
		if len(ids) > 0 {
			missing = append(missing, missingEndpoint{service, inv.SubnetsByID(ids)})
		}
	}
	return missing
}

// endpoint returns a gateway endpoint on the subnets' route tables for S3, and otherwise an interface endpoint in each of their zones.
func (g missingEndpoint) endpoint(c inventory.Cluster, own inventory.Tags) resource.VPCEndpoint {
	e := resource.VPCEndpoint{VPC: c.VPC, Service: c.ServiceName(g.service), Tags: own.Named("dormer-" + c.Name + "-" + g.service)}
	if g.service == inventory.S3 {
		e.Kind = ec2types.VpcEndpointTypeGateway
		e.RouteTables = lists.Distinct(g.subnets, func(s inventory.Subnet) string { return s.RouteTable })
		return e
	}
	e.Kind = ec2types.VpcEndpointTypeInterface
	for _, zone := range inventory.ZonesOf(g.subnets) {
		e.Subnets = append(e.Subnets, lists.First(g.subnets, func(s inventory.Subnet) bool { return s.Zone == zone }).ID)
	}
	return e
}

// endpointsSecurityGroup allows HTTPS from the whole VPC, because private DNS sends all of its traffic for a service to the endpoint.
func endpointsSecurityGroup(inv *inventory.Inventory, own inventory.Tags) resource.SecurityGroup {
	rules := lists.Map(inv.VPCCIDRs, func(source string) resource.IngressRule {
		return resource.IngressRule{IngressRule: inventory.HTTPS.From(source), Description: "HTTPS from the VPC"}
	})
	return NewSecurityGroup(inv, inv.Cluster.NameFor("vpc_endpoints"), own, rules)
}

// mayCreateEndpoints reports whether dormer must create endpoints. It blocks the plan if some are missing and dormer may not create them.
func mayCreateEndpoints(inv *inventory.Inventory, p *plan.Plan, missing []missingEndpoint) bool {
	if len(missing) == 0 || inv.Settings.Endpoints == config.SharedEndpoints {
		return false
	}
	if inv.Settings.Endpoints == config.CreateEndpoints {
		return true
	}
	var names, isolated []string
	for _, g := range missing {
		names = append(names, inv.Cluster.ServiceName(g.service))
		isolated = append(isolated, inventory.SubnetIDs(g.subnets)...)
	}
	p.Block(fmt.Sprintf("There is no route to the internet from %s, and %s lacks the VPC endpoints for %s.",
		words.List(lists.SortedSet(isolated)), inv.Cluster.VPC, strings.Join(names, ", ")),
		"Set eks.endpoints to create, or create them yourself with private DNS. "+
			"If the nodes reach these services through another VPC or a proxy, set it to shared.")
	return false
}

func (pl EndpointPlanner) planEndpoints(in steps.Input, p *plan.Plan, pools []Pool) {
	missing := missingEndpoints(pl.inv, pools)
	p.Satisfied(endpointsStep)
	// A pending endpoint is not missing, but nodes cannot use it yet.
	pending := slices.ContainsFunc(pl.inv.Endpoints, func(e inventory.Endpoint) bool { return e.Own && e.Pending })
	unfinished := len(missing) == 0 && pl.inv.Settings.Endpoints != config.SharedEndpoints &&
		(in.Ledger.IsUnfinished(endpointsStep) || pending)
	if !mayCreateEndpoints(pl.inv, p, missing) && !unfinished {
		return
	}
	step := &plan.Step{
		ID: endpointsStep, Description: "Create the VPC endpoints that nodes without internet access need", Tracking: plan.WhileRunning,
		Reason: "An interface endpoint is billed by the hour. " +
			"Its private DNS name applies to the whole VPC, so it allows HTTPS from the whole VPC.",
	}
	for _, g := range missing {
		e := g.endpoint(pl.inv.Cluster, inventory.Tags{})
		step.Changes = append(step.Changes, plan.Change{
			Object: "VPC endpoint " + e.Service,
			After:  fmt.Sprintf("%s for %s", e.Kind, strings.Join(slices.Concat(e.Subnets, e.RouteTables), ", ")),
		})
	}
	pl.aws.Then(p, plan.Adds, step, func(ctx context.Context, run resource.Run) error {
		return pl.createEndpoints(ctx, run, missing)
	})
}

func (pl EndpointPlanner) createEndpoints(ctx context.Context, run resource.Run, missing []missingEndpoint) (err error) {
	own := pl.inv.Cluster.OwnTags("", pl.inv.Settings.Tags)
	var sg string
	for _, g := range missing {
		e := g.endpoint(pl.inv.Cluster, own)
		if e.IsInterface() && sg == "" {
			sg, err = ensureSecurityGroup(ctx, run, pl.inv, endpointsSecurityGroup(pl.inv, own))
			if err != nil {
				return err
			}
		}
		if e.IsInterface() {
			e.SecurityGroups = []string{sg}
		}
		if err := e.Create(ctx, run); err != nil {
			return err
		}
	}
	return resource.AwaitEndpoints(ctx, run, pl.inv.Cluster, "pending")
}

// RemoveEndpoints deletes the VPC endpoints that dormer created, and their security group.
func (pl EndpointPlanner) RemoveEndpoints(p *plan.Plan) {
	step := &plan.Step{
		ID: "delete/endpoints", Description: "Delete the VPC endpoints that dormer created",
		Reason: "Anything else that uses them loses access to these services.",
	}
	var ids []string
	for _, e := range pl.inv.Endpoints {
		if e.Own {
			ids = append(ids, e.ID)
			step.AddDeletion("VPC endpoint " + e.ID + " for " + e.Service)
		}
	}
	sg := pl.inv.OwnSecurityGroup("")
	if sg != nil {
		step.AddDeletion("Security group " + sg.ID)
	} else if len(ids) == 0 {
		return
	}
	pl.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
		for _, id := range ids {
			if err := resource.DeleteEndpoint(ctx, run, id); err != nil {
				return err
			}
		}
		if err := resource.AwaitEndpoints(ctx, run, pl.inv.Cluster, "available", "pending", "deleting"); err != nil || sg == nil {
			return err
		}
		return resource.DeleteSecurityGroup(ctx, run, sg.ID)
	})
}
