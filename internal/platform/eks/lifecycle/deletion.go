package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	corev1 "k8s.io/api/core/v1"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/impact"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/pool"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// Deletion plans the deletion of whatever is left of a cluster that dormer created.
type Deletion struct {
	inv          *inventory.Inventory
	aws          resource.Binder
	pools        *pool.Planner
	exists       bool
	found        *inventory.CreatedResources
	dependencies []inventory.VPCDependency
	fargate      []string
	objects      loadBalancerObjects
	volumes      steps.Volumes
	kubeconfig   kubeconfig
	// loadBalancers names those that are tagged for the cluster, if it is in the user's VPC. The error says why they could not be listed.
	loadBalancers       []string
	loadBalancersUnread error
}

// ReadDeletion fails for a cluster that dormer did not create. If client is nil, unreachable says why.
func (f Finder) ReadDeletion(ctx context.Context, client *cluster.Client, unreachable error) (*Deletion, error) {
	facts, err := inventory.DescribeAnyCluster(ctx, f.API, f.Settings.Cluster)
	d := &Deletion{aws: resource.NewBinder(f.API), exists: err == nil, kubeconfig: f.kubeconfig()}
	switch {
	case inventory.IsMissingCluster(err):
		facts, err = inventory.Identify(ctx, f.API, f.Settings.Cluster)
	case err == nil && facts.Tags[inventory.ExportTag] != "":
		err = fmt.Errorf("the cluster %s was created by Terraform, so delete it with Terraform", facts.Name)
	case err == nil && facts.Tags[inventory.CreatedForTag] != facts.ARN:
		err = fmt.Errorf("dormer did not create the cluster %s in %s, and will not delete it. `dormer remove --all` removes what dormer added",
			facts.Name, facts.Region)
	}
	if err != nil {
		return nil, err
	}
	d.found, err = inventory.ReadCreatedResources(ctx, f.API, facts)
	if err != nil {
		return nil, awsapi.Explain(err)
	}
	for _, vpc := range d.found.VPCs {
		facts.VPC = cmp.Or(facts.VPC, aws.ToString(vpc.VpcId))
	}
	// The configuration's pools are ignored: they may differ from what exists, and may name resources that were deleted.
	r := inventory.NewReader(f.API, facts, snapshot.CloudOnly(facts.ARN, facts.Version), config.EKS{})
	d.inv = r.Inventory
	d.pools = pool.NewPlanner(d.inv, d.aws, nil)
	if facts.VPC == "" {
		return d, nil
	}
	if err := r.ReadAWS(ctx, config.Empty()); err != nil {
		return nil, err
	}
	if len(d.found.VPCs) == 0 {
		d.loadBalancers, err = inventory.DescribeLoadBalancers(ctx, f.API, facts)
		if awsapi.IsDenied(err) {
			d.loadBalancersUnread = awsapi.Explain(err)
		} else if err != nil {
			return nil, awsapi.Explain(err)
		}
	}
	d.dependencies, err = inventory.DescribeDependencies(ctx, f.API, facts)
	if err == nil && d.exists && facts.Status != "DELETING" {
		d.objects = readLoadBalancerObjects(ctx, client, unreachable)
		d.volumes = steps.ReadVolumes(ctx, client, unreachable)
		d.fargate, err = inventory.ListFargateProfiles(ctx, f.API, facts.Name)
	}
	return d, awsapi.Explain(err)
}

// Snapshot stands for the cluster in reports. Its ID is the ARN.
func (d *Deletion) Snapshot() *snapshot.Snapshot { return d.inv.Snapshot }

// IsGone reports whether the cluster is deleted or being deleted.
func (d *Deletion) IsGone() bool { return d.objects.id == "" && d.objects.unread == nil }

// Plan deletes each resource before those that it depends on, so that the run after an interruption finds what is left.
func (d *Deletion) Plan() *plan.Plan {
	c, p := d.inv.Cluster, plan.New()
	d.refuse(p)
	d.objects.plan(p)
	released := p.Leaves()
	for _, g := range d.inv.Groups {
		if g.Own {
			step := d.pools.Groups.DeleteGroupStep(p, g, "Its pods are not drained.")
			step.Does = nil
			step.Needs = released
			p.Add(step)
		}
	}
	d.assessVolumes(p)
	if len(c.Logs) > 0 {
		p.Note("The log group " + c.LogGroupName() + " stays in CloudWatch. Its logs are billed until they expire or you delete it.")
	}
	for _, name := range d.inv.PoolNames(config.Empty()) {
		d.pools.Groups.RemoveTemplates(p, name, "")
		d.pools.Roles.RemoveRole(p, name)
		d.pools.SecurityGroups.RemoveSecurityGroup(p, name)
	}
	d.pools.Endpoints.RemoveEndpoints(p)
	if d.exists {
		step := &plan.Step{
			ID: "delete/" + controlPlaneStep, Description: "Delete the EKS cluster " + c.Name + ", with every object in it",
			Changes: []plan.Change{{Object: "EKS cluster " + c.Name}},
		}
		d.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
			return resource.DeleteCluster(ctx, run, c)
		})
	}
	if role := d.found.Role; role != nil && role.Tags[inventory.CreatedForTag] == c.ARN {
		step := &plan.Step{
			ID: "delete/" + roleStep, Description: "Delete the role of the control plane",
			Changes: []plan.Change{{Object: "IAM role " + inventory.LastPart(role.ARN)}},
		}
		d.aws.Then(p, plan.Deletes, step, func(ctx context.Context, run resource.Run) error {
			return resource.DeleteRole(ctx, run, role)
		})
	}
	d.planNetwork(p)
	if d.kubeconfig.contains(c) {
		d.aws.Then(p, plan.Deletes, &plan.Step{ID: "delete/" + kubeconfigStep, Description: "Remove the cluster from " + d.kubeconfig.path()},
			func(context.Context, resource.Run) error { return d.kubeconfig.remove(c) })
	}
	d.checkPermissionFirst(p)
	if len(p.Steps) == 0 {
		p.Notef("This AWS account has no cluster %s in %s, and no resource that dormer created for it.", c.Name, c.Region)
	}
	return p
}

// refuse blocks the plan if a resource that dormer must not delete would stop the deletion halfway.
func (d *Deletion) refuse(p *plan.Plan) {
	d.refuseProtected(p)
	var groups, scaling []string
	for _, g := range d.inv.AllGroups {
		scaling = append(scaling, g.AutoScalingGroup)
		if !g.Own {
			groups = append(groups, g.String())
		}
	}
	for _, name := range d.fargate {
		groups = append(groups, "the Fargate profile "+name)
	}
	if len(groups) > 0 {
		p.Block("dormer did not create "+words.List(groups)+".", "Delete each with the tool that created it.")
	}
	for _, name := range d.inv.PoolNames(config.Empty()) {
		d.pools.RefuseRemoval(p, name)
	}
	d.refuseInstances(p, scaling)
	if len(d.found.VPCs) > 0 {
		d.refuseSecurityGroups(p)
		d.refuseLoadBalancers(p, lists.Distinct(d.dependencies, inventory.VPCDependency.LoadBalancer))
	} else {
		d.checkUserVPC(p)
	}
}

// refuseProtected blocks the plan if deletion protection is on. Otherwise the nodes would be deleted and the cluster would stay.
func (d *Deletion) refuseProtected(p *plan.Plan) {
	c := d.inv.Cluster
	// Deletion protection does not apply to a cluster that has failed or is being deleted.
	if c.DeletionProtection && c.Status != "FAILED" && c.Status != "DELETING" {
		p.Block("The cluster "+c.Name+" has deletion protection.",
			"To delete it, turn that off first: "+c.Command("eks update-cluster-config")+" --name "+words.Shell(c.Name)+" --no-deletion-protection")
	}
}

// checkUserVPC checks a VPC of the user's, in which only tags show what belongs to this cluster.
func (d *Deletion) checkUserVPC(p *plan.Plan) {
	c := d.inv.Cluster
	left := lists.Distinct(d.inv.SecurityGroups, func(sg inventory.SecurityGroup) string {
		return words.If(sg.ID != c.SecurityGroup && c.IsCreatedByKubernetes(sg), sg.ID)
	})
	if len(left) > 0 {
		p.Notef("Kubernetes created %s in your VPC %s. Delete any that are still there afterwards.", words.List(left), c.VPC)
	}
	if d.loadBalancersUnread != nil {
		p.Note("dormer cannot list the cluster's load balancers, so one that belongs to no Service or Ingress may outlive it. " +
			d.loadBalancersUnread.Error() + ".")
	}
	// Classic Load Balancers are not in that list, so they are found by their security groups.
	bySecurityGroup := lists.Distinct(d.dependencies, func(t inventory.VPCDependency) string {
		return words.If(slices.ContainsFunc(t.SecurityGroups, func(id string) bool { return slices.Contains(left, id) }), t.LoadBalancer())
	})
	loadBalancers := lists.SortedSet(slices.Concat(d.loadBalancers, bySecurityGroup))
	if c.Status != "DELETING" {
		d.refuseLoadBalancers(p, loadBalancers)
	} else if len(loadBalancers) > 0 {
		p.Notef("The load balancer %s outlives the cluster, and is billed until you delete it.", words.List(loadBalancers))
	}
}

// refuseInstances blocks the plan for instances that would keep running or keep dormer's VPC in use.
// scaling names the cluster's Auto Scaling groups.
func (d *Deletion) refuseInstances(p *plan.Plan, scaling []string) {
	foreignInstances := func(managed bool) []string {
		return lists.Distinct(d.dependencies, func(t inventory.VPCDependency) string {
			isForeign := (t.OfCluster || len(d.found.VPCs) > 0) && (t.Group == "" || !slices.Contains(scaling, t.Group))
			return words.If(isForeign && t.Managed == managed, t.Instance)
		})
	}
	managed := foreignInstances(true)
	if len(managed) > 0 {
		p.Block(fmt.Sprintf("An AWS service manages %s, in the cluster or in its VPC.", words.List(managed)),
			"Terminate them through that service. For EKS Auto Mode, delete its NodePools or turn it off.")
	}
	foreign := foreignInstances(false)
	if len(foreign) > 0 {
		p.Block(fmt.Sprintf("dormer did not launch %s, in the cluster or in its VPC.", words.List(foreign)),
			d.inv.Cluster.TerminateCommand(foreign...))
	}
}

func (d *Deletion) refuseSecurityGroups(p *plan.Plan) {
	c := d.inv.Cluster
	securityGroups := lists.Distinct(d.inv.SecurityGroups, func(sg inventory.SecurityGroup) string {
		isDeleted := sg.Own || sg.Name == "default" || sg.ID == c.SecurityGroup ||
			sg.Tags[inventory.CreatedForTag] == c.ARN || c.IsCreatedByKubernetes(sg)
		return words.If(!isDeleted && !c.IsCreatedByGuardDuty(sg), sg.ID+" ("+sg.Name+")")
	})
	if len(securityGroups) > 0 {
		p.Block(fmt.Sprintf("dormer did not create the security group %s, and %s cannot be deleted while it exists.",
			words.List(securityGroups), c.VPC), "Delete it, with whatever uses it.")
	}
}

func (d *Deletion) refuseLoadBalancers(p *plan.Plan, names []string) {
	loadBalancers := slices.DeleteFunc(names, d.objects.has)
	fix := "Delete the object that created each one, such as a Gateway, or delete it in EC2. If you have just done that, wait a minute."
	if d.objects.unread != nil {
		fix = "Run this where the cluster answers, or delete each in EC2. The cluster does not answer here: " + d.objects.unread.Error()
	}
	if len(loadBalancers) > 0 {
		p.Block(fmt.Sprintf("%s contains the load balancer %s, for which dormer sees no Service or Ingress to delete.",
			d.inv.Cluster.VPC, words.List(loadBalancers)), fix)
	}
}

func (d *Deletion) planNetwork(p *plan.Plan) {
	all := resource.NetworkRemovals(d.inv.Cluster, d.found)
	if len(all) == 0 {
		return
	}
	step := &plan.Step{ID: "delete/" + vpcStep, Description: "Delete the network that dormer created for the cluster"}
	var actions []resource.Action
	for _, item := range all {
		actions = append(actions, item.Do)
		if item.Object != "" {
			step.AddDeletion(item.Object)
		}
	}
	if len(d.found.VPCs) > 0 {
		step.Reason = "The network interfaces and security groups that Kubernetes has left in the VPC are deleted too."
		d.showGuardDutyResources(step)
	}
	d.aws.Then(p, plan.Deletes, step, inOrder(actions...))
}

// showGuardDutyResources lists in step the GuardDuty resources that are deleted with dormer's VPC.
func (d *Deletion) showGuardDutyResources(step *plan.Step) {
	for _, e := range d.inv.Endpoints {
		if e.GuardDuty {
			step.AddDeletion("VPC endpoint " + e.ID + " of GuardDuty")
		}
	}
	for _, sg := range d.inv.SecurityGroups {
		if d.inv.Cluster.IsCreatedByGuardDuty(sg) {
			step.AddDeletion("Security group " + sg.ID + " of GuardDuty")
		}
	}
}

// checkPermissionFirst makes each first step of the plan check the permission to delete GuardDuty's endpoints.
// An older IAM policy lacks it, which would otherwise show only after the cluster was deleted.
func (d *Deletion) checkPermissionFirst(p *plan.Plan) {
	ids := lists.Distinct(d.inv.Endpoints, func(e inventory.Endpoint) string { return words.If(e.GuardDuty, e.ID) })
	if len(ids) == 0 || len(d.found.VPCs) == 0 {
		return
	}
	for _, step := range p.Steps {
		if len(step.Needs) > 0 {
			continue
		}
		action := step.Action
		step.Action = d.aws.Bind(func(ctx context.Context, run resource.Run) error {
			if err := resource.DryRunDeleteEndpoints(ctx, run, ids); err != nil {
				return fmt.Errorf("the deletion was not started, because GuardDuty's endpoint must be deleted with the VPC: %w", err)
			}
			return action.Do(ctx, run.Run)
		})
	}
}

// assessVolumes requires consent for the volumes that are lost with the nodes, and notes those that stay.
func (d *Deletion) assessVolumes(p *plan.Plan) {
	if staying := lists.Distinct(d.volumes.Items, volumeInAWS); len(staying) > 0 {
		p.Note("These volumes store the data of PersistentVolumes. They stay, and are billed until you delete them: " + words.List(staying) + ".")
	}
	// If no node is left, or all are being deleted, there is nothing to consent to.
	running := lists.Find(d.inv.Groups, func(g *inventory.Group) bool { return g.Own && g.Sizes.Desired > 0 && !g.IsDeleting() })
	if running == nil {
		return
	}
	of := impact.Object{Kind: "Cluster", Name: d.inv.Cluster.Name}
	d.volumes.AssessLoss(p.Step(pool.DeleteStep.ID(running.Name)), of, func(volume corev1.PersistentVolume) (string, bool) {
		return "", volumeInAWS(volume) != ""
	})
}

// volumeInAWS returns the ID of the EBS volume, file system or bucket that stores a volume's data, or "".
func volumeInAWS(volume corev1.PersistentVolume) string {
	if csi := volume.Spec.CSI; csi != nil {
		inAWS := strings.HasSuffix(csi.Driver, ".csi.aws.com") || strings.HasSuffix(csi.Driver, ".csi.eks.amazonaws.com")
		return words.If(inAWS, csi.VolumeHandle)
	}
	if volume.Spec.AWSElasticBlockStore != nil {
		return inventory.LastPart(volume.Spec.AWSElasticBlockStore.VolumeID)
	}
	return ""
}
