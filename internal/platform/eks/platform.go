// Package eks adds Windows nodes to a cluster on Amazon EKS, and holds the rules for them.
package eks

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/ec2"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"
	ekssdk "github.com/aws/aws-sdk-go-v2/service/eks"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"dormer.dev/dormer/internal/addon"
	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/cluster"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/plan"
	"dormer.dev/dormer/internal/platform"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/steps"
)

// Cluster is what was read of an EKS cluster, for planning.
type Cluster struct {
	*reader
	settings config.EKS
	addons   addon.List

	// These are nil where the cluster has none.
	awsAuth, vpcCNI *cluster.Object
	lacksWebhook    bool
	// missingAddOns lists those that a Linux pool would need, and that the cluster's own nodes do without.
	missingAddOns []string
	// addOnSchema is that of the installed version.
	addOnSchema string
	lacksDNS    []string
	vpcRanges   []string
	rules       []ownRule
	templates   []template

	// These hold what the file names, as far as it exists.
	stock    map[string]*stockImage
	types    map[string]*instanceType
	keyPairs map[string]*struct{}
	// lookups holds the policies, KMS keys and security groups that may be missing or unfit.
	lookups map[string]lookup
	// offered holds the zones of each instance type, and linuxReleases Amazon's newest release by its parameter.
	offered       map[string][]string
	linuxReleases map[string]*string
	// skipped says which of these AWS would not tell.
	skipped []string
	// standing are the subnets of a cluster that Terraform made, which an export knows only by reference.
	standing []subnet
}

type template struct {
	mark
	name string
}

// Read reads the platform's own facts.
func (a *Account) Read(ctx context.Context, client *cluster.Client, s *snapshot.Snapshot, c *config.Config, addons addon.List) (platform.Cluster, error) {
	r, err := a.open(ctx, client, s)
	if err != nil {
		return nil, err
	}
	k := newCluster(r, c)
	k.addons = addons.For(environment)
	k.missingAddOns = missingAddOns(s)
	if err := k.readObjects(ctx, client); err != nil {
		return nil, err
	}
	return k, k.readAWS(ctx, c)
}

func newCluster(r *reader, c *config.Config) *Cluster {
	k := &Cluster{reader: r, settings: c.EKS}
	if created := c.EKS.New; created != nil && created.Private {
		k.settings.Endpoints = cmp.Or(k.settings.Endpoints, config.CreateEndpoints)
	}
	return k
}

func (k *Cluster) readAWS(ctx context.Context, c *config.Config) error {
	k.together(ctx, reading{ofAddOn, k.readAddOnAndSchema}, reading{ofGroups, k.readGroupsAndTemplates},
		reading{ofNetwork, k.readNetwork}, reading{ofCluster, k.readVPC}, reading{ofImages, func(ctx context.Context) error { return k.readChoices(ctx, c) }})
	// After the groups, or the instance of one that has just been deleted would seem to run on without it.
	k.together(ctx, reading{ofInstances, k.readInstances})
	if err := k.failure(); err != nil {
		return err
	}
	k.keepHopLimits(c)
	k.together(ctx, append(k.poolReadings(c), reading{ofEntries, func(ctx context.Context) error { return k.readEntries(ctx, true) }})...)
	return k.failure()
}

// poolReadings are those that follow from what the pools are.
func (k *Cluster) poolReadings(c *config.Config) []reading {
	var images, roles []string
	pools := k.pools(c)
	for _, p := range pools {
		images, roles = append(images, p.image), append(roles, p.roleName())
	}
	for _, pool := range k.poolNames(c) {
		roles = append(roles, k.Cluster.nameFor(pool))
	}
	return []reading{
		{ofImages, func(ctx context.Context) error { return k.readImages(ctx, images...) }},
		{ofRoles, func(ctx context.Context) error { return k.readRoles(ctx, roles...) }},
		{ofCluster, func(ctx context.Context) error { return k.readNames(ctx, pools) }},
	}
}

func (k *Cluster) readObjects(ctx context.Context, client *cluster.Client) (err error) {
	k.vpcCNI, err = client.Get(ctx, snapshot.VPCCNI)
	if err != nil {
		return err
	}
	if k.Cluster.AuthMode != byAPI {
		k.awsAuth, err = client.Get(ctx, snapshot.AWSAuth)
		if err != nil {
			return err
		}
	}
	hook, err := client.Get(ctx, webhook)
	k.lacksWebhook = hook == nil && err == nil
	if apierrors.IsForbidden(err) {
		return nil
	}
	return err
}

func (k *Cluster) readAddOnAndSchema(ctx context.Context) error {
	if err := k.readAddOn(ctx); err != nil || k.AddOn == nil {
		return err
	}
	out, err := k.api.EKS.DescribeAddonConfiguration(ctx, &ekssdk.DescribeAddonConfigurationInput{AddonName: new(addOnName), AddonVersion: &k.AddOn.Version})
	if err == nil {
		k.addOnSchema = aws.ToString(out.ConfigurationSchema)
	}
	return err
}

func (k *Cluster) readGroupsAndTemplates(ctx context.Context) error {
	if err := k.readGroups(ctx); err != nil {
		return err
	}
	input := &ec2.DescribeLaunchTemplatesInput{Filters: []ec2types.Filter{filter("tag:"+clusterTag, k.Cluster.ARN)}}
	all, err := awsapi.All(ctx, k.api.EC2.DescribeLaunchTemplates, input, func(page *ec2.DescribeLaunchTemplatesOutput) []ec2types.LaunchTemplate { return page.LaunchTemplates })
	for _, said := range all {
		if marked := k.Cluster.markOf(ec2Tags(said.Tags)); marked.Own {
			k.templates = append(k.templates, template{marked, aws.ToString(said.LaunchTemplateName)})
		}
	}
	slices.SortFunc(k.templates, func(a, b template) int { return strings.Compare(a.name, b.name) })
	return err
}

func (k *Cluster) readVPC(ctx context.Context) (err error) {
	for _, name := range []ec2types.VpcAttributeName{ec2types.VpcAttributeNameEnableDnsSupport, ec2types.VpcAttributeNameEnableDnsHostnames} {
		out, err := k.api.EC2.DescribeVpcAttribute(ctx, &ec2.DescribeVpcAttributeInput{VpcId: &k.Cluster.VPC, Attribute: name})
		if err != nil {
			return err
		}
		if said := cmp.Or(out.EnableDnsSupport, out.EnableDnsHostnames); said != nil && !aws.ToBool(said.Value) {
			k.lacksDNS = append(k.lacksDNS, string(name))
		}
	}
	if k.settings.Endpoints == config.CreateEndpoints {
		out, err := k.api.EC2.DescribeVpcs(ctx, &ec2.DescribeVpcsInput{VpcIds: []string{k.Cluster.VPC}})
		if err != nil {
			return err
		}
		for _, vpc := range out.Vpcs {
			k.vpcRanges = distinct(vpc.CidrBlockAssociationSet, func(block ec2types.VpcCidrBlockAssociation) string { return aws.ToString(block.CidrBlock) })
		}
	}
	k.rules, err = describeOwnRules(ctx, k.api, k.Cluster)
	return err
}

// Describe lists what was found.
func (k *Cluster) Describe() []string {
	found := []string{"EKS " + k.Cluster.Name + " in " + k.Cluster.Region, "authentication by " + k.Cluster.AuthMode}
	if !k.Cluster.Public {
		found = append(found, "a private endpoint")
	}
	if k.IsIsolated() {
		found = append(found, "subnets with no route out")
	}
	return found
}

// Identity is the cluster's name and region.
func (k *Cluster) Identity() (name, region string) { return k.Cluster.Name, k.Cluster.Region }

// IsIsolated reports whether nodes that name no subnets would have no route out.
func (k *Cluster) IsIsolated() bool {
	return slices.ContainsFunc(k.subnetsFor(config.EKSPool{}), func(s subnet) bool { return s.Isolated })
}

// NeedsStockImage reports whether EKS would map a managed group with a named image as Linux, in an aws-auth that dormer may not correct.
func (k *Cluster) NeedsStockImage() bool {
	return k.Cluster.AuthMode == byConfigMap && k.awsAuthOwner() != ""
}

// Thing is something that another tool may manage.
type Thing struct{ Name, Description string }

// Delegable lists those that dormer would change in this cluster.
func (k *Cluster) Delegable() []Thing {
	things := []Thing{{config.AddOn, "the VPC CNI or its add-on"}, {config.ClusterRole, "the cluster's IAM role"}, {config.SecurityGroups, "the Linux nodes' security groups"}}
	if k.Cluster.AuthMode == byConfigMap {
		things = append(things, Thing{config.AWSAuth, "the ConfigMap aws-auth"})
	}
	return things
}

// Inspect has no machine to ask.
func (k *Cluster) Inspect(context.Context, steps.Input, *plan.Plan, int) {}
