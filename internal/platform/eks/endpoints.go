package eks

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/terraform"
	"dormer.dev/dormer/internal/wait"
	"dormer.dev/dormer/internal/words"
)

const endpointsStep = "eks/endpoints"

// gap is a service that some subnets have no way to.
type gap struct {
	service string
	subnets []subnet
}

func (k *Cluster) gaps(pools []pool) []gap {
	var gaps []gap
	for _, service := range slices.Concat(nodeServices, ssmServices) {
		var ids []string
		for _, one := range pools {
			if slices.Contains(one.services(), service) {
				ids = append(ids, idsOf(k.cutOff(service, one.subnets))...)
			}
		}
		if len(ids) > 0 {
			gaps = append(gaps, gap{service, k.subnets(ids)})
		}
	}
	return gaps
}

// endpoint is a gateway on the subnets' route tables for S3, and otherwise an interface in each of their zones.
func (g gap) endpoint(c clusterFacts, own tags) vpcEndpoint {
	e := vpcEndpoint{vpc: c.VPC, service: c.serviceName(g.service), tags: own.named("dormer-" + c.Name + "-" + g.service)}
	if g.service == s3 {
		e.kind, e.tables = ec2types.VpcEndpointTypeGateway, distinct(g.subnets, func(s subnet) string { return s.Table })
		return e
	}
	e.kind = ec2types.VpcEndpointTypeInterface
	for _, zone := range distinct(g.subnets, func(s subnet) string { return s.Zone }) {
		e.subnets = append(e.subnets, first(g.subnets, func(s subnet) bool { return s.Zone == zone }).ID)
	}
	return e
}

type vpcEndpoint struct {
	vpc, service               string
	kind                       ec2types.VpcEndpointType
	subnets, firewalls, tables []string
	tags                       tags
}

func (e vpcEndpoint) isInterface() bool { return e.kind == ec2types.VpcEndpointTypeInterface }

func (e vpcEndpoint) create(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	input := &ec2.CreateVpcEndpointInput{
		VpcId: &e.vpc, ServiceName: &e.service, VpcEndpointType: e.kind, SubnetIds: e.subnets, SecurityGroupIds: e.firewalls, RouteTableIds: e.tables,
		ClientToken: new(rand.Text()), TagSpecifications: e.tags.on(ec2types.ResourceTypeVpcEndpoint),
	}
	if e.isInterface() {
		input.PrivateDnsEnabled = new(true)
	}
	return create(ctx, run, api.EC2.CreateVpcEndpoint, input)
}

func (e vpcEndpoint) hcl(f *terraform.File, name string) *terraform.Block {
	b := f.Resource("aws_vpc_endpoint", name).Text("vpc_id", e.vpc).Text("service_name", e.service).Text("vpc_endpoint_type", string(e.kind))
	if e.isInterface() {
		b.Bool("private_dns_enabled", true)
	}
	return b.Texts("subnet_ids", e.subnets).Texts("security_group_ids", e.firewalls).Texts("route_table_ids", e.tables).Map("tags", e.tags)
}

// endpointsFirewall admits all of the VPC, in which an endpoint takes over its service's name.
func (k *Cluster) endpointsFirewall(own tags) securityGroup {
	var rules []rule
	for _, source := range k.vpcRanges {
		rules = append(rules, rule{opening: https.from(source), why: "HTTPS from the VPC"})
	}
	return k.securityGroup(k.Cluster.nameFor("vpc_endpoints"), own, rules)
}

// mayCreateEndpoints reports whether there are gaps for dormer to fill, and blocks the plan for those that it may not.
func (k *Cluster) mayCreateEndpoints(p *plan.Plan, gaps []gap) bool {
	if len(gaps) == 0 || k.settings.Endpoints == config.SharedEndpoints {
		return false
	} else if k.settings.Endpoints == config.CreateEndpoints {
		return true
	}
	var names, cutOff []string
	for _, g := range gaps {
		names, cutOff = append(names, k.Cluster.serviceName(g.service)), append(cutOff, idsOf(g.subnets)...)
	}
	p.Block(fmt.Sprintf("There is no route out of %s, and %s lacks the endpoints for %s.", words.List(distinct(cutOff, same)), k.Cluster.VPC, strings.Join(names, ", ")),
		"Set eks.endpoints to create, or create them yourself with private DNS. If the nodes reach these services in another VPC or by a proxy, set it to shared.")
	return false
}

func (k *Cluster) planEndpoints(b steps.Input, p *plan.Plan, pools []pool) {
	gaps := k.gaps(pools)
	p.Satisfied(endpointsStep)
	// One that is pending fills its gap, and serves no one yet.
	owed := len(gaps) == 0 && k.settings.Endpoints != config.SharedEndpoints &&
		(b.Ledger.IsUnfinished(endpointsStep) || slices.ContainsFunc(k.Endpoints, func(e endpoint) bool { return e.Own && e.pending }))
	if !k.mayCreateEndpoints(p, gaps) && !owed {
		return
	}
	step := &plan.Step{
		ID: endpointsStep, Description: "Create the VPC endpoints that nodes without a route out need", Tracking: plan.WhileRunning,
		Reason: "An interface endpoint is paid by the hour, and takes over its service's name in the whole VPC, so it admits all of the VPC.",
	}
	for _, g := range gaps {
		e := g.endpoint(k.Cluster, tags{})
		step.Changes = append(step.Changes, plan.Change{Object: "VPC endpoint " + e.service, After: fmt.Sprintf("%s for %s", e.kind, strings.Join(slices.Concat(e.subnets, e.tables), ", "))})
	}
	then(p, plan.Adds, step, func(ctx context.Context, run *plan.Run) error { return k.createEndpoints(ctx, run, gaps) })
}

func (k *Cluster) createEndpoints(ctx context.Context, run *plan.Run, gaps []gap) (err error) {
	own := k.Cluster.ownTags("", k.settings.Tags)
	var wall string
	for _, g := range gaps {
		e := g.endpoint(k.Cluster, own)
		if e.isInterface() && wall == "" {
			wall, err = k.ensureFirewall(ctx, run, k.endpointsFirewall(own))
			if err != nil {
				return err
			}
		}
		if e.isInterface() {
			e.firewalls = []string{wall}
		}
		if err := e.create(ctx, run, k.api); err != nil {
			return err
		}
	}
	return k.awaitEndpoints(ctx, run, "pending")
}

// awaitEndpoints waits until none of dormer's endpoints is in one of the states.
func (k *Cluster) awaitEndpoints(ctx context.Context, run *plan.Run, states ...string) error {
	return run.Wait.Until(ctx, func(ctx context.Context) (wait.State, error) {
		all, err := listEndpoints(ctx, k.api, k.Cluster)
		if busy := first(all, func(e ec2types.VpcEndpoint) bool {
			return k.Cluster.markOf(ec2Tags(e.Tags)).Own && isState(e, states...)
		}); busy != nil {
			return wait.For(fmt.Sprintf("the endpoint for %s, which is %s", aws.ToString(busy.ServiceName), busy.State)), nil
		}
		return wait.Done, err
	})
}

func (k *Cluster) removeEndpoints(p *plan.Plan) {
	step := &plan.Step{ID: "delete/endpoints", Description: "Delete the VPC endpoints that dormer created", Reason: "Anything else that has come to use them loses its way to these services."}
	var ids []string
	for _, e := range k.Endpoints {
		if e.Own {
			ids, step.Changes = append(ids, e.ID), append(step.Changes, plan.Change{Object: "VPC endpoint " + e.ID + " for " + e.Service})
		}
	}
	wall := k.ownFirewall("")
	if wall != nil {
		step.Changes = append(step.Changes, plan.Change{Object: "Security group " + wall.ID})
	} else if len(ids) == 0 {
		return
	}
	then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error {
		for _, id := range ids {
			if err := k.deleteEndpoint(ctx, id); err != nil {
				return err
			}
		}
		if err := k.awaitEndpoints(ctx, run, "available", "pending", "deleting"); err != nil || wall == nil {
			return err
		}
		return discard(ctx, run, wall.ID, k.api.EC2.DeleteSecurityGroup, &ec2.DeleteSecurityGroupInput{GroupId: &wall.ID})
	})
}

func (k *Cluster) deleteEndpoint(ctx context.Context, id string) error {
	out, err := k.api.EC2.DeleteVpcEndpoints(ctx, &ec2.DeleteVpcEndpointsInput{VpcEndpointIds: []string{id}})
	if err != nil {
		return err
	}
	for _, item := range out.Unsuccessful {
		if item.Error != nil && !strings.Contains(aws.ToString(item.Error.Code), "NotFound") {
			return fmt.Errorf("AWS refused to delete %s: %s", id, aws.ToString(item.Error.Message))
		}
	}
	return nil
}
