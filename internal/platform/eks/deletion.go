package eks

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
	"dormer.dev/dormer/internal/words"
)

// balancerControllerTag names the cluster on what the AWS Load Balancer Controller makes.
const balancerControllerTag = "elbv2.k8s.aws/cluster"

// Deletion is what is left of a cluster that dormer created.
type Deletion struct {
	*Cluster
	config     *config.Config
	exists     bool
	found      *foundation
	tenants    []tenant
	fargate    []string
	claims     claims
	volumes    steps.Volumes
	kubeconfig kubeconfig
	// balancers names those that are tagged for the cluster in a VPC of the user's, unless balancersUnread says why not.
	balancers       []string
	balancersUnread error
}

// ReadDeletion refuses a cluster that dormer did not create. client is nil where unreached says why.
func (a *Account) ReadDeletion(ctx context.Context, c *config.Config, client *cluster.Client, unreached error) (*Deletion, error) {
	facts, err := a.describeAny(ctx)
	d := &Deletion{config: c, exists: err == nil, kubeconfig: a.kubeconfig(c)}
	switch {
	case isMissingCluster(err):
		facts, err = identify(ctx, a.api, a.Settings.Cluster)
	case err == nil && facts.tags[exportTag] != "":
		err = fmt.Errorf("the cluster %s was made by Terraform, so delete it there", facts.Name)
	case err == nil && facts.tags[foundationTag] != facts.ARN:
		err = fmt.Errorf("dormer did not create the cluster %s in %s, and will not delete it. `dormer remove --all` takes out what dormer added", facts.Name, facts.Region)
	}
	if err != nil {
		return nil, err
	}
	d.found, err = readFoundation(ctx, a.api, facts)
	if err != nil {
		return nil, awsapi.Explain(err)
	}
	for _, vpc := range d.found.vpcs {
		facts.VPC = cmp.Or(facts.VPC, aws.ToString(vpc.VpcId))
	}
	// The file's pools are no guide to what there is, and what they name need not exist any more.
	d.Cluster = newCluster(newReader(a.api, facts, snapshot.CloudOnly(facts.ARN, facts.Version)), config.Empty())
	if facts.VPC == "" {
		return d, nil
	}
	if err := d.readAWS(ctx, config.Empty()); err != nil {
		return nil, err
	}
	if len(d.found.vpcs) == 0 {
		d.balancers, err = describeBalancers(ctx, a.api, facts)
		if awsapi.IsDenied(err) {
			d.balancersUnread = awsapi.Explain(err)
		} else if err != nil {
			return nil, awsapi.Explain(err)
		}
	}
	d.tenants, err = describeTenants(ctx, a.api, facts)
	if err == nil && d.exists && facts.Status != "DELETING" {
		d.claims, d.volumes = readClaims(ctx, client, unreached), steps.ReadVolumes(ctx, client, unreached)
		d.fargate, err = awsapi.All(ctx, a.api.EKS.ListFargateProfiles, &ekssdk.ListFargateProfilesInput{ClusterName: &facts.Name},
			func(page *ekssdk.ListFargateProfilesOutput) []string { return page.FargateProfileNames })
	}
	return d, awsapi.Explain(err)
}

// Snapshot stands for the cluster in reports. Its ID is the ARN.
func (d *Deletion) Snapshot() *snapshot.Snapshot { return d.seen }

// ID is that of the cluster's kube-system. It is empty for a cluster that is gone or going.
func (d *Deletion) ID() (string, error) { return d.claims.id, d.claims.unread }

// Plan deletes from the top down, so that whatever is left after a stop is found again.
func (d *Deletion) Plan() *plan.Plan {
	k, c, p := d.Cluster, d.Cluster.Cluster, plan.New()
	d.refuse(p)
	d.claims.plan(p)
	released := p.Leaves()
	for _, g := range k.Groups {
		if g.Own {
			step := k.deleteGroupStep(p, g, "Its pods are not drained.")
			step.Does = nil
			step.Needs = released
			p.Add(step)
		}
	}
	d.weighVolumes(p)
	if len(c.logs) > 0 {
		p.Note("The log group " + c.logGroupName() + " stays in CloudWatch. Its logs are paid for until they expire or you delete it.")
	}
	for _, pool := range k.poolNames(config.Empty()) {
		k.removeTemplates(p, pool, "")
		k.removeRole(p, pool)
		k.removeFirewall(p, pool)
	}
	k.removeEndpoints(p)
	if d.exists {
		step := &plan.Step{ID: "delete/" + controlPlaneStep, Description: "Delete the EKS cluster " + c.Name + ", with every object in it", Changes: []plan.Change{{Object: "EKS cluster " + c.Name}}}
		then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error {
			if c.Status != "DELETING" {
				if err := discard(ctx, run, "the cluster", k.api.EKS.DeleteCluster, &ekssdk.DeleteClusterInput{Name: &c.Name}); err != nil {
					return err
				}
			}
			return awaitCluster(ctx, run, k.api, c.Name, true)
		})
	}
	if role := d.found.role; role != nil && role.tags[foundationTag] == c.ARN {
		step := &plan.Step{ID: "delete/" + roleStep, Description: "Delete the role of the control plane", Changes: []plan.Change{{Object: "IAM role " + lastPart(role.ARN)}}}
		then(p, plan.Deletes, step, func(ctx context.Context, run *plan.Run) error { return deleteRole(ctx, run, k.api, role) })
	}
	d.planNetwork(p)
	if d.kubeconfig.holds(c) {
		then(p, plan.Deletes, &plan.Step{ID: "delete/" + kubeconfigStep, Description: "Take the cluster out of " + d.kubeconfig.path()},
			func(context.Context, *plan.Run) error { return d.kubeconfig.remove(c) })
	}
	d.askFirst(p)
	if len(p.Steps) == 0 {
		p.Note(fmt.Sprintf("This AWS account has no cluster %s in %s, and nothing that dormer made for one.", c.Name, c.Region))
	}
	return p
}

// refuse blocks the plan for what is not dormer's to delete, and would leave the cluster half gone.
func (d *Deletion) refuse(p *plan.Plan) {
	d.refuseProtected(p)
	var groups, scaling []string
	for _, g := range d.allGroups {
		scaling = append(scaling, g.Scaling)
		if !g.Own {
			groups = append(groups, g.String())
		}
	}
	for _, name := range d.fargate {
		groups = append(groups, "the Fargate profile "+name)
	}
	if len(groups) > 0 {
		p.Block("dormer did not make "+words.List(groups)+".", "Delete each with the tool that made it.")
	}
	for _, pool := range d.poolNames(config.Empty()) {
		d.refuseRemoval(p, pool)
	}
	d.refuseInstances(p, scaling)
	if len(d.found.vpcs) > 0 {
		d.refuseFirewalls(p)
		d.refuseBalancers(p, distinct(d.tenants, tenant.balancer))
	} else {
		d.refuseLeftovers(p)
	}
}

// refuseProtected blocks the plan for a cluster that EKS would keep, after all that runs in it had been deleted.
func (d *Deletion) refuseProtected(p *plan.Plan) {
	c := d.Cluster.Cluster
	// The protection does not hold for a cluster that has failed or is going.
	if c.protected && c.Status != "FAILED" && c.Status != "DELETING" {
		p.Block("The cluster "+c.Name+" has deletion protection.",
			"If it is to go, turn that off: "+c.cli("eks update-cluster-config")+" --name "+words.Shell(c.Name)+" --no-deletion-protection")
	}
}

// refuseLeftovers is for a VPC of the user's, where only tags show what belongs to this cluster.
func (d *Deletion) refuseLeftovers(p *plan.Plan) {
	c := d.Cluster.Cluster
	left := distinct(d.Firewalls, func(wall firewall) string { return when(wall.ID != c.Firewall && c.madeByKubernetes(wall), wall.ID) })
	if len(left) > 0 {
		p.Note(fmt.Sprintf("Kubernetes made %s in %s, which is yours. Delete any that is still there afterwards.", words.List(left), c.VPC))
	}
	if d.balancersUnread != nil {
		p.Note("dormer cannot list the cluster's load balancers, so one that no Service or Ingress made may outlive it. " + d.balancersUnread.Error() + ".")
	}
	// A Classic Load Balancer is not in that list, and shows by its security group.
	byFirewall := distinct(d.tenants, func(t tenant) string {
		return when(slices.ContainsFunc(t.firewalls, func(id string) bool { return slices.Contains(left, id) }), t.balancer())
	})
	balancers := distinct(slices.Concat(d.balancers, byFirewall), same)
	if c.Status != "DELETING" {
		d.refuseBalancers(p, balancers)
	} else if len(balancers) > 0 {
		p.Note(fmt.Sprintf("The load balancer %s outlives the cluster, and is paid for until you delete it.", words.List(balancers)))
	}
}

func (c clusterFacts) madeByKubernetes(wall firewall) bool {
	return wall.tags[c.tag()] == "owned" || wall.tags[balancerControllerTag] == c.Name
}

// refuseInstances blocks the plan for those that would run on, or hold dormer's VPC. scaling names the cluster's Auto Scaling groups.
func (d *Deletion) refuseInstances(p *plan.Plan, scaling []string) {
	isStranger := func(t tenant) bool {
		return (t.ofCluster || len(d.found.vpcs) > 0) && (t.group == "" || !slices.Contains(scaling, t.group))
	}
	if managed := distinct(d.tenants, func(t tenant) string { return when(isStranger(t) && t.managed, t.instance) }); len(managed) > 0 {
		p.Block(fmt.Sprintf("A service of AWS manages %s, in the cluster or in its VPC.", words.List(managed)),
			"Have that service end them. For EKS Auto Mode, delete its NodePools or turn it off.")
	}
	strangers := distinct(d.tenants, func(t tenant) string { return when(isStranger(t) && !t.managed, t.instance) })
	if len(strangers) > 0 {
		p.Block(fmt.Sprintf("dormer did not launch %s, in the cluster or in its VPC.", words.List(strangers)),
			d.Cluster.Cluster.terminateCommand(strangers...))
	}
}

func (d *Deletion) refuseFirewalls(p *plan.Plan) {
	c := d.Cluster.Cluster
	walls := distinct(d.Firewalls, func(wall firewall) string {
		goes := wall.Own || wall.name == "default" || wall.ID == c.Firewall || wall.tags[foundationTag] == c.ARN || c.madeByKubernetes(wall)
		return when(!goes && !c.madeByGuardDuty(wall), wall.ID+" ("+wall.name+")")
	})
	if len(walls) > 0 {
		p.Block(fmt.Sprintf("dormer did not make the security group %s, and %s cannot be deleted with one in it.", words.List(walls), c.VPC), "Delete it, with whatever uses it.")
	}
}

func (d *Deletion) refuseBalancers(p *plan.Plan, names []string) {
	balancers := slices.DeleteFunc(names, d.claims.has)
	fix := "Delete what made each, such as a Gateway, or else delete it in EC2. If that has just been done, wait a minute."
	if d.claims.unread != nil {
		fix = "Run this where the cluster answers, or delete each in EC2. The cluster does not answer here: " + d.claims.unread.Error()
	}
	if len(balancers) > 0 {
		p.Block(fmt.Sprintf("%s holds the load balancer %s, for which dormer sees no Service or Ingress to delete.", d.Cluster.Cluster.VPC, words.List(balancers)), fix)
	}
}
