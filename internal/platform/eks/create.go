package eks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/plan"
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

// Plan makes the cluster with calls to AWS alone, each of which may be made again, and ends with the given stage.
func (n *Creation) Plan(windows plan.Stage) *plan.Plan {
	k, p := n.foreseen, plan.New()
	p.Versions["kubernetes"] = n.spec.Version
	p.Satisfied(creationSteps...)
	n.refuse(p)
	objects := plan.New()
	guard.Plan(n.basis(), objects)
	p.Objects, p.Next = objects.Objects, "The cluster is still to be made, by `dormer apply` or from `dormer export terraform`."
	if err := n.kubeconfig.check(); err != nil {
		p.Block(words.Sentence(err.Error()), "Mend it, or name another file in eks.new.kubeconfig.")
	}
	add := func(step *plan.Step, do plan.ActionFunc, needs ...string) {
		step.Impact.Effect, step.Action = plan.Adds, inAWS(do)
		step.Needs = slices.DeleteFunc(needs, func(id string) bool { return p.Step(id) == nil })
		p.Add(step)
	}
	if n.layout != nil {
		n.planLayout(add)
	}
	n.planControlPlane(add)
	add(&plan.Step{
		ID: addOnsStep, Description: "Install the VPC CNI, with addresses for Windows pods on, and kube-proxy",
		Changes: []plan.Change{{Object: "Add-on " + addOnName, After: n.networkAddOns("")[0].values}, {Object: "Add-on " + proxyAddOn, After: "its defaults"}},
	}, func(ctx context.Context, run *plan.Run) error {
		for _, one := range n.networkAddOns(k.Cluster.Name) {
			if err := one.create(ctx, run, k.api); err != nil {
				return err
			}
		}
		return nil
	}, controlPlaneStep)
	add(&plan.Step{ID: kubeconfigStep, Description: "Add the cluster to " + n.kubeconfig.path() + ", as the current context", Reason: "kubectl signs in with the AWS CLI."},
		func(ctx context.Context, _ *plan.Run) error {
			live, err := describeCluster(ctx, k.api, k.Cluster.Name)
			if err != nil {
				return err
			}
			return n.kubeconfig.add(live)
		}, controlPlaneStep)

	pools := k.pools(n.config)
	linux := n.preview(p, slices.DeleteFunc(slices.Clone(pools), func(one pool) bool { return !one.isLinux() }))
	add(&plan.Step{ID: linuxStep, Description: "Launch the Linux nodes", Reason: linux.reason, Changes: linux.changes}, plan.Stage(n.planLinux).Do, addOnsStep, routesStep)
	add(&plan.Step{ID: dnsStep, Description: "Install CoreDNS", Changes: []plan.Change{{Object: "Add-on " + dnsAddOn, After: "its defaults"}}}, n.finish, linuxStep, kubeconfigStep)

	rest := n.preview(p, slices.DeleteFunc(pools, pool.isLinux))
	rest.changes = slices.DeleteFunc(rest.changes, func(c plan.Change) bool { return slices.Contains(linux.changes, c) })
	step := &plan.Step{ID: windowsStep, Description: "Add the Windows pools and their RuntimeClasses, and verify them", Reason: rest.reason, Changes: rest.changes}
	if n.spec.Private {
		step.Reason += " This alone needs the API server, which answers only to eks.new.apiFrom. Without a way there, apply stops before it, and carries on from the bastion."
	}
	step.Impact.Effect, step.Needs, step.Action = plan.Adds, []string{dnsStep}, windows
	p.Add(step)
	return p
}

type adder func(step *plan.Step, do plan.ActionFunc, needs ...string)

// networkPart is a resource of the layout.
type networkPart interface {
	missing() []plan.Change
	create(context.Context, *plan.Run, *awsapi.Client) error
}

func (n *Creation) planLayout(add adder) {
	l := n.layout
	addParts := func(step *plan.Step, parts []networkPart, needs ...string) {
		parts = slices.DeleteFunc(parts, func(part networkPart) bool { return len(part.missing()) == 0 })
		for _, part := range parts {
			step.Changes = append(step.Changes, part.missing()...)
		}
		if len(parts) == 0 {
			return
		}
		add(step, func(ctx context.Context, run *plan.Run) error {
			for _, part := range parts {
				if err := part.create(ctx, run, n.foreseen.api); err != nil {
					return err
				}
			}
			if step.ID == vpcStep {
				n.foreseeLayout()
			}
			return nil
		}, needs...)
	}
	ground := []networkPart{l.vpc}
	for _, s := range l.subnets {
		ground = append(ground, s)
	}
	addParts(&plan.Step{ID: vpcStep, Description: "Create a VPC with subnets in " + words.List(n.spec.Zones)}, ground)
	if l.internet == nil {
		addParts(&plan.Step{ID: routesStep, Description: "Give the subnets a route table with no way out"}, []networkPart{l.private}, vpcStep)
		return
	}
	addParts(&plan.Step{ID: routesStep, Description: "Give the subnets their way to the internet", Reason: "The private subnets share one NAT gateway, which is paid by the hour."},
		[]networkPart{l.internet, l.public, l.nat, l.private}, vpcStep)
}

func (n *Creation) planControlPlane(add adder) {
	api, wanted := n.foreseen.api, n.clusterRole()
	lacking := slices.DeleteFunc(slices.Clone(wanted.policies), func(policy string) bool { return n.found.role != nil && n.found.role.has(policy) })
	if len(lacking) > 0 {
		add(&plan.Step{ID: roleStep, Description: "Create the role of the control plane", Changes: []plan.Change{{Object: "IAM role " + wanted.name, After: strings.Join(lacking, "\n")}}},
			func(ctx context.Context, run *plan.Run) error {
				return wanted.create(ctx, run, api, n.found.role, lacking)
			})
	}
	if closed := distinct(n.apiAccess().rules, func(r rule) string { return r.Source }); len(closed) > 0 && n.live == nil {
		add(&plan.Step{
			ID: apiAccessStep, Description: "Let " + words.List(closed) + " reach the private endpoint",
			Changes: []plan.Change{{Object: "Security group " + n.apiAccess().name, After: "TCP 443 from " + strings.Join(closed, ", ")}},
		}, func(ctx context.Context, run *plan.Run) (err error) {
			if n.apiFirewall.ID == "" {
				n.apiFirewall.ID, err = n.apiAccess().create(ctx, run, api)
				if err != nil {
					return err
				}
			}
			return n.apiAccess().authorize(ctx, run, api, n.apiFirewall.ID)
		}, vpcStep)
	}
	name := n.foreseen.Cluster.Name
	step := &plan.Step{ID: controlPlaneStep, Description: "Wait for the control plane", Reason: "An earlier run was cut off."}
	if n.live == nil {
		step.Description, step.Reason = "Create the EKS cluster "+name+" in "+api.Region, "It is paid by the hour, and takes about ten minutes."
		step.Changes = []plan.Change{{Object: "EKS cluster " + name, After: n.controlPlane().String()}}
		step.Reason += when(len(n.spec.Logs) > 0, " Its logs go to CloudWatch, where they are paid by volume.")
		if group := n.logGroup(); group != nil {
			step.Changes = append(step.Changes, group.change())
		}
	}
	add(step, func(ctx context.Context, run *plan.Run) error {
		if group := n.logGroup(); group != nil && n.live == nil {
			if err := group.create(ctx, run, api); err != nil {
				return err
			}
		}
		if n.live == nil {
			if err := n.controlPlane().create(ctx, run, api); err != nil {
				return err
			}
		}
		if err := awaitCluster(ctx, run, api, name, false); err != nil {
			return err
		}
		live, err := describeCluster(ctx, api, name)
		if err == nil && live.tags[foundationTag] != live.ARN {
			return fmt.Errorf("someone else has created a cluster %s meanwhile, and it is left alone. What this run made has the tag %s", name, foundationTag)
		}
		return err
	}, vpcStep, roleStep, apiAccessStep)
}

// outline is the steps of a stage, as far as they can be foreseen.
type outline struct {
	reason  string
	changes []plan.Change
}

// preview plans pools on the foreseen cluster, and hands p what would stop them.
func (n *Creation) preview(p *plan.Plan, pools []pool) (o outline) {
	foreseen := plan.New()
	n.foreseen.planPools(n.basis(), foreseen, pools)
	n.foreseen.planBoundaries(foreseen, pools)
	for _, blocker := range foreseen.Blockers {
		p.Block(blocker.Problem, blocker.Fix)
	}
	for _, note := range foreseen.Notes {
		p.Note(note)
	}
	for _, step := range foreseen.Steps {
		o.changes = append(o.changes, step.Changes...)
	}
	var reasons []string
	for _, one := range pools {
		if size, _, _ := one.EKS.Sizes(); !one.isManual() {
			reasons = append(reasons, fmt.Sprintf("Pool %s gets %s. %s", one.Name, words.Count(size, "node"), n.foreseen.density(one)))
		}
	}
	o.reason = strings.Join(reasons, " ")
	return o
}

// planLinux plans the Linux pools from what AWS now says, without the API server.
func (n *Creation) planLinux(ctx context.Context, _ *plan.Run) (*plan.Plan, error) {
	live, err := describeCluster(ctx, n.foreseen.api, n.foreseen.Cluster.Name)
	if err != nil {
		return nil, err
	}
	k, p := newCluster(newReader(n.foreseen.api, live, n.Snapshot()), n.config), plan.New()
	if err := k.readAWS(ctx, n.config); err != nil {
		return nil, err
	}
	linux := slices.DeleteFunc(k.pools(n.config), func(one pool) bool { return !one.isLinux() })
	k.planPools(n.basis(), p, linux)
	k.planBoundaries(p, linux)
	p.AssessImpact(n.Snapshot())
	return p, nil
}

// finish waits for the add-ons, and marks the cluster, so that later runs leave its creation alone.
func (n *Creation) finish(ctx context.Context, run *plan.Run) error {
	c, api := n.foreseen.Cluster, n.foreseen.api
	dns := newAddOn{cluster: c.Name, name: dnsAddOn}
	err := dns.create(ctx, run, api)
	for _, one := range append(n.networkAddOns(c.Name), dns) {
		if err == nil {
			err = one.await(ctx, run, api)
		}
	}
	if err != nil {
		return err
	}
	_, err = api.EKS.TagResource(ctx, &ekssdk.TagResourceInput{ResourceArn: &c.ARN, Tags: tags{readyTag: "true"}})
	return err
}
