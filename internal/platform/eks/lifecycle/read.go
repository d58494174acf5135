package lifecycle

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	ec2types "github.com/aws/aws-sdk-go-v2/service/ec2/types"

	"dormer.dev/dormer/internal/awsapi"
	"dormer.dev/dormer/internal/config"
	"dormer.dev/dormer/internal/lists"
	"dormer.dev/dormer/internal/platform/eks/inventory"
	"dormer.dev/dormer/internal/platform/eks/resource"
	"dormer.dev/dormer/internal/snapshot"
	"dormer.dev/dormer/internal/words"
)

// ReadCreation returns nil if the cluster of eks.new is ready for its Windows pools.
func (f Finder) ReadCreation(ctx context.Context) (*Creation, error) {
	live, err := inventory.DescribeAnyCluster(ctx, f.API, f.Settings.Cluster)
	switch {
	case inventory.IsMissingCluster(err):
		return f.readCreation(ctx, nil)
	case err != nil || live.Tags[inventory.ReadyTag] != "" || live.Tags[inventory.ExportTag] != "":
		return nil, err
	case live.Tags[inventory.CreatedForTag] != live.ARN:
		return nil, fmt.Errorf("%s has a cluster %s already, and dormer did not create it. To add Windows nodes to that one, "+
			"remove eks.new, or use `dormer eksctl create nodegroup`; for a new one, choose another name", live.Region, live.Name)
	}
	return f.readCreation(ctx, &live)
}

// ReadExport reads the cluster of eks.new for an export. It fails if the cluster exists and did not come from an export.
func (f Finder) ReadExport(ctx context.Context) (*Creation, error) {
	live, err := inventory.DescribeAnyCluster(ctx, f.API, f.Settings.Cluster)
	switch {
	case err == nil && live.Tags[inventory.ExportTag] != "":
		return f.readCreation(ctx, &live)
	case err == nil:
		return nil, fmt.Errorf("the cluster %s exists, and Terraform would create it again. To export only its pools, remove eks.new", live.Name)
	case !inventory.IsMissingCluster(err):
		return nil, err
	}
	return f.readCreation(ctx, nil)
}

func (f Finder) readCreation(ctx context.Context, live *inventory.Cluster) (*Creation, error) {
	c := f.Config
	facts, err := inventory.Identify(ctx, f.API, f.Settings.Cluster)
	if err != nil {
		return nil, err
	}
	n := &Creation{
		config: c, spec: c.EKS.New.WithDefaults(), live: live, aws: resource.NewBinder(f.API),
		tags: inventory.Tags{}.With(c.EKS.Tags).With(inventory.Tags{inventory.CreatedForTag: facts.ARN}), kubeconfig: f.kubeconfig(),
	}
	if live != nil {
		n.spec.Version = live.Version
	} else if err := n.chooseVersion(ctx, f.API, facts); err != nil {
		return nil, err
	}
	facts.Version = n.spec.Version
	facts.Status = "ACTIVE"
	facts.AuthMode = n.spec.AuthenticationMode
	facts.Private = true
	facts.Public = !n.spec.Private
	facts.Role = facts.RoleARN(facts.ClusterRoleName())
	facts.SecurityGroup = "the cluster's security group"
	facts.Endpoint = unknown
	facts.CA = unknown
	facts.ServiceCIDR = cmp.Or(n.spec.ServiceCIDR, unknown)
	facts.DNSPlaceholder = unknown
	r := inventory.NewReader(f.API, facts, snapshot.CloudOnly(facts.ARN, facts.Version), c.EKS)
	n.predicted = r.Inventory
	if err := n.readExported(ctx, r); err != nil {
		return nil, awsapi.Explain(err)
	}
	readNetwork := n.readLayout
	if len(n.spec.Subnets) > 0 {
		readNetwork = n.readSubnets
	}
	n.found, err = inventory.ReadCreatedResources(ctx, f.API, facts)
	if err != nil {
		return nil, awsapi.Explain(err)
	}
	for _, sg := range n.found.SecurityGroups {
		n.apiSecurityGroup = facts.NewSecurityGroup(sg)
	}
	if err := cmp.Or(readNetwork(ctx, r), r.ReadInstanceOptions(ctx, c)); err != nil {
		return nil, awsapi.Explain(err)
	}
	n.predictSecurityGroup()
	return n, r.ReadPoolResources(ctx, c)
}

// readExported reads the subnets and groups of a cluster that Terraform created, so that another export does not change them.
func (n *Creation) readExported(ctx context.Context, r *inventory.Reader) error {
	if n.live == nil || n.live.Tags[inventory.ExportTag] == "" {
		return nil
	}
	found, err := inventory.DescribeSubnets(ctx, r.API, inventory.Filter("subnet-id", n.live.Subnets...))
	if err != nil {
		return err
	}
	for _, s := range found {
		r.ExportedSubnets = append(r.ExportedSubnets,
			inventory.Subnet{ID: aws.ToString(s.SubnetId), Zone: aws.ToString(s.AvailabilityZone), CIDR: aws.ToString(s.CidrBlock)})
	}
	err = r.ReadGroups(ctx)
	r.KeepHopLimits(n.config)
	return err
}

func (n *Creation) readLayout(ctx context.Context, r *inventory.Reader) error {
	usable, err := inventory.UsableZones(ctx, r.API)
	if err != nil {
		return err
	}
	if len(usable) < 2 {
		return fmt.Errorf("%s has fewer than the two Availability Zones that EKS needs; choose another region", r.Cluster.Region)
	}
	if len(n.spec.Zones) == 0 {
		n.spec.Zones, err = n.chooseZones(ctx, r, usable)
		if err != nil {
			return err
		}
	}
	for _, zone := range n.spec.Zones {
		if !slices.Contains(usable, zone) {
			n.block(fmt.Sprintf("EKS cannot use %s in this account.", zone), "Choose eks.new.zones among "+words.List(usable)+".")
		}
	}
	n.layout = resource.NewLayout(r.Cluster.Name, n.spec, n.tags)
	unlisted := n.layout.RecordExisting(n.found)
	if len(unlisted) > 0 {
		n.block("An earlier run created "+words.List(unlisted)+" for a different network than the file now describes.",
			"Undo the change to the file, or "+n.startOver())
	}
	n.predictLayout()
	return nil
}

// readSubnets reads the VPC of the user's own subnets.
func (n *Creation) readSubnets(ctx context.Context, r *inventory.Reader) error {
	found, err := inventory.DescribeSubnets(ctx, r.API, inventory.Filter("subnet-id", n.spec.Subnets...))
	if err != nil {
		return err
	}
	for _, id := range n.spec.Subnets {
		if !slices.ContainsFunc(found, func(s ec2types.Subnet) bool { return aws.ToString(s.SubnetId) == id }) {
			return fmt.Errorf("eks.new.subnets: this AWS account has no subnet %s in %s; correct the ID or the region", id, r.Cluster.Region)
		}
	}
	for _, s := range found {
		if slices.Contains(inventory.ZonesWithoutEKS, aws.ToString(s.AvailabilityZoneId)) {
			n.block(fmt.Sprintf("%s is in %s, where EKS cannot place a control plane.",
				aws.ToString(s.SubnetId), aws.ToString(s.AvailabilityZone)), "Remove it from eks.new.subnets.")
		}
	}
	vpcs := lists.Distinct(found, func(s ec2types.Subnet) string { return aws.ToString(s.VpcId) })
	if len(vpcs) > 1 {
		return fmt.Errorf("eks.new.subnets: the subnets are in %s, and a cluster has one VPC; list subnets of only one", words.List(vpcs))
	}
	r.Cluster.VPC = vpcs[0]
	r.Cluster.Subnets = n.spec.Subnets
	if err := cmp.Or(r.ReadNetwork(ctx), r.ReadVPC(ctx)); err != nil {
		return err
	}
	if zones := inventory.ZonesOf(r.SubnetsByID(n.spec.Subnets)); len(zones) < 2 {
		n.block("All of eks.new.subnets are in "+zones[0]+", and EKS needs two zones.", "Add a subnet in another zone.")
	}
	for _, source := range n.spec.APIFrom {
		if !inventory.IsCIDR(source) && r.SecurityGroup(source) == nil {
			n.block(fmt.Sprintf("%s has no security group %s.", vpcs[0], source),
				"Correct eks.new.apiFrom. For a bastion host in another VPC, give its CIDR.")
		}
	}
	if len(n.found.VPCs) > 0 {
		n.block("An earlier run created the VPC "+aws.ToString(n.found.VPCs[0].VpcId)+", and the file now names other subnets.",
			"Undo the change to the file, or "+n.startOver())
	}
	return nil
}

// chooseZones picks the zones of a new VPC: the first ones in which every pool can launch, and at least one for each pool.
// It keeps the zones of existing subnets.
func (n *Creation) chooseZones(ctx context.Context, r *inventory.Reader, usable []string) ([]string, error) {
	const minZones, maxZones = 2, 4
	specs := inventory.PoolSpecs(n.config)
	chosen := lists.Distinct(n.found.Subnets, func(s ec2types.Subnet) string { return aws.ToString(s.AvailabilityZone) })
	if len(r.ExportedSubnets) > 0 {
		return inventory.ZonesOf(r.ExportedSubnets), nil
	}
	if n.live != nil && len(chosen) >= minZones {
		return chosen, nil
	}
	if err := r.ReadOfferings(ctx, n.config); err != nil {
		return nil, err
	}
	suitableFor := func(these ...config.EKSPool) func(string) bool {
		return func(zone string) bool {
			return !slices.ContainsFunc(these, func(spec config.EKSPool) bool { return len(r.TypesMissingIn(zone, spec)) > 0 })
		}
	}
	fill := func(count int, suitable func(string) bool) {
		for _, zone := range usable {
			if len(chosen) < count && suitable(zone) && !slices.Contains(chosen, zone) {
				chosen = append(chosen, zone)
			}
		}
	}
	fill(defaultZones, suitableFor(specs...))
	for _, spec := range specs {
		if !slices.ContainsFunc(chosen, suitableFor(spec)) {
			fill(min(len(chosen)+1, maxZones), suitableFor(spec))
		}
	}
	fill(minZones, suitableFor())
	slices.Sort(chosen)
	return chosen, nil
}

// chooseVersion chooses the version of a cluster that does not exist yet. It never chooses one in extended support, which costs more.
func (n *Creation) chooseVersion(ctx context.Context, api *awsapi.Client, c inventory.Cluster) error {
	offered, err := inventory.DescribeVersions(ctx, api)
	isNamed := n.spec.Version != "" && n.spec.Version != config.LatestVersion
	switch {
	case isNamed && awsapi.IsDenied(err):
		n.notes = append(n.notes, "AWS denies you eks:DescribeClusterVersions, so dormer cannot tell whether EKS still creates clusters at "+
			n.spec.Version+", or charges for extended support.")
		return nil
	case awsapi.IsDenied(err):
		return fmt.Errorf("dormer asks EKS which version to create, unless eks.new.version names a release. %w", err)
	case err != nil:
		return err
	case isNamed:
		n.checkVersion(offered)
		return nil
	}
	candidates := offered.Standard
	if n.spec.Version == "" && offered.Default != "" {
		candidates = append([]string{offered.Default}, candidates...)
	}
	// If no version has every AMI, the pool that lacks one is refused later.
	n.spec.Version = candidates[0]
	for _, candidate := range candidates {
		c.Version = candidate
		found, err := inventory.HasStockImages(ctx, api, c, n.config.Pools)
		if err != nil {
			return awsapi.Explain(err)
		}
		if found {
			n.spec.Version = candidate
			break
		}
	}
	if n.spec.Version != candidates[0] {
		n.notes = append(n.notes,
			fmt.Sprintf("The cluster gets Kubernetes %s, because for %s Amazon does not publish a Windows AMI for every pool.",
				n.spec.Version, candidates[0]))
	}
	return nil
}

// checkVersion validates a version that the configuration names.
func (n *Creation) checkVersion(offered inventory.OfferedVersions) {
	release := n.spec.Version
	instead := "Set eks.new.version to " + words.Or(offered.Standard) + ", or leave it out."
	switch {
	case slices.Contains(offered.Standard, release):
	case !slices.Contains(offered.Extended, release):
		n.block("EKS does not create clusters with Kubernetes "+release+".", instead)
	case n.spec.SupportType == config.StandardSupport:
		n.block("Kubernetes "+release+" has left standard support on EKS, and the file asks for the support type STANDARD.", instead)
	default:
		n.notes = append(n.notes, "Kubernetes "+release+" is in extended support on EKS, where a control plane costs six times as much: "+
			"$0.60 an hour instead of $0.10. "+instead)
	}
}
