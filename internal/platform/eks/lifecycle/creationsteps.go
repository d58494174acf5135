package lifecycle

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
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
	cni, proxy := n.networkAddOns(inv.Cluster.Name)
	add(&plan.Step{
		ID: addOnsStep, Description: "Install kube-proxy, and the VPC CNI with IP addresses for Windows pods turned on",
		Changes: []plan.Change{
			{Object: "Add-on " + cni.Name, After: cni.Values},
			{Object: "Add-on " + proxy.Name, After: "its defaults"},
		},
	}, inOrder(cni.Create, proxy.Create), controlPlaneStep)
	add(&plan.Step{
		ID: kubeconfigStep, Description: "Add the cluster to " + n.kubeconfig.path() + ", as the current context",
		Reason: "kubectl authenticates with the AWS CLI.",
	},
		func(ctx context.Context, run resource.Run) error {
			live, err := inventory.DescribeCluster(ctx, run.AWS, inv.Cluster.Name)
			if err != nil {
				return err
			}
			return n.kubeconfig.add(live)
		}, controlPlaneStep)

	linux := &plan.Step{ID: linuxStep, Description: "Launch the Linux nodes"}
	n.preview(p, linux, n.linuxPools(inv))
	add(linux, n.launchLinux, addOnsStep, routesStep)
	add(&plan.Step{ID: dnsStep, Description: "Install CoreDNS", Changes: []plan.Change{{Object: "Add-on " + dnsAddOn, After: "its defaults"}}},
		n.finish, linuxStep, kubeconfigStep)

	step := &plan.Step{
		ID: windowsStep, Description: "Add the Windows pools and their RuntimeClasses, and verify them",
		Impact: plan.Impact{Effect: plan.Adds}, Needs: []string{dnsStep}, Action: windows,
	}
	n.preview(p, step, slices.DeleteFunc(pool.List(inv, n.config), pool.Pool.IsLinux))
	step.Changes = slices.DeleteFunc(step.Changes, func(c plan.Change) bool { return slices.Contains(linux.Changes, c) })
	if n.spec.Private {
		step.Reason += " Only this step needs the API server, which accepts connections only from eks.new.apiFrom. " +
			"If it is unreachable, apply stops here. Run apply again on the bastion host to continue."
	}
	p.Add(step)
	return p
}

// inOrder joins actions into one, which stops at the first error.
func inOrder(actions ...resource.Action) resource.Action {
	return func(ctx context.Context, run resource.Run) error {
		for _, do := range actions {
			if err := do(ctx, run); err != nil {
				return err
			}
		}
		return nil
	}
}

// adder adds a step that depends on those of needs that the plan has.
type adder func(step *plan.Step, do resource.Action, needs ...string)

// networkPart is a resource of the layout.
type networkPart interface {
	Missing() []plan.Change
	Create(context.Context, resource.Run) error
}

func (n *Creation) planLayout(add adder) {
	l := n.layout
	addParts := func(step *plan.Step, parts []networkPart, needs ...string) {
		var actions []resource.Action
		for _, part := range parts {
			if missing := part.Missing(); len(missing) > 0 {
				step.Changes = append(step.Changes, missing...)
				actions = append(actions, part.Create)
			}
		}
		if len(actions) == 0 {
			return
		}
		if step.ID == vpcStep {
			// The later steps need the IDs of the new VPC and subnets.
			actions = append(actions, func(context.Context, resource.Run) error {
				n.predictLayout()
				return nil
			})
		}
		add(step, inOrder(actions...), needs...)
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
	role := n.clusterRole()
	missing := lists.Where(role.Policies, func(policy string) bool { return n.found.Role == nil || !n.found.Role.HasPolicy(policy) })
	if len(missing) > 0 {
		add(&plan.Step{
			ID: roleStep, Description: "Create the role of the control plane",
			Changes: []plan.Change{{Object: "IAM role " + role.Name, After: strings.Join(missing, "\n")}},
		},
			func(ctx context.Context, run resource.Run) error {
				return role.Create(ctx, run, n.found.Role, missing)
			})
	}
	sources := lists.Distinct(n.apiAccess().Rules, func(r resource.IngressRule) string { return r.Source })
	if len(sources) > 0 && n.live == nil {
		add(&plan.Step{
			ID: apiAccessStep, Description: "Let " + words.List(sources) + " reach the private endpoint",
			Changes: []plan.Change{{Object: "Security group " + n.apiAccess().Name, After: "TCP 443 from " + strings.Join(sources, ", ")}},
		}, func(ctx context.Context, run resource.Run) (err error) {
			if n.apiSecurityGroup.ID == "" {
				n.apiSecurityGroup.ID, err = n.apiAccess().Create(ctx, run)
				if err != nil {
					return err
				}
			}
			return n.apiAccess().Authorize(ctx, run, n.apiSecurityGroup.ID)
		}, vpcStep)
	}
	name := n.predicted.Cluster.Name
	step := &plan.Step{ID: controlPlaneStep, Description: "Wait for the control plane", Reason: "An earlier run was interrupted."}
	if n.live == nil {
		step.Description = "Create the EKS cluster " + name + " in " + n.predicted.Cluster.Region
		step.Reason = "It is billed by the hour, and takes about ten minutes to create."
		step.Changes = []plan.Change{{Object: "EKS cluster " + name, After: n.controlPlane().String()}}
		step.Reason += words.If(len(n.spec.Logs) > 0, " Its logs go to CloudWatch, which bills them by volume.")
		if group := n.logGroup(); group != nil {
			step.Changes = append(step.Changes, group.Change())
		}
	}
	add(step, func(ctx context.Context, run resource.Run) error {
		if group := n.logGroup(); group != nil && n.live == nil {
			if err := group.Create(ctx, run); err != nil {
				return err
			}
		}
		if n.live == nil {
			if err := n.controlPlane().Create(ctx, run); err != nil {
				return err
			}
		}
		if err := resource.AwaitCluster(ctx, run, name, false); err != nil {
			return err
		}
		live, err := inventory.DescribeCluster(ctx, run.AWS, name)
		if err == nil && live.Tags[inventory.CreatedForTag] != live.ARN {
			return fmt.Errorf("someone else has created a cluster %s in the meantime, and dormer has not changed it. "+
				"The resources that this run created have the tag %s; delete them, or choose another name", name, inventory.CreatedForTag)
		}
		return err
	}, vpcStep, roleStep, apiAccessStep)
}

// planPools plans pools without the API server, and so without add-ons.
func (n *Creation) planPools(inv *inventory.Inventory, pools []pool.Pool) *plan.Plan {
	p := plan.New()
	planner := pool.NewPlanner(inv, n.aws, nil)
	planner.PlanPools(n.input(), p, pools)
	planner.Roles.PlanBoundaries(p, pools)
	return p
}

// preview gives the step of a later stage the changes that its pools are expected to need, and copies the blockers and notes to p.
func (n *Creation) preview(p *plan.Plan, stage *plan.Step, pools []pool.Pool) {
	predicted := n.planPools(n.predicted, pools)
	addMessages(p, predicted.Blockers, predicted.Notes)
	for _, step := range predicted.Steps {
		stage.Changes = append(stage.Changes, step.Changes...)
	}
	var reasons []string
	for _, np := range pools {
		if !np.IsManual() {
			reasons = append(reasons, fmt.Sprintf("Pool %s gets %s. %s", np.Name, words.Count(np.Sizes.Desired, "node"), np.DescribeCapacity()))
		}
	}
	stage.Reason = strings.Join(reasons, " ")
}

// launchLinux plans the Linux pools from the cluster as it is by then, and runs that plan.
func (n *Creation) launchLinux(ctx context.Context, run resource.Run) error {
	return plan.Stage(func(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
		live, err := inventory.DescribeCluster(ctx, run.AWS, n.predicted.Cluster.Name)
		if err != nil {
			return nil, err
		}
		r := inventory.NewReader(run.AWS, live, n.Snapshot(), n.config.EKS)
		if err := r.ReadAWS(ctx, n.config); err != nil {
			return nil, err
		}
		p := n.planPools(r.Inventory, n.linuxPools(r.Inventory))
		p.AssessImpact(n.Snapshot())
		return p, nil
	}).Do(ctx, run.Run)
}

// finish installs CoreDNS, waits for the add-ons, and tags the cluster as ready so that later runs skip its creation.
func (n *Creation) finish(ctx context.Context, run resource.Run) error {
	c := n.predicted.Cluster
	dns := resource.AddOn{Cluster: c.Name, Name: dnsAddOn}
	cni, proxy := n.networkAddOns(c.Name)
	if err := inOrder(dns.Create, cni.Await, proxy.Await, dns.Await)(ctx, run); err != nil {
		return err
	}
	return resource.TagInEKS(ctx, run, c.ARN, inventory.Tags{inventory.ReadyTag: "true"})
}
