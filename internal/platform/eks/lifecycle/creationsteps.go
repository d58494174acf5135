package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pick"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/steps/guard"
	"dormer.dev/dormer/internal/words"
)

const (
	vpcStep          = "cluster/vpc"
	routesStep       = "cluster/routes"
	roleStep         = "cluster/role"
	apiAccessStep    = "cluster/api-access"
	controlPlaneStep = "cluster/control-plane"
	addOnsStep       = "cluster/addons"
	kubeconfigStep   = "cluster/kubeconfig"
	linuxStep        = "cluster/linux"
	dnsStep          = "cluster/dns"
	windowsStep      = "cluster/windows"
)

var creationSteps = []string{vpcStep, routesStep, roleStep, apiAccessStep, controlPlaneStep, addOnsStep, kubeconfigStep, linuxStep, dnsStep}

// Plan creates the cluster with AWS calls alone, each of which is safe to repeat. Its last step is the given stage.
func (n *Creation) Plan(windows plan.Stage) *plan.Plan {
	inv, p := n.predicted, plan.New()
	p.Versions["kubernetes"] = n.spec.Version
	p.Satisfied(creationSteps...)
	n.refuse(p)
	objects := plan.New()
	guard.Plan(n.input(), objects)
	p.Objects = objects.Objects
	p.Next = "The cluster does not exist yet. Create it with `dormer apply`, or from `dormer export terraform`."
	if err := n.kubeconfig.check(); err != nil {
		p.Block(words.Sentence(err.Error()), "Fix it, or name another file in eks.new.kubeconfig.")
	}
	add := func(step *plan.Step, do resource.Action, needs ...string) {
		step.Impact.Effect = plan.Adds
		step.Action = n.aws.Bind(do)
		step.Needs = slices.DeleteFunc(needs, func(id string) bool { return p.Step(id) == nil })
		p.Add(step)
	}
	if n.layout != nil {
		n.planLayout(add)
	}
	n.planControlPlane(add)
	add(&plan.Step{
		ID: addOnsStep, Description: "Install kube-proxy, and the VPC CNI with IP addresses for Windows pods turned on",
		Changes: []plan.Change{
			{Object: "Add-on " + inventory.VPCCNIAddOn, After: n.networkAddOns("")[0].Values},
			{Object: "Add-on " + inventory.KubeProxyAddOn, After: "its defaults"},
		},
	}, func(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
		for _, item := range n.networkAddOns(inv.Cluster.Name) {
			if err := item.Create(ctx, run, api); err != nil {
				return err
			}
		}
		return nil
	}, controlPlaneStep)
	add(&plan.Step{
		ID: kubeconfigStep, Description: "Add the cluster to " + n.kubeconfig.path() + ", as the current context",
		Reason: "kubectl authenticates with the AWS CLI.",
	},
		func(ctx context.Context, _ *plan.Run, api *awsapi.Client) error {
			live, err := inventory.DescribeCluster(ctx, api, inv.Cluster.Name)
			if err != nil {
				return err
			}
			return n.kubeconfig.add(live)
		}, controlPlaneStep)

	pools := pool.List(inv, n.config)
	linux := n.preview(p, slices.DeleteFunc(slices.Clone(pools), func(np pool.Pool) bool { return !np.IsLinux() }))
	add(&plan.Step{ID: linuxStep, Description: "Launch the Linux nodes", Reason: linux.reason, Changes: linux.changes},
		n.launchLinux, addOnsStep, routesStep)
	add(&plan.Step{ID: dnsStep, Description: "Install CoreDNS", Changes: []plan.Change{{Object: "Add-on " + dnsAddOn, After: "its defaults"}}},
		n.finish, linuxStep, kubeconfigStep)

	rest := n.preview(p, slices.DeleteFunc(pools, pool.Pool.IsLinux))
	rest.changes = slices.DeleteFunc(rest.changes, func(c plan.Change) bool { return slices.Contains(linux.changes, c) })
	step := &plan.Step{
		ID: windowsStep, Description: "Add the Windows pools and their RuntimeClasses, and verify them",
		Reason: rest.reason, Changes: rest.changes,
	}
	if n.spec.Private {
		step.Reason += " Only this step needs the API server, which accepts connections only from eks.new.apiFrom. " +
			"If it is unreachable, apply stops here. Run apply again on the bastion host to continue."
	}
	step.Impact.Effect = plan.Adds
	step.Needs = []string{dnsStep}
	step.Action = windows
	p.Add(step)
	return p
}

type adder func(step *plan.Step, do resource.Action, needs ...string)

// networkPart is a resource of the layout.
type networkPart interface {
	Missing() []plan.Change
	Create(context.Context, *plan.Run, *awsapi.Client) error
}

func (n *Creation) planLayout(add adder) {
	l := n.layout
	addParts := func(step *plan.Step, parts []networkPart, needs ...string) {
		parts = slices.DeleteFunc(parts, func(part networkPart) bool { return len(part.Missing()) == 0 })
		for _, part := range parts {
			step.Changes = append(step.Changes, part.Missing()...)
		}
		if len(parts) == 0 {
			return
		}
		add(step, func(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
			for _, part := range parts {
				if err := part.Create(ctx, run, api); err != nil {
					return err
				}
			}
			if step.ID == vpcStep {
				n.predictLayout()
			}
			return nil
		}, needs...)
	}
	vpcParts := []networkPart{l.VPC}
	for _, s := range l.Subnets {
		vpcParts = append(vpcParts, s)
	}
	addParts(&plan.Step{ID: vpcStep, Description: "Create a VPC with subnets in " + words.List(n.spec.Zones)}, vpcParts)
	if l.Internet == nil {
		addParts(&plan.Step{ID: routesStep, Description: "Give the subnets a route table without internet access"},
			[]networkPart{l.Private}, vpcStep)
		return
	}
	addParts(&plan.Step{
		ID: routesStep, Description: "Give the subnets a route to the internet",
		Reason: "The private subnets share one NAT gateway, which is billed by the hour.",
	},
		[]networkPart{l.Internet, l.Public, l.NAT, l.Private}, vpcStep)
}

func (n *Creation) planControlPlane(add adder) {
	wanted := n.clusterRole()
	missing := slices.DeleteFunc(slices.Clone(wanted.Policies), func(policy string) bool {
		return n.found.Role != nil && n.found.Role.HasPolicy(policy)
	})
	if len(missing) > 0 {
		add(&plan.Step{
			ID: roleStep, Description: "Create the role of the control plane",
			Changes: []plan.Change{{Object: "IAM role " + wanted.Name, After: strings.Join(missing, "\n")}},
		},
			func(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
				return wanted.Create(ctx, run, api, n.found.Role, missing)
			})
	}
	sources := pick.Distinct(n.apiAccess().Rules, func(r resource.IngressRule) string { return r.Source })
	if len(sources) > 0 && n.live == nil {
		add(&plan.Step{
			ID: apiAccessStep, Description: "Let " + words.List(sources) + " reach the private endpoint",
			Changes: []plan.Change{{Object: "Security group " + n.apiAccess().Name, After: "TCP 443 from " + strings.Join(sources, ", ")}},
		}, func(ctx context.Context, run *plan.Run, api *awsapi.Client) (err error) {
			if n.apiSecurityGroup.ID == "" {
				n.apiSecurityGroup.ID, err = n.apiAccess().Create(ctx, run, api)
				if err != nil {
					return err
				}
			}
			return n.apiAccess().Authorize(ctx, run, api, n.apiSecurityGroup.ID)
		}, vpcStep)
	}
	name := n.predicted.Cluster.Name
	step := &plan.Step{ID: controlPlaneStep, Description: "Wait for the control plane", Reason: "An earlier run was interrupted."}
	if n.live == nil {
		step.Description = "Create the EKS cluster " + name + " in " + n.predicted.Cluster.Region
		step.Reason = "It is billed by the hour, and takes about ten minutes to create."
		step.Changes = []plan.Change{{Object: "EKS cluster " + name, After: n.controlPlane().String()}}
		step.Reason += pick.If(len(n.spec.Logs) > 0, " Its logs go to CloudWatch, which bills them by volume.")
		if group := n.logGroup(); group != nil {
			step.Changes = append(step.Changes, group.Change())
		}
	}
	add(step, func(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
		if group := n.logGroup(); group != nil && n.live == nil {
			if err := group.Create(ctx, run, api); err != nil {
				return err
			}
		}
		if n.live == nil {
			if err := n.controlPlane().Create(ctx, run, api); err != nil {
				return err
			}
		}
		if err := resource.AwaitCluster(ctx, run, api, name, false); err != nil {
			return err
		}
		live, err := inventory.DescribeCluster(ctx, api, name)
		if err == nil && live.Tags[inventory.CreatedForTag] != live.ARN {
			return fmt.Errorf("someone else has created a cluster %s in the meantime, and dormer has not changed it. "+
				"The resources that this run created have the tag %s; delete them, or choose another name", name, inventory.CreatedForTag)
		}
		return err
	}, vpcStep, roleStep, apiAccessStep)
}

// stagePreview summarizes the steps that a later stage is expected to have.
type stagePreview struct {
	reason  string
	changes []plan.Change
}

// preview plans pools on the predicted cluster, and copies the blockers and notes to p.
func (n *Creation) preview(p *plan.Plan, pools []pool.Pool) (o stagePreview) {
	predicted := plan.New()
	n.pools.PlanPools(n.input(), predicted, pools)
	n.pools.Roles.PlanBoundaries(predicted, pools)
	for _, blocker := range predicted.Blockers {
		p.Block(blocker.Problem, blocker.Fix)
	}
	for _, note := range predicted.Notes {
		p.Note(note)
	}
	for _, step := range predicted.Steps {
		o.changes = append(o.changes, step.Changes...)
	}
	var reasons []string
	for _, np := range pools {
		if size, _, _ := np.EKS.Sizes(); !np.IsManual() {
			reasons = append(reasons, fmt.Sprintf("Pool %s gets %s. %s", np.Name, words.Count(size, "node"), np.DescribeCapacity()))
		}
	}
	o.reason = strings.Join(reasons, " ")
	return o
}

// launchLinux plans the Linux pools from what AWS says by then, without the API server, and runs that plan.
func (n *Creation) launchLinux(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	return plan.Stage(func(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
		live, err := inventory.DescribeCluster(ctx, api, n.predicted.Cluster.Name)
		if err != nil {
			return nil, err
		}
		r := inventory.NewReader(api, live, n.Snapshot(), n.config.EKS)
		if err := r.ReadAWS(ctx, n.config); err != nil {
			return nil, err
		}
		linux := slices.DeleteFunc(pool.List(r.Inventory, n.config), func(np pool.Pool) bool { return !np.IsLinux() })
		p := plan.New()
		planner := pool.NewPlanner(r.Inventory, n.aws, nil)
		planner.PlanPools(n.input(), p, linux)
		planner.Roles.PlanBoundaries(p, linux)
		p.AssessImpact(n.Snapshot())
		return p, nil
	}).Do(ctx, run)
}

// finish installs CoreDNS, waits for the add-ons, and tags the cluster as ready so that later runs skip its creation.
func (n *Creation) finish(ctx context.Context, run *plan.Run, api *awsapi.Client) error {
	c := n.predicted.Cluster
	dns := resource.AddOn{Cluster: c.Name, Name: dnsAddOn}
	err := dns.Create(ctx, run, api)
	for _, item := range append(n.networkAddOns(c.Name), dns) {
		if err == nil {
			err = item.Await(ctx, run, api)
		}
	}
	if err != nil {
		return err
	}
	return resource.TagInEKS(ctx, api, c.ARN, inventory.Tags{inventory.ReadyTag: "true"})
}
